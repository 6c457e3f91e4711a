"""Chooses the cuts that leave a function easiest to read."""

import ast
from collections import Counter, defaultdict
from dataclasses import dataclass

from assertdebug.decompose.cuts import MAX_STATEMENTS, Cut, Uncuttable, cut_of
from assertdebug.decompose.naming import Name, names_for
from assertdebug.decompose.outline import Outline, Region, Suite, first_line
from assertdebug.decompose.placement import placement_for
from assertdebug.source.names import usage_of

MIN_HELPER_LINES = 5
MAX_PARAMETERS = 6
MAX_RESULTS = 3
# A helper that takes most of the function only moves the problem.
_FAIR_SHARE, _MAX_SHARE = 0.55, 0.8
# A cut earns a point for each line that it takes out, up to this many, and much less for the rest.
_IDEAL_LINES = 14
_PARAMETER_COSTS = (0, 0, 0, 0.5, 2, 4, 8)
_RESULT_COSTS = (0, 0, 2.5, 8)
_SHAPE_COSTS = {"plain": 0, "tail": 0.5, "flag": 3, "optional": 4}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPOUND = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.Match)


@dataclass(frozen=True)
class Choice:
    cut: Cut
    names: list[Name]
    gain: float


def plan(outline: Outline, cost: float) -> list[Choice]:
    """Cuts that do not overlap, in the order of the text. Each has to earn more than `cost`."""
    inside: dict[ast.AST | None, list[Choice]] = defaultdict(list)
    for suite in sorted(outline.suites, key=lambda suite: -len(suite.around)):
        inside[suite.owner] += _best_in(outline, suite, inside, cost)
    return sorted(inside[None], key=lambda choice: choice.cut.region.first_line)


def _best_in(outline: Outline, suite: Suite, inside: dict[ast.AST | None, list[Choice]], cost: float) -> list[Choice]:
    count = len(suite.statements)
    best: dict[int, list[Choice]] = {count: []}
    for start in reversed(range(count)):
        options = [inside[suite.statements[start]] + best[start + 1]]
        for stop in range(start + 1, min(count, start + MAX_STATEMENTS) + 1):
            if choice := _judged(outline, Region(suite, start, stop), cost):
                options.append([choice, *best[stop]])
        best[start] = max(options, key=lambda choices: sum(choice.gain for choice in choices))
    return best[0]


def _judged(outline: Outline, region: Region, cost: float) -> Choice | None:
    size = outline.code_lines(region.first_line, region.last_line)
    if not MIN_HELPER_LINES <= size <= _MAX_SHARE * outline.size or region.has(*_DEFINITIONS):
        return None
    if not region.has(*_COMPOUND) and sum(isinstance(node, ast.stmt) for node in region.nodes) < 3:
        return None
    try:
        cut = cut_of(outline, region)
    except Uncuttable:
        return None
    parameters = [name for name in cut.inputs if name != placement_for(outline.target).receiver]
    imported = usage_of(*(node for node in region.nodes if isinstance(node, ast.alias))).writes
    if len(parameters) > MAX_PARAMETERS or len(cut.outputs) > MAX_RESULTS or imported.intersection(cut.outputs):
        return None
    names = names_for(outline, cut)
    if not names:
        return None
    gain = (
        min(size, _IDEAL_LINES)
        + 0.45 * max(0, size - _IDEAL_LINES)
        + 3 * (names[0].aptness - 2.5)
        - cost
        - 25 * max(0, size / outline.size - _FAIR_SHARE)
        - _PARAMETER_COSTS[len(parameters)]
        - _RESULT_COSTS[len(cut.outputs)]
        - _SHAPE_COSTS[cut.shape]
        - _ragged_edges(outline, cut)
        - _extra_jobs(outline, cut)
    )
    return Choice(cut, names, gain) if gain > 0 else None


def _ragged_edges(outline: Outline, cut: Cut) -> float:
    """The cost of cutting through a paragraph, or of parting a loop from the variable that it fills."""
    region, statements = cut.region, cut.region.suite.statements
    cost = sum(
        0.5 if isinstance(statements[edge - 1], _COMPOUND) else 1.5
        for edge in (region.start, region.stop)
        if 0 < edge < len(statements) and not _starts_paragraph(outline, statements[edge])
    )
    for before in reversed(statements[max(0, region.start - 2) : region.start]):
        if not isinstance(before, ast.Assign | ast.AnnAssign):
            break
        if not usage_of(before).reads:
            cost += 3.5 * bool(usage_of(before).writes & set(cut.inputs))
    for after in statements[region.stop : region.stop + 1]:
        still_built = {ast.unparse(node.value) for node in getattr(after, "targets", ()) if hasattr(node, "value")}
        cost += 5 * bool(still_built.intersection(cut.outputs))
    return cost + 2 * len(_stranded(outline, cut))


def _stranded(outline: Outline, cut: Cut) -> set[str]:
    """Inputs that the caller sets to a constant only in order to pass them."""
    flow = outline.flow
    usages = (flow.usage[point] for point in flow.between(cut.region.first_line, cut.region.last_line))
    inside = Counter(name for usage in usages if usage.reads for name in usage.mentions)
    only_inside = {name for name in cut.inputs if inside[name] == flow.computers[name]}
    return only_inside.difference(flow.parameters, cut.outputs)


def _extra_jobs(outline: Outline, cut: Cut) -> float:
    """The cost of gathering things that the author kept apart, or that have no variable in common."""
    region = cut.region
    later = region.statements[1:]
    cost = sum(2.5 if outline.heading(first_line(node)) else 0.7 for node in later if _starts_paragraph(outline, node))
    if region.is_whole_suite:
        return cost / 2
    # Two results that only share their inputs are two jobs.
    links = cut.written.union(cut.inputs if len(cut.outputs) < 2 else ()) - {"self", "cls"}
    groups: list[set[str]] = []
    for statement in region.statements:
        linking = usage_of(statement).mentions & links
        linking |= {node.attr for node in ast.walk(statement) if isinstance(node, ast.Attribute) and _is_state(node)}
        groups = [*(group for group in groups if not group & linking), linking.union(*filter(linking.__and__, groups))]
    # A result that is merely set on the way belongs to the caller.
    mentions = Counter(name for statement in region.statements for name in usage_of(statement).mentions)
    assigned = usage_of(*(node for node in region.statements if isinstance(node, ast.Assign | ast.AnnAssign))).writes
    idle = sum(mentions[name] == 1 for name in assigned) if len(cut.outputs) > 1 else 0
    return cost + (5 if len(cut.outputs) > 1 else 2.5) * (len(groups) - 1) + 2 * idle


def _is_state(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "self"


def _starts_paragraph(outline: Outline, statement: ast.stmt) -> bool:
    return outline.is_filler(first_line(statement) - 1)
