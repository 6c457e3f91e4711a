"""Answers a model's questions about a failure that debugpy holds. They are plain lines, and need no tool calling."""

import asyncio
import re
from collections.abc import Sequence

from assertdebug.llm.expressions import objection_to_running
from assertdebug.present.listings import clipped
from assertdebug.repair.model.briefing import Briefing
from assertdebug.source.definitions import definitions_of
from assertdebug.source.discovery import python_files
from assertdebug.values.cases import Case
from assertdebug.workspace.debugger import Held, NotHeld

MAX_QUESTIONS = 3
MAX_VALUE, MAX_SOURCE = 200, 3000

_QUESTION = re.compile(r"^[ \t`*>-]*(STACK(?=[ \t`*]*$)|(?:EVAL|SOURCE):? [^\r\n]+?)[ \t`*]*\r?$", re.M)
_EVAL = re.compile(r"EVAL:? +(?:(\d{1,3}) +(?=[\w(\[{'\"]))?(.*)")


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
    if seen := briefing.context.definition(name):
        return seen
    sources = filter(None, map(briefing.read, python_files(briefing.run.workspace.project.root)))
    texts = ("\n".join(map(source.line, lines)) for source, lines in definitions_of(name, sources))
    return clipped(next(texts, f"The project defines no {name}."), MAX_SOURCE)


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
    if objection := objection_to_running(expression):
        return objection
    # Beside its expression, a value such as that of `user.password` is known for a secret.
    return f"{expression} = {clipped(await held.evaluate(expression, -1 - number), MAX_VALUE)}"
