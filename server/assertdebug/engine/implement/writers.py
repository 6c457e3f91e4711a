"""The divide-and-conquer agent, and the programmer who writes each of its subtasks."""

import ast
from contextlib import suppress

from assertdebug.engine.implement.claims import named
from assertdebug.engine.implement.program import Program, is_unwritten
from assertdebug.engine.model.asking import ask
from assertdebug.engine.model.briefing import Briefing
from assertdebug.engine.model.packages import report_packages
from assertdebug.engine.session import Session
from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.names import names_used
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget

MAX_SUBTASKS = 6
_TRIES = 2
_REPLY_TOKENS = 500


async def write_program(session: Session, budget: Budget) -> Program:
    program = Program(session.target, session.target.source)
    if session.request.strategy.divide:
        program = await _divided(session, program, budget)
    for qualname in _leaves(program):
        if function := named(program.source, qualname):
            program = await _programmed(session, program, function, budget)
    return program


async def _divided(session: Session, program: Program, budget: Budget) -> Program:
    """Where the reply is of no use, the task stays whole."""
    session.progress("Asking the model to split the task")
    briefing = Briefing(session, session.target)
    limit = briefing.code_tokens + _REPLY_TOKENS
    reply = await ask(session, "implement_divide", budget, limit, has_closed_block, **briefing.variables)
    with suppress(UnusableCode):
        divided = program.rewritten(edit_from_reply(session.target, reply or "").after)
        if 0 < len(divided.subtasks) <= MAX_SUBTASKS:
            return divided
    return program


def _leaves(program: Program) -> list[str]:
    """The functions that do the work. Those that call others only assemble it, and the divider has written them."""
    names = {function.name for function in program.subtasks}

    def assembles(function: Target) -> bool:
        return bool(_mentioned(function) & names - {function.name}) and not is_unwritten(function)

    return [function.qualname for function in (*program.subtasks, program.main) if not assembles(function)]


def _mentioned(function: Target) -> set[str]:
    node = function_node(function)
    return names_used(node) | {inner.attr for inner in ast.walk(node) if isinstance(inner, ast.Attribute)}


async def _programmed(session: Session, program: Program, function: Target, budget: Budget) -> Program:
    asserting, briefing = session.request.strategy.programmer_assertions, Briefing(session, function)
    is_subtask = function.qualname != session.target.qualname
    required = [claim for claim in program.claims if claim.function == function.qualname]
    variables = briefing.variables | {
        "asserted_name": function.name if asserting else "",
        "whole": program.main.text.rstrip() if is_subtask else "",
        "required": "\n".join(f"- {claim.assertion.kind}: {claim.assertion.expression}" for claim in required),
    }
    rejection = ""
    for _ in range(_TRIES):
        session.progress(f"Asking the model to write {function.name}")
        limit = briefing.code_tokens + _REPLY_TOKENS
        reply = await ask(
            session, "implement_program", budget, limit, has_closed_block, rejection=rejection, **variables
        )
        if reply is None:
            break
        report_packages(session, reply)
        try:
            written = program.rewritten(edit_from_reply(function, reply).after, asserting)
            if unwritten := [one for one in (*written.subtasks, written.main) if _is_left_open(one, program, function)]:
                raise UnusableCode(f"The reply leaves {unwritten[0].name} unwritten.")
            return written
        except UnusableCode as problem:
            rejection = str(problem)
        if not is_unwritten(function):
            break
    if not is_unwritten(function):
        return program
    cause = f"The model wrote no usable code for {function.name}. {rejection}".strip()
    raise RunError(cause, "See the warnings, raise the budget, or choose a stronger model.")


def _is_left_open(function: Target, before: Program, asked_for: Target) -> bool:
    """Other subtasks may still be waiting for their turn."""
    is_this_reply = function.qualname == asked_for.qualname or not named(before.source, function.qualname)
    return is_this_reply and is_unwritten(function)
