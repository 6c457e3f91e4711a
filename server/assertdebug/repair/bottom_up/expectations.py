"""Reads what a model expects of one function's calls, and how it imagines a run."""

import ast
import re
from collections.abc import Sequence

from assertdebug.llm.replies import json_objects
from assertdebug.present.wording import shortened
from assertdebug.source.syntax import body_without_docstring
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.report import Opinion

MAX_EXPECTATIONS = 6
_MAX_STEPS = 20
_MAX_REASON = 300


def expectations_in(reply: str, calls: Sequence[str]) -> list[str]:
    """The asserted expressions that are about one of `calls`. The model may not bring inputs of its own."""
    asked = {ast.dump(ast.parse(call, mode="eval").body) for call in calls}
    found = []
    for line in re.findall(r"\bassert .*[^`\s]", reply):
        try:
            statement = ast.parse(line).body[0]
        except (SyntaxError, ValueError, RecursionError):
            continue
        assert isinstance(statement, ast.Assert)
        nodes = list(ast.walk(statement.test))
        is_unfilled = any(isinstance(node, ast.Constant) and node.value is ... for node in nodes)
        if not is_unfilled and asked.intersection(map(ast.dump, nodes)):
            found.append(ast.unparse(statement.test))
    return list(dict.fromkeys(found))[:MAX_EXPECTATIONS]


def simulated_steps(reply: str, target: Target) -> tuple[Opinion, ...]:
    """The steps that name a line of the function's code. The model counts lines from the function's first."""
    body = body_without_docstring(function_node(target))
    steps: list[Opinion] = []
    for entry in json_objects(reply)[:_MAX_STEPS]:
        number, correct = entry.get("line"), entry.get("correct")
        if type(number) is int and isinstance(correct, bool):
            line = target.first_line + number - 1
            reason = "; ".join(str(entry[key]) for key in ("values", "explanation") if entry.get(key))
            if body and body[0].lineno <= line <= target.last_line:
                steps.append(Opinion(len(steps), line, line, correct, shortened(reason, _MAX_REASON), simulated=True))
    return tuple(steps)
