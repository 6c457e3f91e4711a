"""Follows the wrong value back through a trace, to the lines that made it."""

import ast

from assertdebug.source.syntax import own_nodes
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.trace import Trace

_MAX_STEPS = 300
_ASSIGNMENTS = (ast.Assign, ast.AugAssign, ast.AnnAssign)


def origins(target: Target, trace: Trace) -> dict[int, str]:
    """The lines that led to the end of the last call, each with how: those that made the value, then tests."""
    if not trace.steps or trace.calls[trace.steps[-1].call].path != target.path:
        return {}
    statements = [node for node in own_nodes(function_node(target)) if isinstance(node, ast.stmt)]
    steps = [step for step in trace.steps[-_MAX_STEPS:] if step.call == trace.steps[-1].call]
    ran = [node for step in steps for node in statements if step.line <= node.lineno <= step.end_line]
    if not ran:
        return {}
    found: dict[int, str] = {}
    tests: dict[int, str] = {}
    wanted = _read(ran[-1])
    ending = {ran[-1].lineno: "the wrong result leaves from here"}
    if not isinstance(getattr(ran[-1], "value", None), ast.Name | ast.Constant | None):
        found |= ending
    for statement in reversed(ran[:-1]):
        if written := _written(statement) & wanted:
            found.setdefault(statement.lineno, f"the wrong result comes from `{min(written)}`, set here")
            if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                wanted -= written
            wanted |= _read(statement)
        elif isinstance(statement, ast.If | ast.While):
            tests.setdefault(statement.lineno, "this test chose the way to the wrong result")
            wanted |= _read(statement)
    return found | {line: how for line, how in (tests | ending).items() if line not in found}


def _written(statement: ast.stmt) -> set[str]:
    """The variables that it binds, or whose objects it may change."""
    if isinstance(statement, (*_ASSIGNMENTS, ast.For)):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {name for target in targets for name in _roots(target)}
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return _roots(statement.value.func)
    return set()


def _roots(node: ast.expr) -> set[str]:
    if isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        return _roots(node.value)
    if isinstance(node, ast.Tuple | ast.List):
        return {name for item in node.elts for name in _roots(item)}
    return {node.id} if isinstance(node, ast.Name) else set()


def _read(statement: ast.stmt) -> set[str]:
    header = getattr(statement, "test", None) or getattr(statement, "iter", statement)
    names = (node for node in ast.walk(header) if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Load) or isinstance(statement, ast.AugAssign)}
