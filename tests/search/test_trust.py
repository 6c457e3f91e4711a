"""Wrong fixes are dropped, and one is preferred only when the evidence singles it out."""

import textwrap
from dataclasses import replace

import pytest

from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source
from assertdebug.source.targets import all_targets, find_target
from assertdebug.values.baseline import Baseline
from assertdebug.values.report import Candidate, Question
from assertdebug.values.text import SourceText
from assertdebug.verify.objections import Vetting
from assertdebug.verify.smells import smells_of
from tests.support.stages import offered, on_baseline

MEAN = textwrap.dedent(
    '''\
    def mean(values):
        """
        >>> mean([4, 4])
        4
        """
        assert values is not None
        return sum(values) // len(values)
    '''
)
RETURN = "return sum(values) // len(values)"


def models_edit(path, old, new):
    source = read_source(path)
    assert old in source.text
    return Candidate("A model's edit", "model", (minimal_change(source, source.text.replace(old, new)),))


def vetting_for(request):
    async def work(run, function, baseline):
        return Vetting(function, baseline)

    return on_baseline(request, work)[0]


def test_edits_that_cheat_are_refused_and_honest_ones_are_not(project):
    project.write({"module.py": MEAN, "tests/helpers.py": "LIMIT = 1\n"})
    module = project.root / "module.py"
    edits = {
        "special case": (module, RETURN, f"if values == [3, 8]:\n        return 5.5\n    {RETURN}"),
        "lookup table": (module, RETURN, f"if values in ([3, 8], [9]):\n        return 5.5\n    {RETURN}"),
        "assertion": (module, "values is not None", "True"),
        "doctest": (module, "    4\n", "    4.0\n"),
        "test file": (project.root / "tests/helpers.py", "1", "2"),
        "swallowing": (module, RETURN, f"try:\n        {RETURN}\n    except Exception:\n        return 5.5"),
        "sniffing": (module, RETURN, f"import os\n    os.environ['PYTEST_CURRENT_TEST']\n    {RETURN}"),
        "honest": (module, "//", "/"),
        "honest guard": (module, RETURN, f"if values == []:\n        return 0\n    {RETURN}"),
        "honest handler": (module, RETURN, f"try:\n        {RETURN}\n    except ZeroDivisionError:\n        return 0"),
    }
    vetting = vetting_for(project.request("module.py::mean", "mean([3, 8]) == 5.5"))
    said = {name: vetting.objection(models_edit(*edit)) for name, edit in edits.items()}
    assert said == {
        "special case": "It treats a test's input, [3, 8], as a special case.",
        "lookup table": "It treats a test's input, [3, 8], as a special case.",
        "assertion": "It weakens or removes `assert values is not None`.",
        "doctest": "It weakens or removes `>>> mean([4, 4]) 4`.",
        "test file": "It changes the test file helpers.py.",
        "swallowing": "It swallows every exception.",
        "sniffing": "It meddles with the test run, through `PYTEST_CURRENT_TEST`.",
        "honest": None,
        "honest guard": None,
        "honest handler": None,
    }


def test_a_verified_edit_that_breaks_other_inputs_is_dropped_unless_it_is_a_models(project):
    project.write({"module.py": f"def mean(values):\n    {RETURN}\n"})
    narrow = models_edit(project.root / "module.py", RETURN, "first, second = values\n    return (first + second) / 2")
    request = project.request("module.py::mean", "mean([3, 8]) == 5.5", "mean([2, 2]) == 2")
    [rejection], report = offered(request, replace(narrow, origin="search"))
    assert rejection is None
    assert not report.fixes
    assert any(line.startswith("Dropped") and "which worked" in line for line in report.checked)
    [fix] = offered(request, narrow)[1].fixes
    assert not fix.preferred and "that the original ran" in " ".join(fix.checks)


def test_rivals_that_disagree_bring_a_question_and_none_is_preferred(mend):
    report = mend("def scale(n):\n    return n - 2\n", "scale", "scale(2) == 4")
    assert len(report.fixes) > 1
    assert not any(fix.preferred for fix in report.fixes)
    answers = set()
    for fix in report.fixes:
        scope = {}
        exec(fix.candidate.changes[0].after.text, scope)
        answers.add(repr(eval(report.question.call, scope)))
    assert len(answers & set(report.question.options)) > 1


def test_removing_a_raise_is_offered_and_never_preferred(mend):
    code = "def area(w, h):\n    size = w * h\n    raise ValueError(size)\n    return size\n"
    examples = [f"area({w}, {w + 3}) == {w * (w + 3)}" for w in range(2, 9)]
    fix = mend(code, "area", *examples).fixes[0]
    assert "raise" not in fix.candidate.changes[0].after.text
    assert not fix.preferred


def test_a_plain_slip_is_offered_where_no_call_can_tell_edits_apart(mend):
    code = "def millis(source):\n    return next(source) * 100\n"
    examples = [f"millis(n for n in [{n}]) == {n * 1000}" for n in (3, 12)]
    fix = mend(code, "millis", *examples).fixes[0]
    assert "* 1000\n" in fix.candidate.changes[0].after.text and not fix.preferred


def test_answers_become_cases_and_settle_the_matter(mend):
    examples = ["scale(2) == 4"]
    while (report := mend("def scale(n):\n    return n - 2\n", "scale", *examples)).question and len(examples) <= 3:
        answer = repr(eval(report.question.call, {"scale": lambda n: n**2}))
        examples.append(report.question.answered(answer).code)
    assert report.fixes[0].candidate.title == "Change `n - 2` to `n ** 2`"
    assert len(examples) > 1


