"""The divide-and-conquer agent, and the programmer who writes each of its subtasks."""

import ast
from contextlib import suppress

from assertdebug.implement.claims import named
from assertdebug.implement.program import Program, is_unwritten
from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.repair.model.briefing import Briefing
from assertdebug.repair.model.packages import report_packages
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.names import names_used
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError

MAX_SUBTASKS = 6
_TRIES = 2
_REPLY_TOKENS = 500


async def write_program(run: Run, stub: Target) -> Program:
    return await programmed(run, await divided(run, Program(stub, stub.source)))


async def programmed(run: Run, program: Program) -> Program:
    for qualname in _leaves(program):
        if function := named(program.source, qualname):
            program = await _programmed(run, program, function)
    return program


async def divided(run: Run, program: Program) -> Program:
    """Where the reply is of no use, the task stays whole."""
    run.remarks.progress("Asking the model to split the task")
    briefing = Briefing(run, program.stub)
    limit = briefing.code_tokens + _REPLY_TOKENS
    reply = await run.ask("implement_divide", limit, has_closed_block, **briefing.variables)
    with suppress(UnusableCode):
        split = program.rewritten(edit_from_reply(program.stub, reply or "").after)
        if 0 < len(split.subtasks) <= MAX_SUBTASKS:
            return split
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


async def _programmed(run: Run, program: Program, function: Target) -> Program:
    asserting, briefing = program.wants_claims, Briefing(run, function)
    is_subtask = function.qualname != program.stub.qualname
    required = [claim for claim in program.claims if claim.function == function.qualname]
    variables = briefing.variables | {
        "asserted_name": function.name if asserting else "",
        "whole": program.main.text.rstrip() if is_subtask else "",
        "required": "\n".join(f"- {claim.assertion.kind}: {claim.assertion.expression}" for claim in required),
    }
    rejection = ""
    for _ in range(_TRIES):
        run.remarks.progress(f"Asking the model to write {function.name}")
        limit = briefing.code_tokens + _REPLY_TOKENS
        reply = await run.ask("implement_program", limit, has_closed_block, rejection=rejection, **variables)
        if reply is None:
            break
        report_packages(run.remarks, reply)
        try:
            written = program.rewritten(edit_from_reply(function, reply).after)
            if unwritten := [one for one in (*written.subtasks, written.main) if _is_left_open(one, program, function)]:
                raise UnusableCode(f"The reply leaves {unwritten[0].name} unwritten.")
            return written
        except UnusableCode as problem:
            rejection = str(problem)
        if not is_unwritten(function):
            break
    if not is_unwritten(function):
        return program
    if run.asker and run.asker.failure:
        raise RunError(str(run.asker.failure), "")
    cause = f"The model wrote no usable code for {function.name}. {rejection}".strip()
    raise RunError(cause, "See the warnings, raise the budget, or choose a stronger model.")


def _is_left_open(function: Target, before: Program, asked_for: Target) -> bool:
    """Other subtasks may still be waiting for their turn."""
    is_this_reply = function.qualname == asked_for.qualname or not named(before.source, function.qualname)
    return is_this_reply and is_unwritten(function)
