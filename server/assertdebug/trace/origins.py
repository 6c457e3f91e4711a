"""Follows the wrong value back through a trace, to the lines that made it."""

import ast

from assertdebug.source.statements import leading_to_the_last
from assertdebug.source.syntax import own_nodes
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.trace import Trace

_MAX_STEPS = 300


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
    ending = {ran[-1].lineno: "the wrong result leaves from here"}
    if not isinstance(getattr(ran[-1], "value", None), ast.Name | ast.Constant | None):
        found |= ending
    for at, name in leading_to_the_last(ran):
        if name:
            found.setdefault(ran[at].lineno, f"the wrong result comes from `{name}`, set here")
        else:
            tests.setdefault(ran[at].lineno, "this condition chose the way to the wrong result")
    return found | {line: how for line, how in (tests | ending).items() if line not in found}
