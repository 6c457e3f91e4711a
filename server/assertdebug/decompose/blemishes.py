"""Cuts that are safe, and that no reviewer would want."""

import ast
import re
from collections import Counter
from collections.abc import Sequence

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.effects import grown
from assertdebug.decompose.outline import Outline, nodes_in
from assertdebug.decompose.words import is_position
from assertdebug.source.names import loaded_names, mutated, rebound, usage_of
from assertdebug.source.syntax import FunctionNode, own_nodes

_NODES_OF_A_COINCIDENCE = 25
_CONTAINERS = (ast.List, ast.Dict, ast.Set)


def is_awkward(outline: Outline, cut: Cut) -> bool:
    return (
        _hands_back_its_workings(cut)
        or _fills_the_callers_container(outline, cut)
        or _lets_go_of_a_value(cut)
        or _splits_a_series(outline, cut)
        or _has_a_twin(cut)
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
    elsewhere = [node for node in own_nodes(outline.function) if isinstance(node, ast.Expr | ast.Assign)]
    shared = set().union(*(mutated(node) for node in elsewhere if node not in cut.region.nodes))
    filled = mutated(ast.Module(list(cut.region.statements), [])) & set(cut.inputs) - outline.flow.parameters - shared
    for node in ast.walk(outline.function):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) | ast.AnnAssign(ast.Name(id=name), value=value):
                is_new = isinstance(value, _CONTAINERS) or (isinstance(value, ast.Call) and not value.args)
                if is_new and name in filled:
                    return True
    return False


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


def _has_a_twin(cut: Cut) -> bool:
    """Two copies of one block want one helper with a parameter, which no cut can give."""
    region = cut.region
    main = max(region.statements, key=lambda statement: len(nodes_in(statement)))
    others = (one for one in region.suite.statements if one not in region.statements)
    return len(nodes_in(main)) > _NODES_OF_A_COINCIDENCE and any(_shape(one) == _shape(main) for one in others)


def _shape(statement: ast.stmt) -> list[type[ast.AST]]:
    return [type(node) for node in nodes_in(statement)]


def _is_a_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Raise) and not statement.orelse


def _leaves_debris(outline: Outline, cut: Cut) -> bool:
    """An import or a function as an argument, a hint parted from its variable, or a comment that is no longer true."""
    nodes = list(own_nodes(outline.function))
    imported = usage_of(*(node for node in nodes if isinstance(node, ast.alias))).writes
    imported |= {node.name for node in nodes if isinstance(node, FunctionNode)}
    hints = (node for node in nodes if isinstance(node, ast.AnnAssign) and node not in cut.region.nodes)
    announced = {ast.unparse(node.target) for node in hints if node.value is None}
    comments = " ".join(outline.comments.get(line, "") for line in outline.lines_of(cut.region))
    speaks_of_the_whole = re.search(r"(?i)\bthis (method|function)\b", comments)
    return bool(imported.intersection([*cut.inputs, *cut.outputs]) or announced & cut.written or speaks_of_the_whole)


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
