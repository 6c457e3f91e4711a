"""The search from end to end, in real workers."""

from dataclasses import replace

import pytest

from assertdebug.repair.search.frontier import Frontier
from assertdebug.source.files import read_source


def mended(report):
    assert report.fixes, report.warnings
    return report.fixes[0].candidate.changes[0].after.text


def test_each_assert_of_one_test_is_evidence(project, mend):
    project.write(
        {
            "test_module.py": """
                from module import postage

                def check(grams, price):
                    assert postage(grams) == price

                def test_postage():
                    for grams, price in [(5, 2), (700, 12), (50, 2), (300, 5), (900, 14), (499, 5)]:
                        check(grams, price)
                """
        }
    )
    report = mend(
        """
        def postage(grams):
            if grams <= 100:
                return 2
            if grams < 500:
                return 5
            return 5 - grams // 100
        """,
        "postage",
    )
    assert report.suspects[0].line == 6
    assert report.suspects[0].reason.startswith("2 of 2 failing checks came this way, and 0 of 4 that pass")
    assert "return 5 + grams // 100" in mended(report)


def test_the_place_is_shown_when_no_fix_is_found(mend):
    report = mend(
        """
        def label(code):
            unused = 0
            word = code
            return word
        """,
        "label",
        "label(None) == {'a': [3, 1, 4]}",
    )
    assert not report.fixes
    assert [suspect.line for suspect in report.suspects] == [3, 4, 2]
    assert "comes from `word`" in report.suspects[0].reason
    assert report.checked[-1].endswith("small edits")


def test_a_missing_condition_is_synthesised(mend):
    report = mend(
        """
        def initials(names):
            letters = []
            for name in names:
                letters.append(name[0])
            return letters
        """,
        "initials",
        "initials(['ab', '', 'cd']) == ['a', 'c']",
        "initials(['', 'x', 'yz', '']) == ['x', 'y']",
        "initials(['q']) == ['q']",
    )
    scope = {}
    exec(mended(report), scope)
    assert scope["initials"](["", "", "mn", "", "op"]) == ["m", "o"]


@pytest.mark.parametrize("opening", ["", "    assert text is not None\n"], ids=["plain", "after an assertion"])
def test_a_missing_check_raises_what_the_test_asks_for(project, mend, opening):
    project.write(
        {
            "test_module.py": """
                import unittest
                from module import repeat

                class RepeatTest(unittest.TestCase):
                    def test_repeat(self):
                        self.assertEqual(repeat("ab", 2), "abab")
                        self.assertEqual(repeat("ab", 0), "")
                        with self.assertRaisesRegex(ValueError, "negative count"):
                            repeat("ab", -1)
                """
        }
    )
    report = mend(f"def repeat(text, count):\n{opening}    return text * count\n", "repeat")
    assert "    if count < 0:\n        raise ValueError('negative count')\n" in mended(report)


def test_two_edits_are_combined(mend):
    report = mend(
        """
        def clamp(value, low, high):
            if value < low:
                return high
            if value > high:
                return low
            return value
        """,
        "clamp",
        *(f"clamp({value}, 3, 8) == {min(8, max(3, value))}" for value in range(-6, 16)),
    )
    scope = {}
    exec(mended(report), scope)
    assert [scope["clamp"](value, 10, 20) for value in (2, 15, 33)] == [10, 15, 20]


def test_the_fault_is_followed_into_a_method_of_another_file(project, mend):
    project.write(
        {
            "shapes.py": """
                class Box:
                    def __init__(self, width, height):
                        self.width, self.height = width, height

                    @property
                    def area(self):
                        return self.width * self.width
                """
        }
    )
    report = mend(
        """
        from shapes import Box

        def paint(sizes):
            return sum(Box(*size).area for size in sizes)
        """,
        "paint",
        "paint([(2, 3), (4, 5)]) == 26",
        "paint([(7, 1)]) == 7",
    )
    fix = report.fixes[0].candidate
    assert fix.changes[0].before.path.name == "shapes.py"
    assert fix.title.endswith("in `Box.area`")
    assert "self.width * self.height" in mended(report) or "self.height * self.width" in mended(report)


def test_an_endless_loop_is_mended_on_two_workers(mend):
    report = mend(
        """
        def halvings(n):
            '''
            >>> halvings(8), halvings(0), halvings(100)
            (4, 0, 7)
            '''
            count = 0
            while n >= 0:
                n //= 2
                count += 1
            return count
        """,
        "halvings",
        workers=2,
        case_timeout=0.3,
        budget=45,  # Many rival edits loop for ever too, and would be given a large share of a longer one.
    )
    assert "while n > 0:" in mended(report)


