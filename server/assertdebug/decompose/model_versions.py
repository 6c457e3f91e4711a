"""Asks a model where to cut, and a large one to review the result."""

import re
from dataclasses import replace

from assertdebug.decompose.decomposer import Decomposition, carry_out
from assertdebug.decompose.model_cuts import form_for, numbered, orders_in
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.reviewed import as_reviewed, with_new_helpers
from assertdebug.llm.model import CHARACTERS_PER_TOKEN
from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.run import Run
from assertdebug.source.context import Context
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.layout import line_length
from assertdebug.source.targets import dedented, relocate
from assertdebug.values.code import Target
from assertdebug.values.text import SourceText


async def model_version(run: Run, target: Target, taken: frozenset[str]) -> Decomposition | None:
    """The model is asked for cuts, which are made for it. If it writes the code itself, that is taken."""
    if not run.can_ask:
        return None
    run.remarks.progress("Asking the model for helpers and their names")
    reply = await run.ask("decompose", 400, code=numbered(target), form=form_for(target))
    if reply is None:
        return None
    if _word(reply) == "NONE":
        return Decomposition.untouched(target)
    orders, refusals = orders_in(reply, target)
    if refusals:
        run.remarks.warn(f"Some of the model's cuts were refused: {'; '.join(refusals[:3])}.")
    made = carry_out(target, orders, taken)
    try:
        return made if made.helpers else replace(made, source=_vetted(target, _rewritten(target, reply)))
    except UnusableCode as problem:
        run.remarks.warn(f"The model gave no usable decomposition. {problem}")
        return None


async def review(run: Run, made: Decomposition, typed: SourceText, taken: frozenset[str]) -> SourceText:
    """`typed` is `made` with hints. It comes back if the model mends nothing, and the original if that was better."""
    target = made.original
    if not (made.helpers and run.has_a_large_model):
        return typed
    run.remarks.progress("Asking the model to review the helpers")
    code = "\n\n".join(map(dedented, with_new_helpers(target, typed)))
    reply = await run.ask(
        "decompose_review",
        300 + int(1.5 * len(code) / CHARACTERS_PER_TOKEN),
        has_closed_block,
        name=target.name,
        code=code,
        context=Context(target, run.workspace.project_of(target.path), run.workspace.texts).versions(),
        width=str(line_length(target.source)),
    )
    if reply is None or _word(reply) in ("KEEP", "NONE"):
        return target.source if reply and _word(reply) == "NONE" else typed
    try:
        return _vetted(target, as_reviewed(made, reply, taken))
    except UnusableCode as problem:
        run.remarks.warn(f"The model's review was not used. {problem}")
        return typed


def lines_saved(target: Target, source: SourceText) -> int:
    return Outline(target).size - Outline(relocate(target, source)).size


def _word(reply: str) -> str:
    return reply.strip(" \n`*.")


def _rewritten(target: Target, reply: str) -> SourceText:
    if "def " not in reply:
        raise UnusableCode("It named no lines that can move.")
    return edit_from_reply(target, reply).after


def _vetted(target: Target, source: SourceText) -> SourceText:
    functions = with_new_helpers(target, source)
    if len(functions) == 1 or lines_saved(target, source) <= 0:
        raise UnusableCode("Its code does not split the function.")
    words = _words(" ".join(one.text for one in functions))
    if any(_words(comment) not in words for comment in re.findall(r"#.*\S", target.text)):
        raise UnusableCode("Its code loses comments.")
    return source


def _words(text: str) -> str:
    """A comment may be wrapped anew, or become a docstring."""
    return " ".join(re.findall(r"\w+", text.lower()))
