"""Cuts that are safe, and that no reviewer would want."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.effects import grown
from assertdebug.decompose.outline import Outline, nodes_in
from assertdebug.decompose.words import is_position
from assertdebug.source.names import loaded_names, mutated, rebound, usage_of
from assertdebug.source.syntax import FunctionNode, own_nodes

_NODES_OF_A_COINCIDENCE = 25
_CONTAINERS = (ast.List, ast.Dict, ast.Set)
_CHANGES = (ast.Expr, ast.Assign, ast.AugAssign)


class _Facts:
    """Of the whole function, so that no cut has to go through it again."""

    def __init__(self, outline: Outline) -> None:
        nodes = list(own_nodes(outline.function))
        self.changes = Counter(name for node in nodes if isinstance(node, _CHANGES) for name in mutated(node))
        self.containers = {name for node in nodes if _starts_a_container(node) for name in usage_of(node).writes}
        self.defined = {node.name for node in nodes if isinstance(node, FunctionNode)}
        self.defined |= usage_of(*(node for node in nodes if isinstance(node, ast.alias))).writes
        self.bare_hints = [node for node in nodes if isinstance(node, ast.AnnAssign) and node.value is None]
        self.shapes = Counter((suite, _shape(one)) for suite in outline.suites for one in suite.statements)


_facts_of = lru_cache(maxsize=4)(_Facts)


def _starts_a_container(node: ast.AST) -> bool:
    value = node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None
    return isinstance(value, _CONTAINERS) or (isinstance(value, ast.Call) and not value.args)


def is_awkward(outline: Outline, cut: Cut) -> bool:
    return (
        _hands_back_its_workings(cut)
        or _fills_the_callers_container(outline, cut)
        or _lets_go_of_a_value(cut)
        or _splits_a_series(outline, cut)
        or _has_a_twin(outline, cut)
        or _hides_an_attribute(outline, cut)
        or _leaves_debris(outline, cut)
        or _parts_a_variable_from_its_start(cut)
    )


def _hands_back_its_workings(cut: Cut) -> bool:
    """A cursor, or a flag that goes in and comes out, ties the helper to one place in its caller."""
    passed_through = set(cut.inputs).intersection(cut.outputs)
    is_flag = any(name.startswith(("is_", "has_")) for name in passed_through)
    return is_flag or any(is_position(name) or len(name) < 3 for name in cut.outputs)


def _fills_the_callers_container(outline: Outline, cut: Cut) -> bool:
    """As in `rows = []`, then `_add_rows(rows)`, where a reader expects `rows = _rows()`."""
    facts = _facts_of(outline)
    here = Counter(name for node in cut.region.nodes if isinstance(node, _CHANGES) for name in mutated(node))
    given = facts.containers.intersection(cut.inputs) - outline.flow.parameters
    return any(here[name] == facts.changes[name] > 0 for name in given)


def _splits_a_series(outline: Outline, cut: Cut) -> bool:
    """Guards in a row, or lines that each add to one object, go together or not at all."""
    region, statements = cut.region, cut.region.suite.statements
    edges = [statements[edge - 1 : edge + 1] for edge in (region.start, region.stop) if 0 < edge < len(statements)]
    for before, after in (pair for pair in edges if not outline.heading(pair[1].lineno)):
        if _is_a_guard(before) and _is_a_guard(after):
            return True
        if type(before) is type(after) is ast.If and mutated(before) & mutated(after):
            return True
    return False


def _hides_an_attribute(outline: Outline, cut: Cut) -> bool:
    """Readers and linters look for an object's attributes in `__init__`."""
    assigned = rebound(ast.Module(list(cut.region.statements), []))
    return outline.target.name == "__init__" and any(name.startswith("self.") for name in assigned)


def _has_a_twin(outline: Outline, cut: Cut) -> bool:
    """Two copies of one block want one helper with a parameter, which no cut can give."""
    region = cut.region
    main = max(region.statements, key=lambda statement: len(nodes_in(statement)))
    shape = _shape(main)
    inside = sum(_shape(one) == shape for one in region.statements)
    return len(shape) > _NODES_OF_A_COINCIDENCE and _facts_of(outline).shapes[region.suite, shape] > inside


def _shape(statement: ast.stmt) -> tuple[type[ast.AST], ...]:
    return tuple(map(type, nodes_in(statement)))


def _is_a_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Raise) and not statement.orelse


def _leaves_debris(outline: Outline, cut: Cut) -> bool:
    """An import or a function as an argument, a hint parted from its variable, or a comment that is no longer true."""
    facts = _facts_of(outline)
    announced = {ast.unparse(node.target) for node in facts.bare_hints if node not in cut.region.nodes}
    comments = " ".join(outline.comments.get(line, "") for line in outline.lines_of(cut.region))
    speaks_of_the_whole = re.search(r"(?i)\bthis (method|function)\b", comments)
    return bool(facts.defined & {*cut.inputs, *cut.outputs} or announced & cut.written or speaks_of_the_whole)


def _lets_go_of_a_value(cut: Cut) -> bool:
    """`tree = None` frees the caller's tree only where it stands."""
    read = {name for statement in cut.region.statements for name in loaded_names(statement)}
    return bool(_started_by(cut.region.statements) - read - set(cut.outputs))


def _parts_a_variable_from_its_start(cut: Cut) -> bool:
    """As where `rows = []` stays behind, or moves without all the lines that fill it."""
    region = cut.region
    for after in region.suite.statements[region.stop : region.stop + 1]:
        if after.lineno == region.last_line + 1 and set(grown(ast.walk(after))).intersection(cut.outputs):
            return True
    before = region.suite.statements[max(0, region.start - 3) : region.start]
    mentions = Counter(name for statement in region.statements for name in usage_of(statement).mentions)
    left = _started_by(before) & cut.written.intersection(cut.inputs)
    return bool(left) or any(mentions[name] == 1 for name in _started_by(region.statements).intersection(cut.outputs))


def _started_by(statements: Sequence[ast.stmt]) -> set[str]:
    usages = (usage_of(one) for one in statements if isinstance(one, ast.Assign | ast.AnnAssign))
    return {name for usage in usages if not usage.reads for name in usage.writes}
