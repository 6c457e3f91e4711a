"""The signs of a way round a test are seen in an edit's text and in its calls."""

import pytest

from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case
from assertdebug.values.report import Candidate
from assertdebug.verify.comparison import Caller, outcomes_under
from assertdebug.verify.marks import marks_of_calls, marks_of_text
from assertdebug.verify.rivals import Rival, Showing
from tests.support.stages import in_run

TEXT = """def f(kind, amounts):
    amounts = sorted(amounts)
    if kind == "fee":
        amounts.reverse()
    if len(amounts) > 2:
        return amounts[:2]
    return amounts
"""
EXAMPLES = [
    "f('fee', [1, 2]) == [2, 1]",
    "f('pay', [3, 1, 2]) == [1, 2]",
    "len(f('fee', [4, 5, 6])) == 2",
    "f('pay', [7]) == []",
]
SIGNS = ("changes_passing", "dead_code", "constant", "work_twice", "type_test", "way_out", "new_crashes")


@pytest.mark.parametrize(
    ("old", "new", "signs"),
    [
        ("return amounts\n", "return amounts if amounts[1:] else []\n", set()),
        ("amounts[:2]", "amounts[-2:]", {"changes_passing"}),
        ('"fee"', '"fee" + kind', {"changes_passing", "dead_code"}),
        ("> 2", "> -1", {"dead_code", "constant"}),
        ("reverse()\n", "reverse()\n        amounts.reverse()\n", {"changes_passing", "work_twice"}),
        ("    if kind", "    if len(amounts) == 1:\n        return []\n    if kind", {"type_test", "way_out"}),
        ("return amounts\n", "return amounts[: 2 // (len(amounts) - 1)]\n", {"new_crashes"}),
    ],
)
def test_an_edit_bears_just_its_own_marks(project, old, new, signs):
    source = read_source(project.write({"module.py": TEXT}).root / "module.py")
    rival = Rival(Candidate("", "search", (minimal_change(source, TEXT.replace(old, new)),)))

    async def marks(run, function):
        async with run.workspace.worker(
            find_target(source, "f"), list(map(Case.example, EXAMPLES)), run.budget
        ) as worker:
            sample = await (await Caller.of(worker)).generated_sample(80, 40, 1.0, run.budget)
        showing = Showing(rival, await outcomes_under(run.workspace, rival.candidate.changes, sample, run.budget))
        assert 0 < showing.calls_through_the_edit(sample) <= len(sample.inputs)
        if old == "amounts[:2]":
            assert showing.calls_through_the_edit(sample) < 0.8 * len(sample.inputs)
        return {**marks_of_text(rival), **marks_of_calls(showing, sample, False)}

    seen, _ = in_run(project.request("module.py::f"), marks)
    assert {name for name in SIGNS if seen[name]} == signs
