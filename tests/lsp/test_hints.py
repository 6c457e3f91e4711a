"""The values at the ends of lines belong to the loop passes that were picked."""

from lsprotocol import types

from assertdebug.lsp.documents import Documents
from assertdebug.lsp.inlay_hints import inlay_hints
from assertdebug.lsp.launches import Launch
from assertdebug.lsp.lenses import code_lenses
from assertdebug.lsp.results import Results
from assertdebug.lsp.starts import AtFunction
from assertdebug.request import Request, StartAtFunction
from assertdebug.values.text import Location

EVERYWHERE = types.Range(types.Position(0, 0), types.Position(99, 0))


def shown(report, picked):
    results, target = Results(Documents()), report.target
    launch = Launch(AtFunction.of(target), Request(StartAtFunction(target.source, target.line)), {}, set())
    launch.update(report)
    launch.results[0].iterations = {Location(target.path, line): number for line, number in picked.items()}
    results.put(launch)
    hints = {}
    for hint in inlay_hints(results, report.target.path, EVERYWHERE):
        hints[hint.position.line + 1] = hint.label.removeprefix("→ ")
    return hints, [lens.command.title for lens in code_lenses(results, report.target.path, False)[1:]]


def test_nested_loops_are_picked_one_within_the_other(project):
    code = """
        def total(rows):
            sums = []
            count = 0
            for row in rows:
                for cell in row:
                    count += cell
                sums.append(count)
            else:
                done = True
            return sums
    """
    report = project.write({"app.py": code}).trace("app.py::total", "total([[1, 2, 3], [10]]) == []")

    hints, lenses = shown(report, {})
    assert lenses == ["Iteration 2 of 2", "Iteration 1 of 1"]
    assert (hints[5], hints[6], hints[7]) == ("cell = 10", "count = 16", "sums = [6, 16]")
    hints, lenses = shown(report, {4: 0, 5: 1})
    assert lenses == ["Iteration 1 of 2", "Iteration 2 of 3"]
    assert hints == {
        1: "rows = [[1, 2, 3], [10]]",
        2: "sums = []",
        3: "count = 0",
        4: "row = [1, 2, 3]",
        5: "cell = 2",
        6: "count = 3",
        7: "sums = [6]",
        9: "done = True",
        10: "returned [6, 16]",
    }


def test_passes_after_the_gap_in_a_long_run_are_not_misnumbered(project):
    code = "def count(n):\n    for i in range(n):\n        last = i\n    return last\n"
    report = project.write({"app.py": code}).trace("app.py::count", "count(20000) == 0")

    hints, lenses = shown(report, {})
    assert (hints[2], lenses) == ("i = 19999", ["Last iteration"])
    hints, lenses = shown(report, {2: 2})
    assert (hints[2], lenses) == ("i = 2", ["Iteration 3"])


def test_under_recursion_the_call_that_raised_is_shown(project):
    code = "def down(n):\n    share = 6 // n\n    return down(n - 1)\n"
    hints, _ = shown(project.write({"app.py": code}).trace("app.py::down", "down(2)"), {})
    assert hints[1] == "n = 0"
    assert hints[2].startswith("raised ZeroDivisionError")


def test_under_recursion_an_exception_that_was_caught_is_not_the_one_shown(project):
    code = """
        def load(n):
            if n:
                try:
                    load(0)
                except ValueError:
                    pass
            raise ValueError(n)
    """
    hints, _ = shown(project.write({"app.py": code}).trace("app.py::load", "load(1)"), {})
    assert (hints[1], hints[7]) == ("n = 1", "raised ValueError(1)")
