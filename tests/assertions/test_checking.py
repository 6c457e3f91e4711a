from dataclasses import replace

import pytest

from assertdebug.assertions.checking import explain
from assertdebug.source.targets import relocate
from assertdebug.values.cases import Input
from assertdebug.verify.comparison import Sample
from assertdebug.verify.rivals import broken_assertions
from tests.support.projects import TRACE_ONLY
from tests.support.scripted_model import ScriptedModel, fenced
from tests.support.stages import on_baseline

ASSERTING = replace(TRACE_ONLY, assertions=True)
MEAN = "def f(xs: list[float]) -> float:\n    return sum(xs) / len(xs)\n"
UNIQUE = '''
    def f(xs):
        """Return the sorted list of unique items."""
        return list(set(xs))
'''


def debug(project, text, *examples, strategy=ASSERTING, **fields):
    return project.write({"m.py": text}).debug("m.py::f", *examples, strategy=strategy, **fields)


def test_a_crash_on_a_well_typed_input_is_an_error_with_the_smallest_input(project):
    text = """
        def f(xs: list[int]) -> int:
            rises = 0
            for i in range(len(xs)):
                if xs[i + 1] > xs[i]:
                    rises += 1
            return rises
    """
    report = debug(project, text)
    (finding,) = report.findings
    assert (report.outcome, finding.severity, finding.span.start.line) == ("failure", "error", 4)
    assert finding.call == "f(xs=[0])"
    assert finding.trace.steps[-1].values["i"] == "0"


def test_falling_off_the_end_is_an_error(project):
    (finding,) = debug(project, "def f(n: int) -> str:\n if n > 0: return '+'\n if n < 0: return '-'\n").findings
    assert finding.severity == "error"
    assert finding.message.startswith("f(0) falls off the end")


@pytest.mark.parametrize(
    ("text", "precondition"),
    [
        (MEAN, "len(xs) > 0"),
        ("def f(day: int):\n return 'MTWTFSS'[day]\n", "0 <= day <= 6"),
        ("def f(a: list[int], b: list[int]):\n return max(a) + max(b)\n", "len(a) > 0 and len(b) > 0"),
        ("def f(n: int):\n while n != 0:\n  n //= 10\n", "n >= 0"),
        ("def f(n: int):\n return 1 if n == 0 else n * f(n - 1)\n", "n >= 0"),
    ],
)
def test_an_unstated_precondition_is_a_warning_with_a_trace(project, text, precondition):
    report = debug(project, text)
    (finding,) = report.findings
    assert (report.outcome, finding.severity, finding.precondition) == ("no_failure", "warning", precondition)
    assert finding.trace.steps


@pytest.mark.parametrize(
    ("text", "offer"),
    [
        ("def f(xs: list[int]):\n sum = 0\n for x in xs: sum += x\n return 10 / sum\n", None),
        (
            "from typing import Iterable\ndef f(xs: Iterable[int]):\n return [1 / x for x in xs]\n",
            "not isinstance(xs, list) or all(item != 0 for item in xs)",
        ),
    ],
)
def test_no_precondition_is_offered_that_would_break_good_calls(project, text, offer):
    (finding,) = debug(project, text).findings
    assert (finding.severity, finding.precondition) == ("warning", offer)


@pytest.mark.parametrize("guard", ["assert xs", "if not xs: raise ValueError('empty')", '"""xs must be non-empty."""'])
def test_a_stated_precondition_is_no_finding_and_the_report_says_what_was_checked(project, guard):
    report = debug(project, MEAN.replace("    return", f"    {guard}\n    return"))
    assert (report.outcome, report.findings) == ("no_failure", ())
    assert "generated inputs" in report.checked[-1]


LARGEST = "def f(arr, n):\n best = arr[0]\n for i in range(n): best = max(best, arr[i])\n return best\n"
PRODUCTS = "def f(a, b, m, n):\n return sum(a[i] * b[j] for i in range(m) for j in range(n))\n"


@pytest.mark.parametrize(
    ("text", "example"),
    [
        (LARGEST, "f([1, 5, 2], 3) == 5"),
        (PRODUCTS, "f([1, 2], [3, 1, 2], 2, 3) == 18"),
        ('def f(n):\n """Return the number of legs."""\n return 4 * n\n', "f(2) == 8"),
    ],
)
def test_with_no_hints_an_input_unlike_the_examples_is_noted_and_is_no_finding(project, text, example):
    report = debug(project, text, example)
    assert report.findings == ()
    assert any(line.startswith("Passed over inputs unlike your examples") for line in report.checked)


def test_with_no_hints_a_crash_on_an_input_like_the_examples_is_a_warning(project):
    text = "def f(arr, n):\n return [arr[i + 1] for i in range(n) if arr[i] % 2 == 0]\n"
    (finding,) = debug(project, text, "f([2, 5, 3], 3) == [5]").findings
    assert (finding.severity, finding.call) == ("warning", "f(arr=[2], n=1)")


def test_an_exception_that_a_passing_test_expects_is_no_finding(project):
    tests = """
        import pytest
        from m import f
        def test_half(): assert f(1, 2) == 0.5
        def test_zero(): pytest.raises(ZeroDivisionError, f, 1, 0)
    """
    report = debug(project.write({"test_m.py": tests}), "def f(a: int, b: int) -> float:\n    return a / b\n")
    assert (report.outcome, report.findings) == ("no_failure", ())