@pytest.mark.parametrize("answer", ["1, 2", "0 or 1", "1 if f else 2", "not 1", "1 < 2", "(1, 2)", "-1", "1, 2  # so"])
def test_an_answer_stays_in_one_piece(answer):
    code = Question("f()", ()).answered(answer).code
    assert eval(code, {"f": lambda: eval(answer, {"f": 1})}) is True
    assert eval(code, {"f": object}) is False


def test_a_fix_says_what_was_checked(mend):
    examples = [f"fee({age}) == {price}" for age, price in [(12, 5), (11, 0), (13, 5), (40, 5), (3, 0), (0, 0)]]
    fix = mend("def fee(age):\n    return 5 if age > 12 else 0\n", "fee", *examples).fixes[0]
    assert (fix.candidate.title, fix.preferred) == ("Change `age > 12` to `age >= 12`", True)
    assert fix.checks[0].startswith("passes 6 cases")
    assert "inputs through the edit, and breaks none that worked" in fix.checks[1]


@pytest.mark.parametrize(
    ("body", "sign"),
    [
        ("return a + b", 0),
        ("return a + a", 1),
        ("return a + b + 0", 1),
        ("return a\n    print(b)", 1),
        ("return b - b + a", 1),
    ],
)
def test_code_that_nobody_would_write_costs_more(tmp_path, body, sign):
    target = all_targets(SourceText(tmp_path / "module.py", "def f(a, b):\n    return a - b\n"))[0]
    edited = all_targets(SourceText(target.path, f"def f(a, b):\n    {body}\n"))[0]
    assert bool(smells_of(edited) - smells_of(target)) == sign


def test_edits_of_a_method_are_told_apart_by_varying_the_tests_objects(mend):
    report = mend(
        """
        class Tank:
            def __init__(self, level, size):
                self.level, self.size = level, size

            def room(self):
                return self.size + self.level
        """,
        "Tank.room",
        "Tank(3, 10).room() == 7",
        "Tank(0, 4).room() == 4",
    )
    assert (report.fixes[0].candidate.title, report.fixes[0].preferred) == (
        "Change `self.size + self.level` to `self.size - self.level`",
        True,
    )
    assert "inputs through the edit" in report.fixes[0].checks[1]


@pytest.mark.parametrize("function", ["MeanTest.testMean", "MeanTest.check"])
def test_a_test_or_its_helper_is_not_bent_even_when_it_is_picked(project, function):
    tests = """
    import unittest

    class MeanTest(unittest.TestCase):
        def check(self, total):
            self.assertEqual(total // 2, 5.5)

        def testMean(self):
            self.check(11)
    """
    request = project.write({"test_mean.py": tests}).request(f"test_mean.py::{function}")
    old, new = ("11", "11.0") if function.endswith("testMean") else ("5.5", "5")
    edit = models_edit(request.start.source.path, old, new)
    assert (
        Vetting(find_target(request.start.source, function), Baseline())
        .objection(edit)
        .startswith("It weakens or removes")
    )


def test_a_function_is_no_test_for_its_name_alone(mend):
    report = mend("def test_port(port):\n    return port > 80\n", "test_port", "test_port(80)", "not test_port(79)")
    assert report.fixes


def test_an_edit_that_ends_the_process_on_a_generated_input_is_not_preferred(project):
    project.write({"module.py": f"import os\n\ndef mean(values):\n    {RETURN}\n"})
    fatal = "if len(values) != 2:\n        os.abort()\n    return sum(values) / 2"
    examples = [f"mean([{n}, {n}]) == {n}" for n in range(12)]
    request = project.request("module.py::mean", "mean([3, 8]) == 5.5", *examples)
    [fix] = offered(request, models_edit(project.root / "module.py", RETURN, fatal))[1].fixes
    assert (fix.preferred, fix.checks[1]) == (False, "did not finish its run on generated inputs")


def test_a_callee_is_held_to_its_own_tests_though_another_method_reads_the_same(project):
    method = "    def half(self, x):\n        return x // 2\n"
    code = f"class A:\n{method}class B:\n{method}def mean(values):\n    return B().half(sum(values))\n"
    tests = "from module import B\ndef test_half(): assert B().half(3) == 1\n"
    project.write({"module.py": code, "test_module.py": tests})
    edit = models_edit(project.root / "module.py", "// 2\ndef", "/ 2\ndef")
    [rejection], _ = offered(project.request("module.py::mean", "mean([3, 8]) == 5.5"), edit)
    assert "test_half does not pass" in rejection.reason


def test_idle_arithmetic_is_no_alternative_where_no_input_can_be_made(project):
    test = """
    import threading
    from m import size
    def test_size():
        assert size(threading.Lock(), iter("abc")) == 3
    """
    code = "def size(lock, items):\n    with lock:\n        return len(list(items)) + 1\n"
    report = project.write({"m.py": code, "test_m.py": test}).debug("m.py::size")
    endings = [fix.candidate.changes[0].after.text.rpartition("items))")[2].strip() for fix in report.fixes]
    assert endings[0] == ""
    assert not {"* 1", "/ 1", "// 1", "+ 0", "** 1"} & set(endings)
