"""Chooses the cuts that leave a function easiest to read. They follow its author's paragraphs."""

import ast
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from assertdebug.decompose.blemishes import is_awkward
from assertdebug.decompose.cuts import MAX_STATEMENTS, Cut, Uncuttable, cut_of
from assertdebug.decompose.naming import names_for
from assertdebug.decompose.outline import Outline, Region, Suite, first_line
from assertdebug.decompose.placement import placement_for
from assertdebug.decompose.words import PLAIN, Name
from assertdebug.source.names import usage_of

MIN_HELPER_LINES = 5
MAX_PARAMETERS = 4
MAX_RESULTS = 2
# A helper that takes most of the function only moves the problem.
_FAIR_SHARE, _MAX_SHARE = 0.4, 0.55
_MAX_HELPER_LINES = 36
_LEAST_MOVED = 0.3
# Long messages and signatures fill lines, and make no function hard to follow.
_FEWEST_STATEMENTS = 13
_COST_OF_A_HELPER, _COST_OF_A_PARAGRAPH = 5, 1
# Once this much has moved, a paragraph that stayed would be the only detail in a summary.
_MOSTLY_MOVED, _FEWEST_OF_A_SUMMARY = 0.6, 3
# A cut earns a point for each line that it takes out, up to this many, and much less for the rest.
_IDEAL_LINES = 14
_COST_OF_A_HIDDEN_TEST = 3
_PARAMETER_COSTS = (0, 0, 0, 0.5, 2)
_RESULT_COSTS = (0, 0, 2.5)
_SHAPE_COSTS = {"plain": 0, "tail": 0.5, "flag": 3}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_COMPOUND = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.Match)


@dataclass(frozen=True)
class Choice:
    cut: Cut
    names: list[Name]
    gain: float


def plan(outline: Outline) -> list[Choice]:
    """Cuts that do not overlap, in the order of the text."""
    inside: dict[ast.AST | None, list[Choice]] = defaultdict(list)
    for suite in sorted(outline.suites, key=lambda suite: -len(suite.around)):
        inside[suite.owner] += _best_in(outline, suite, inside)
    choices = [*inside[None], *_last_details(outline, inside[None])]
    if len(choices) == 1 and sum(len(suite.statements) for suite in outline.suites) < _FEWEST_STATEMENTS:
        return []
    is_worth_it = _moved(outline, choices) >= _LEAST_MOVED * outline.size and (
        len(choices) >= _FEWEST_OF_A_SUMMARY or _takes_the_deepest_part(outline, choices)
    )
    return sorted(choices, key=lambda choice: choice.cut.region.first_line) if is_worth_it else []


def _moved(outline: Outline, choices: Sequence[Choice]) -> int:
    return sum(_size(outline, choice.cut.region) for choice in choices)


def _takes_the_deepest_part(outline: Outline, choices: Sequence[Choice]) -> bool:
    """One or two helpers ease nothing while the hardest lines stay."""
    moved = {node for choice in choices for node in choice.cut.region.nodes}
    depths = {one: len(outline.source.indent(one.lineno)) for suite in outline.suites for one in suite.statements}
    deepest = max(depths.values())
    return any(one in moved for one, depth in depths.items() if depth == deepest)


def _last_details(outline: Outline, choices: list[Choice]) -> list[Choice]:
    """The paragraphs that would stand out in a summary. There a plain name will do."""
    regions, details = [choice.cut.region for choice in choices], []
    for region in _paragraphs(outline, Region(outline.suites[0], 0, len(outline.body))):
        is_free = all(one.last_line < region.first_line or region.last_line < one.first_line for one in regions)
        computes = sum(isinstance(node, ast.BinOp | ast.Call) for node in region.nodes) > 2 * len(region.statements)
        is_work = (computes and len(region.statements) > 1) or _size(outline, region) >= MIN_HELPER_LINES
        fits = _size(outline, region) <= _FAIR_SHARE * outline.size
        if is_free and is_work and fits and (cut := _tidy_cut(outline, region)) and (names := names_for(outline, cut)):
            details.append(Choice(cut, names, 0))
    every = [*choices, *details]
    is_a_summary = len(every) >= _FEWEST_OF_A_SUMMARY and _moved(outline, every) >= _MOSTLY_MOVED * outline.size
    return details if is_a_summary and len(details) <= len(choices) else []


def _paragraphs(outline: Outline, region: Region) -> list[Region]:
    starts = [
        at for at in range(region.start + 1, region.stop) if _starts_paragraph(outline, region.suite.statements[at])
    ]
    return [Region(region.suite, *ends) for ends in pairwise([region.start, *starts, region.stop])]


def _size(outline: Outline, region: Region) -> int:
    return outline.code_lines(region.first_line, region.last_line)


