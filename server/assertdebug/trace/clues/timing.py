"""Clues from when a place ran. The test's earlier checks have passed."""

import ast
from collections.abc import Iterator

from assertdebug.trace.clues.scene import Clue, Scene


def of_timing(scene: Scene) -> Iterator[Clue]:
    test_lines, statements = _test_lines(scene), scene.test_statements
    failing = {line for last in statements[-1:] for line in range(last.lineno, (last.end_lineno or 0) + 1)}
    checks = [node for node in statements[:-1] if not hasattr(node, "body") and "assert" in ast.unparse(node)[:20]]
    passed = {number for number, line in test_lines.items() if checks and line <= (checks[-1].end_lineno or 0)}
    for place, visit in scene.visits.items():
        if not visit.calls:
            continue
        yield Clue(place, "late", visit.calls[-1].number / len(scene.run.tree.calls))
        direct = [call for call in visit.calls if call.parent not in scene.places_of_calls]
        if any(test_lines.get(call.number) in failing for call in direct):
            yield Clue(place, "called by the test", 1.0, "the line that fails calls it")
        elif direct:
            yield Clue(place, "called by the test", 0.5)
        earlier = {line for call in visit.calls if call.number in passed for line in call.lines}
        if earlier and earlier >= {line for call in visit.calls for line in call.lines}:
            yield Clue(place, "passed before")


def _test_lines(scene: Scene) -> dict[int, int]:
    """For each call, the line of the test that it ran under."""
    tree, lines = scene.run.tree, dict[int, int]()
    of_the_test = {code for code in tree.ran if scene.test and scene.atlas.place_of(code, code.line) == scene.test}
    for call in tree.calls:
        if call.parent in lines:
            lines[call.number] = lines[call.parent]
        elif call.parent is not None and tree.calls[call.parent].code in of_the_test:
            lines[call.number] = call.calling_line
    return lines
