"""pandas, numba, and other decorators that read the function."""

from assertdebug.values.cases import Case
from tests.frameworks.outcomes import arguments, assert_mended_warm, fixed_text


def test_pandas(mend):
    code = """
        def adults(people):
            return people[people["age"] > 18].reset_index(drop=True)
    """
    tests = """
        import pandas as pd
        from m import adults
        def test_adults():
            pd.testing.assert_frame_equal(adults(pd.DataFrame({"age": [17, 18, 40]})), pd.DataFrame({"age": [18, 40]}))
    """
    report = mend("m.py::adults", {"m.py": code, "test_m.py": tests})
    assert_mended_warm(report, ">= 18")
    assert "age" in arguments(report)[0]["people"]


def test_numba_is_traced_and_screened_as_python_and_verified_compiled(mend):
    code = """
        from numba import njit
        @njit(cache=True)
        def next_of(n):
            return n + 2
    """
    tests = "from m import next_of\ndef test_it():\n    assert (next_of(3), next_of(7)) == (4, 8)\n"
    report = mend("m.py::next_of", {"m.py": code, "test_m.py": tests})
    assert_mended_warm(report, "+ 1")
    assert arguments(report)[0] == {"n": "3"}


def test_a_failure_that_only_compiled_code_has_is_not_lost(mend):
    code = "import numba\n@numba.njit\ndef square(n):\n    return n * n\n"
    tests = "from m import square\ndef test_it():\n    assert square(2**32) == 2**64\n"
    report = mend("m.py::square", {"m.py": code, "test_m.py": tests}, searches=False)
    assert report.outcome == "failure" and "@numba.njit reads the code of square" in report.warnings[0]


PASSES = "from readers import *\n@{}\ndef passes(n):\n    return n > 5\n"
BY_EXAMPLE = {"examples": (Case.example("passes(5) is True"),)}
READERS = {
    "readers.py": """
        import inspect
        def pure(function):
            if function.__code__.co_names:
                raise TypeError("It uses a global")
            return function
        def pure_when_called(function):
            return lambda n: pure(function)(n)
        def recompiled(function):
            scope = {}
            exec(inspect.getsource(function).partition("\\n")[2], scope)
            return scope[function.__name__]
    """,
}


def test_a_decorator_that_rejects_the_recording_is_named_and_the_user_is_not_blamed(mend):
    tests = "from m import passes\ndef test_it():\n    assert passes(5)\n"
    report = mend("m.py::passes", {**READERS, "m.py": PASSES.format("pure"), "test_m.py": tests})
    assert "@pure reads its code" in str(report.error) and "It uses a global" not in repr(report)


def test_one_that_rejects_it_later_leaves_the_real_failure_and_its_fix(mend):
    report = mend("m.py::passes", {**READERS, "m.py": PASSES.format("pure_when_called")}, **BY_EXAMPLE)
    assert "n >= 5" in fixed_text(report) and report.findings[0].actual == "False"
    assert "@pure_when_called reads the code of passes" in report.warnings[0]


def test_one_that_compiles_a_copy_still_gets_a_fix(mend):
    report = mend("m.py::passes", {**READERS, "m.py": PASSES.format("recompiled")}, **BY_EXAMPLE)
    assert "n >= 5" in fixed_text(report) and "@recompiled replaces passes" in report.warnings[0]


def test_a_decorator_is_not_blamed_for_a_test_that_fails_only_after_another(mend):
    tests = """
        from m import passes
        RAN = []
        def test_first():
            RAN.append(passes(6))
        def test_second():
            assert not RAN
    """
    code = "def plain(function):\n    return function\n" + PASSES.format("plain")
    report = mend("m.py::passes", {**READERS, "m.py": code, "test_m.py": tests}, searches=False)
    assert report.cases and "@plain" not in repr(report.warnings)