def _best_in(outline: Outline, suite: Suite, inside: dict[ast.AST | None, list[Choice]]) -> list[Choice]:
    count = len(suite.statements)
    best: dict[int, list[Choice]] = {count: []}
    for start in reversed(range(count)):
        options = [inside[suite.statements[start]] + best[start + 1]]
        for stop in range(start + 1, min(count, start + MAX_STATEMENTS) + 1):
            if choice := _judged(outline, Region(suite, start, stop)):
                options.append([choice, *best[stop]])
        best[start] = max(options, key=lambda choices: sum(choice.gain for choice in choices))
    return best[0]


def _parameters(outline: Outline, cut: Cut) -> list[str]:
    return [name for name in cut.inputs if name != placement_for(outline.target).receiver]


def _tidy_cut(outline: Outline, region: Region) -> Cut | None:
    try:
        cut = cut_of(outline, region)
    except Uncuttable:
        return None
    is_unwieldy = len(_parameters(outline, cut)) > MAX_PARAMETERS or len(cut.outputs) > MAX_RESULTS
    return None if is_unwieldy or region.has(*_DEFINITIONS) or is_awkward(outline, cut) else cut


def _apt_names(outline: Outline, cut: Cut) -> list[Name]:
    return [name for name in names_for(outline, cut) if name.aptness > PLAIN]


def nameless(outline: Outline) -> list[Region]:
    """The paragraphs that lack only a name to become helpers."""
    paragraphs = _paragraphs(outline, Region(outline.suites[0], 0, len(outline.body)))
    fitting = (one for one in paragraphs if MIN_HELPER_LINES <= _size(outline, one) <= _MAX_SHARE * outline.size)
    return [one for one in fitting if (cut := _tidy_cut(outline, one)) and not _apt_names(outline, cut)]


def _is_a_paragraph(outline: Outline, region: Region) -> bool:
    statements = region.suite.statements
    edges = (edge for edge in (region.start, region.stop) if 0 < edge < len(statements))
    return not region.is_whole_suite and all(_starts_paragraph(outline, statements[edge]) for edge in edges)


def _is_one_job(outline: Outline, region: Region) -> bool:
    """Bare lines may set a paragraph up, or finish it. The body of a branch is one case, and so one job."""
    if region.is_whole_suite and isinstance(region.suite.owner, ast.If | ast.Match | ast.Try | ast.For):
        return True
    paragraphs = _paragraphs(outline, region)
    has_headings = any(outline.heading(one.first_line) for one in paragraphs[2:]) or all(
        outline.heading(one.first_line) for one in paragraphs[:2]
    )
    working = [one for one in paragraphs if _size(outline, one) > 1 and usage_of(*one.statements).reads]
    return len(paragraphs) == 1 or (len(working) <= 1 and not has_headings)


def _judged(outline: Outline, region: Region) -> Choice | None:
    size = _size(outline, region)
    if not MIN_HELPER_LINES <= size <= min(_MAX_SHARE * outline.size, _MAX_HELPER_LINES):
        return None
    if not region.has(*_COMPOUND) and sum(isinstance(node, ast.stmt) for node in region.nodes) < 3:
        return None
    cut = _tidy_cut(outline, region) if _is_one_job(outline, region) else None
    if cut is None or not (names := _apt_names(outline, cut)):
        return None
    gain = (
        min(size, _IDEAL_LINES)
        + 0.45 * max(0, size - _IDEAL_LINES)
        + 3 * (names[0].aptness - 2.5)
        - (_COST_OF_A_PARAGRAPH if _is_a_paragraph(outline, region) else _COST_OF_A_HELPER)
        - 25 * max(0, size / outline.size - _FAIR_SHARE)
        - _PARAMETER_COSTS[len(_parameters(outline, cut))]
        - _RESULT_COSTS[len(cut.outputs)]
        - _SHAPE_COSTS[cut.shape]
        - _ragged_edges(outline, cut)
        - _extra_jobs(outline, cut)
        - _COST_OF_A_HIDDEN_TEST * _hides_its_test(region)
    )
    return Choice(cut, names, gain) if gain > 0 else None


def _hides_its_test(region: Region) -> bool:
    """Where one `if` holds all the work, the caller should show the test."""
    first = region.statements[0]
    is_lone = len(region.statements) == 1 and isinstance(first, ast.If) and not first.orelse
    return is_lone and not region.has(ast.Raise)


def _ragged_edges(outline: Outline, cut: Cut) -> float:
    """The cost of cutting through a paragraph, or of parting a loop from the variable that it fills."""
    region, statements = cut.region, cut.region.suite.statements
    cost = sum(
        1 if isinstance(statements[edge - 1], _COMPOUND) else 2.5
        for edge in (region.start, region.stop)
        if 0 < edge < len(statements) and not _starts_paragraph(outline, statements[edge])
    )
    for before in reversed(statements[max(0, region.start - 2) : region.start]):
        if not isinstance(before, ast.Assign | ast.AnnAssign):
            break
        if not usage_of(before).reads:
            cost += 3.5 * bool(usage_of(before).writes & set(cut.inputs))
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
