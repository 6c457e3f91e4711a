"""A model's assertions and tests. The model is scripted."""

import pytest

from assertdebug.assertions.purity import pure_functions
from assertdebug.bench.experiment import Strategy
from assertdebug.reporting import open_workspace
from tests.support.scripted_model import ScriptedModel, fenced

SEEKING = Strategy(debugpy=False, search=False, hierarchy=False, repair="none")
WIDEST = '''
def width(gap):
    return gap[1] - gap[0]

def widest(gaps: list[tuple[int, int]]) -> int:
    """The greatest width. A gap never ends before it starts."""
    best = 0
    for start, end in gaps:
        best = abs(end - start)
    return best
'''
ASSERTIONS = fenced("""
assert all(a <= b for a, b in gaps), "A gap never ends before it starts"
assert all(width(gap) <= result for gap in gaps)
""")


def test_a_stated_precondition_stays_and_an_assertion_may_call_a_pure_function(project):
    with ScriptedModel(ASSERTIONS, "VERDICT: code") as server:
        report = project.write({"m.py": WIDEST}).debug("m.py::widest", strategy=SEEKING, model=server.model())
    assert "width(gap) <= result" in report.findings[0].message
    assert all(start <= end for start, end in eval(report.findings[0].call, {"widest": lambda gaps: gaps}))
    assert [one.kind for one in report.assertions if one.origin == "model"] == ["input", "output"]


@pytest.mark.parametrize(
    ("body", "is_pure"),
    [
        ("seen = []\n    for one in x:\n        seen.append(other(one))\n    return seen", True),
        ("if not x:\n        raise ValueError(x)\n    return helper(x[1:])", True),
        ("x.append(1)", False),
        ("y = x\n    y[0] = 1", False),
        ("x.size = 1", False),
        ("return print(x)", False),
        ("return f(x)", False),
        ("global N\n    N = 1", False),
    ],
)
def test_a_function_is_pure_only_if_that_can_be_read(project, body, is_pure):
    project.write({"m.py": f"def other(x):\n    return x\ndef helper(x):\n    {body}\ndef f(x):\n    return x\n"})
    request = project.request("m.py::f")
    assert bool(pure_functions(open_workspace(request), request.function, {"helper"})) == is_pure


def test_generated_tests_that_pass_join_the_cases_and_one_may_expect_an_error(project):
    code = 'def half(n):\n    """Of an even number. Raises ValueError for an odd one."""\n    return n // 2\n'
    tests = fenced("assert half(8) == 4\nwith pytest.raises(ValueError):\n    half(3)")

    def answer(prompt):
        return tests if "Write tests" in prompt else "VERDICT: code"

    with ScriptedModel(answer) as server:
        report = project.write({"m.py": code}).debug(
            "m.py::half", "half(2) == 1", strategy=SEEKING, model=server.model()
        )
    assert "The model wrote 2 tests, and 1 passed" in report.checked
    assert "half(8) == 4" in [case.id for case in report.cases] and "ValueError" in report.findings[0].message