def test_a_cache_filled_by_a_wrong_edit_does_not_hide_the_right_one(mend):
    report = mend(
        """
        _known = {}

        def stairs(n):
            if n not in _known:
                _known[n] = 1 if n < 2 else stairs(n - 1) + stairs(n - 3)
            return _known[n]
        """,
        "stairs",
        "[stairs(n) for n in range(8)] == [1, 1, 2, 3, 5, 8, 13, 21]",
    )
    assert "stairs(n - 1) + stairs(n - 2)" in mended(report)


def test_the_search_outlives_an_edit_that_kills_its_worker(mend):
    report = mend(
        """
        import os

        def double(n):
            if n < 0:
                os._exit(1)
            return n * 3
        """,
        "double",
        "[double(0), double(4), double(7)] == [0, 8, 14]",
    )
    assert "return n * 2" in mended(report)


def test_a_failure_that_needs_pytests_own_settings_is_screened_under_pytest(project, mend):
    project.write(
        {
            "pyproject.toml": '[tool.pytest.ini_options]\nfilterwarnings = ["error"]\n',
            "test_module.py": "from module import pad\n\ndef test_pad():\n    assert pad('ab', 2) == 'ab'\n",
        }
    )
    report = mend(
        """
        import warnings

        def pad(text, width):
            if len(text) >= width:
                warnings.warn("too long")
            return text.ljust(width)
        """,
        "pad",
    )
    assert "len(text) > width" in mended(report)
    assert not report.warnings


BREAKS_ITS_IMPORT = "def last(items):\n    return items[len(items)]\n\nLAST = last('abc')\n"
NEEDS_THE_IMPORT = {"test_module.py": "from module import LAST\n\ndef test_last():\n    assert LAST == 'c'\n"}


def test_a_function_that_breaks_its_import_is_mended_and_its_tests_are_not_called_unrelated(project, mend):
    project.write(NEEDS_THE_IMPORT)
    report = mend(BREAKS_ITS_IMPORT, "last")
    assert "items[len(items) - 1]" in mended(report)
    assert "the module can then be imported" in report.fixes[0].tested.summary
    assert all(warning.startswith("Dropped") for warning in report.warnings)


def test_a_test_file_that_cannot_be_imported_is_mended_without_a_warm_worker(project, mend):
    project.write(NEEDS_THE_IMPORT)
    report = mend(BREAKS_ITS_IMPORT, "last", tests=("test_module.py",))
    assert "items[len(items) - 1]" in mended(report)
    assert any("needed a new process" in warning for warning in report.warnings)


def test_a_worker_that_an_edit_has_spoilt_is_replaced(mend):
    report = mend(
        """
        import os

        def scaled(n):
            if n is None:
                os.environ["FACTOR"] = "none"
            return n * int(os.environ.get("FACTOR", "2")) + n
        """,
        "scaled",
        "scaled(0) == 0",
        "[scaled(4), scaled(7)] == [8, 14]",
    )
    assert 'os.environ.get("FACTOR"' in mended(report)
    assert "if n is None:" in mended(report)


def test_a_fix_that_runs_much_longer_than_the_bug_is_not_taken_for_endless(mend):
    report = mend(
        """
        def total(n):
            result = 0
            for k in range(n):
                result += k
                return result
        """,
        "total",
        "total(4) == 6",
        "total(5) == 10",
        "total(150_000) == 11_249_925_000",
    )
    assert report.fixes[0].candidate.title == "Move `return result` out of `for k in range(n):`"


def test_a_step_that_builds_on_cheaper_work_waits_for_the_other_workers():
    frontier = Frontier()
    frontier.plan(1, "slips")
    frontier.plan(2, "omissions")
    frontier.plan(3, "pairs", waits=True)
    taken = [frontier.take(1, 10, is_busy) for is_busy in (False, True, True, False)]
    assert taken == ["slips", "omissions", None, "pairs"]


def test_the_wanted_message_is_read_from_an_unsaved_test(project, mend):
    test = """
    import pytest
    from module import root

    def test_root():
        assert (root(4), root(0)) == (2, 0)
        with pytest.raises(ValueError, match="saved words"):
            root(-4)
    """
    saved = read_source(project.write({"test_module.py": test}).root / "test_module.py")
    unsaved = replace(saved, text=saved.text.replace("saved words", "below zero"))
    report = mend("def root(n):\n    return n**0.5\n", "root", buffers=(unsaved,))
    assert "raise ValueError('below zero')" in mended(report)
