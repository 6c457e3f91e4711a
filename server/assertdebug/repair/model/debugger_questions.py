"""Answers a model's questions about a failure that debugpy holds. They are plain lines, and need no tool calling."""

import ast
import asyncio
import re
from collections.abc import Sequence

from assertdebug.repair.model.briefing import Briefing
from assertdebug.repair.model.failure_text import clipped
from assertdebug.values.cases import Case
from assertdebug.workspace.debugger import Held, NotHeld

MAX_QUESTIONS = 3
MAX_VALUE = 200

_QUESTION = re.compile(r"^[ \t`*>-]*(STACK(?=[ \t`*]*$)|(?:EVAL|SOURCE):? [^\r\n]+?)[ \t`*]*\r?$", re.M)
_EVAL = re.compile(r"EVAL:? +(?:(\d{1,3}) +(?=[\w(\[{'\"]))?(.*)")
# The guard stops writes, but not reads, and what is read here is sent away.
_REFUSED = {"open", "eval", "exec", "compile", "input", "breakpoint", "environ", "getenv", "read_text", "read_bytes"}


def questions_in(reply: str) -> list[str]:
    return list(dict.fromkeys(_QUESTION.findall(reply)))[:MAX_QUESTIONS]


async def answers(briefing: Briefing, case: Case, questions: Sequence[str]) -> list[str]:
    """The failure is held afresh and guarded, so that no expression can change what is verified later."""
    workspace = briefing.run.workspace.guarded()
    found = {question: _source(briefing, question) for question in questions if question.startswith("SOURCE")}
    live = [question for question in questions if question not in found]
    problem = ""
    try:
        if live:
            async with workspace.hold(briefing.target, (*briefing.earlier, case), briefing.run.budget) as held:
                for question in live:
                    answering = _stack(held) if question == "STACK" else _evaluated(held, question)
                    found[question] = await asyncio.wait_for(answering, workspace.case_seconds)
    except NotHeld as reason:
        problem = f"The debugger is not available: {reason}."
    except asyncio.TimeoutError:
        problem = "No answer in time."
    return [briefing.without_root(f"> {question}\n{found.get(question, problem)}") for question in questions]


def _source(briefing: Briefing, question: str) -> str:
    name = question.partition(" ")[2].strip().removesuffix("()")
    return briefing.context.definition(name) or f"The project's code has no {name} that this function can see."


async def _stack(held: Held) -> str:
    """Frame 0 is the innermost."""
    return "\n".join(
        f"Frame {number}: {frame.function}, line {frame.line} of {frame.path.name}: "
        + ", ".join(f"{name}={clipped(value, MAX_VALUE // 4)}" for name, value in list(frame.values.items())[:12])
        for number, frame in enumerate(reversed(await held.stack()))
    )


async def _evaluated(held: Held, question: str) -> str:
    match = _EVAL.fullmatch(question)
    assert match
    number, expression = int(match[1] or 0), match[2].strip()
    try:
        nodes = list(ast.walk(ast.parse(expression, mode="eval")))
    except (SyntaxError, ValueError, RecursionError):
        return "That is not a Python expression."
    names = {node.id if isinstance(node, ast.Name) else getattr(node, "attr", "") for node in nodes}
    if refused := sorted(name for name in names if name in _REFUSED or name.startswith("__")):
        return f"{refused[0]} may not be used here."
    # Beside its expression, a value such as that of `user.password` is known for a secret.
    return f"{expression} = {clipped(await held.evaluate(expression, -1 - number), MAX_VALUE)}"