def test_the_users_own_assert_counts(project):
    text = "def f(n: int):\n    half = n // 2\n    assert half + half == n\n    return half\n"
    (finding,) = debug(project, text, "f(4) == 2").findings
    assert (finding.severity, finding.call, finding.span.start.line) == ("error", "f(n=1)", 3)


def test_a_dismissed_crash_does_not_return_with_another_input(project):
    text = "def f(xs: list[int], i: int):\n    return xs[i]\n"
    (finding,) = debug(project, text).findings
    assert not debug(project, "\n\n" + text, "f([7, 8], 1) == 8", dismissed=frozenset([finding.case.id])).findings


def test_generated_inputs_are_guarded(project):
    text = "import os\ndef f(n: int):\n    os.remove(os.path.join(os.path.dirname(__file__), 'keep.txt'))\n"
    report = debug(project.write({"keep.txt": "x"}), text)
    assert (report.outcome, project.read("keep.txt")) == ("error", "x")


def test_a_promise_of_the_docstring_finds_what_the_test_misses_until_it_is_dismissed(project):
    (finding,) = debug(project, UNIQUE, "f([2, 1, 2]) == [1, 2]").findings
    assert (finding.severity, finding.assertion.expression) == ("error", "result == sorted(result)")
    dismissed = frozenset([finding.assertion.expression])
    assert not debug(project, UNIQUE, "f([2, 1, 2]) == [1, 2]", dismissed=dismissed).findings


def test_the_users_test_outranks_the_docstring(project):
    assert not debug(project, UNIQUE, "f([8, 1]) == [8, 1]").findings


def test_a_failure_is_traced_to_the_pass_that_broke_a_mined_invariant(project):
    text = """
        def f(xs):
            total = 0
            for i in range(len(xs)):
                total += xs[i] if xs[i] < 50 else 0
            return total
    """
    report = debug(project, text, "f([1, 2]) == 3", "f([5, 9, 4]) == 18", "f([3, 70, 1, 1]) == 75")
    finding = next(finding for finding in report.findings if finding.assertion)
    assert finding.assertion.expression == "total == sum(xs[:i + 1])"
    assert "on pass 2" in finding.message
    assert (finding.span.start.line, finding.trace.steps[-1].values["i"]) == (4, "1")


def test_assertions_tell_rival_fixes_apart(project):
    async def work(run, function, baseline):
        assertions = (await explain(run, function, baseline)).assertions
        sample = Sample(function, inputs=(Input({"xs": "[3, 3]"}),), usual=1)
        texts = [function.source.text.replace("list(set(xs))", body) for body in ("sorted(set(xs))", "sorted(xs)")]
        rivals = [relocate(function, replace(function.source, text=text)) for text in texts]
        async with run.workspace.worker(function, [], run.budget) as worker:
            return [await broken_assertions(worker, rival, sample, assertions) for rival in rivals]

    broken, _ = on_baseline(project.write({"m.py": UNIQUE}).request("m.py::f", "f([8, 1]) == [1, 8]"), work)
    assert [[item.reason for item in assertions] for assertions in broken] == [[], ["has duplicates"]]


def with_model(project, text, *examples, assertions="", tests="", verdict="code"):
    def answer(prompt):
        return (
            f"VERDICT: {verdict}" if "VERDICT" in prompt else fenced(tests if "Write tests" in prompt else assertions)
        )

    with ScriptedModel(answer) as server:
        strategy = replace(ASSERTING, search=True)
        return debug(project, text, *examples, model=server.model(), strategy=strategy), server.prompts


@pytest.mark.parametrize(
    ("body", "test"),
    [("a - b", "f(5.9, 5.6) == 0.3"), ("a - b <= 0.3", "f(5.9, 5.6) == True")],
)
def test_a_generated_test_that_ignores_rounding_is_blamed_whatever_the_model_says(project, body, test):
    text = f'def f(a: float, b: float):\n    """Compare a with b."""\n    return {body}\n'
    report, prompts = with_model(project, text, tests=f"assert {test}")
    assert (report.outcome, report.findings, report.fixes) == ("no_failure", (), ())
    assert f"The generated test `{test}` is wrong" in report.checked[-1]
    assert body not in next(prompt for prompt in prompts if "Write tests" in prompt)


LARGER = 'def f(a: int, b: int) -> int:\n    """The larger of the two."""\n    return a if a > b else a\n'


def test_a_generated_test_that_contradicts_the_users_is_blamed(project):
    report, _ = with_model(project, LARGER, "f(1, 2) == 1", tests="assert f(1, 2) == 2")
    assert report.outcome == "no_failure"
    assert "your own cases" in report.checked[-1]


@pytest.mark.parametrize("guess", [{"tests": "assert f(1, 2) == 2"}, {"assertions": "assert result >= b"}])
def test_a_guess_stands_only_if_triage_upholds_it(project, guess):
    examples = ("f(3, 1) == 3", "f(2, 2) == 2")
    assert with_model(project, LARGER, *examples, **guess, verdict="unsure")[0].outcome == "no_failure"
    report, _ = with_model(project, LARGER, *examples, **guess)
    assert [finding.case.origin for finding in report.findings] == ["model"]
    assert report.fixes
    assert not any(fix.preferred for fix in report.fixes)
