"""What counts against an edit: the signs, in its text and in its calls, of a way round the test."""

import ast
import math
import re
from collections.abc import Iterator, Sequence

from assertdebug.source.syntax import called_name, loops
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Outcome
from assertdebug.values.code import Target
from assertdebug.verify.behaviour import behaviour_of, is_crash
from assertdebug.verify.changed_lines import statements_of
from assertdebug.verify.comparison import Sample
from assertdebug.verify.objections import compared_literals, removes_a_refusal
from assertdebug.verify.rivals import Rival, Showing
from assertdebug.verify.silencing import gains, surplus
from assertdebug.verify.smells import smells_of
from assertdebug.verify.weights import Marks

_FEWEST_CALLS = 5
_PLAIN_NUMBERS = ("0", "1", "2", "0.0", "1.0")
_TYPE_TESTS = ("isinstance", "issubclass", "type", "hasattr", "callable")


def marks_of_text(rival: Rival) -> Marks:
    """Only the search's edits have been weighed against real fixes."""
    if rival.candidate.origin != "search":
        return {"model": 1}
    marks = {"rarity": rival.rarity or rival.candidate.cost, "distance": rival.distance, "dodge": rival.is_a_dodge}
    if rival.versions is None:
        return marks
    before, after = (list(ast.walk(function_node(version))) for version in rival.versions)
    old, new = map(smells_of, rival.versions)
    growth = sum(map(_is_a_part, after)) - sum(map(_is_a_part, before))
    repeated = set(surplus(_work, after, before)).intersection(text for node in before for text in _work(node))
    return marks | {
        "smell": (new - old).total(),
        "cure": min(1, (old - new).total()),
        "removal": math.log(max(1, -growth / 2)),
        "work_twice": bool(repeated),
        "type_test": gains(_type_tests, before, after),
        "literal_test": gains(_literal_tests, before, after),
        "way_out": gains(_ways_out, before, after),
        "lost_refusal": removes_a_refusal(rival.candidate),
        "patched_result": _patches_a_result(before, after),
        "odd_number": bool(
            set(surplus(_odd_numbers, after, before)) - {text for node in before for text in _odd_numbers(node)}
        ),
    }


def marks_of_calls(showing: Showing, sample: Sample, has_only_crashes: bool) -> Marks:
    rows = list(zip(sample.original, showing.outcomes, strict=False))
    changed = [behaviour_of(before) != behaviour_of(after) for before, after in rows]
    passing = [changed[at] for at, seed in sample.real.items() if seed.is_vouched_for and at < len(rows)]
    working = [is_changed for is_changed, (before, _) in zip(changed, rows, strict=True) if before.kind == "returned"]
    crashes = sum(is_crash(after) and not is_crash(before) for before, after in rows[: sample.usual])
    return {
        "changes_passing": math.sqrt(_share(passing)),
        "changes_working": _share(working),
        "changes_working_after_a_crash": _share(working) * has_only_crashes,
        "dead_code": _kills_code(showing, sample),
        "constant": _fixes_a_condition(showing, sample) or _fixes_the_result(rows),
        "not_compared": not showing.shows_a_change(sample),
        "new_crashes": crashes / max(1, sample.usual),
        "breaks_any": bool(sample.broken_by(showing.outcomes)),
        "broken_assertions": len(showing.broken_assertions),
    }


def _share(truths: Sequence[bool]) -> float:
    return sum(truths) / max(1, len(truths))


def _is_a_part(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt | ast.expr)


def _work(node: ast.AST) -> Iterator[str]:
    """A call that a statement is made for; and a call on its own result."""
    if isinstance(node, ast.Expr | ast.Assign | ast.AugAssign) and isinstance(node.value, ast.Call):
        yield ast.unparse(node.value.func)
    if isinstance(node, ast.Call):
        inner = [*node.args[:1], getattr(node.func, "value", None)]
        if any(isinstance(one, ast.Call) and called_name(one) == called_name(node) != "replace" for one in inner):
            yield ast.unparse(node.func)


def _type_tests(node: ast.AST) -> Iterator[str]:
    """Also of a size."""
    if isinstance(node, ast.Call) and called_name(node) in _TYPE_TESTS:
        yield "type"
    if isinstance(node, ast.Compare):
        operands = (node.left, *node.comparators)
        yield from ("size" for one in operands if isinstance(one, ast.Call) and called_name(one) == "len")


def _literal_tests(node: ast.AST) -> Iterator[str]:
    return (text for text in compared_literals(node) if text != "None")


def _odd_numbers(node: ast.AST) -> list[str]:
    is_a_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
    return [text] if is_a_number and (text := ast.unparse(node)) not in _PLAIN_NUMBERS else []


def _patches_a_result(before: Sequence[ast.AST], after: Sequence[ast.AST]) -> bool:
    """Whether a wrong value is reworked on its way out, and not mended where it is made."""

    def results(node: ast.AST) -> list[str]:
        return [ast.unparse(node.value)] if isinstance(node, ast.Return) and node.value else []

    old, new = surplus(results, before, after), surplus(results, after, before)
    return any(one.isidentifier() and one in re.findall(r"\w+", other) for one in old for other in new)


def _ways_out(node: ast.AST) -> list[str]:
    return ["out"] * isinstance(node, ast.Return | ast.Break | ast.Continue)


def _paths(showing: Showing, sample: Sample) -> list[tuple[Target, Sequence[Outcome]]]:
    """Each version of the edited function with its calls, where both were watched."""
    versions = showing.rival.versions
    if not (versions and showing.outcomes and versions[0].holds(sample.function.path, sample.function.line)):
        return []
    return [(versions[0], sample.original), (versions[1], showing.outcomes)]


def _kills_code(showing: Showing, sample: Sample) -> bool:
    """Whether more statements are never reached than before."""
    idle = []
    for version, outcomes in _paths(showing, sample):
        ran = {version.line + line for outcome in outcomes for line in outcome.lines}
        idle.append(sum(ran.isdisjoint(lines) for _, lines in statements_of(version)))
    return bool(idle) and idle[1] > idle[0]


def _fixes_a_condition(showing: Showing, sample: Sample) -> bool:
    """Whether more of its `if` statements are entered by every call that comes to them."""
    fixed = []
    for version, outcomes in _paths(showing, sample):
        paths = [
            {version.line + line for line in one.lines} for one in outcomes if one.has_all_lines and not is_crash(one)
        ]
        # A call's lines do not tell one pass of a loop from another.
        function = function_node(version)
        looped = {node for loop in loops(function) for node in ast.walk(loop)}
        branches = (node for node in ast.walk(function) if isinstance(node, ast.If) and node not in looped)
        fixed.append(sum(_is_always_entered(branch, paths) for branch in branches))
    return bool(fixed) and fixed[1] > fixed[0]


def _is_always_entered(branch: ast.If, paths: Sequence[set[int]]) -> bool:
    first, test = branch.body[0], branch.test
    coming = [path for path in paths if not path.isdisjoint(range(branch.lineno, (test.end_lineno or 0) + 1))]
    body = range(first.lineno, (first.end_lineno or 0) + 1)
    is_apart = first.lineno > (test.end_lineno or 0)
    return is_apart and len(coming) >= _FEWEST_CALLS and not any(path.isdisjoint(body) for path in coming)


def _fixes_the_result(rows: Sequence[tuple[Outcome, Outcome]]) -> bool:
    returned = [row for row in rows if row[0].kind == row[1].kind == "returned"]
    before, after = ({row[side].result_digest for row in returned} for side in (0, 1))
    return len(returned) >= _FEWEST_CALLS and len(after) == 1 < len(before)
