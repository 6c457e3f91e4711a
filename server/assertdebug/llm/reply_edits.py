"""Turns a model's reply into an edit."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from assertdebug.llm.redaction import has_placeholder
from assertdebug.llm.replies import code_blocks
from assertdebug.source.drafts import Draft, UnusableCode
from assertdebug.source.rewriting import rewrite_function
from assertdebug.values.code import Target
from assertdebug.values.text import FileChange

MAX_BLOCKS = 12


def edit_from_reply(target: Target, reply: str, others: Sequence[Target] = ()) -> FileChange:
    """The likeliest edit. Raises UnusableCode."""
    return edits_from_reply(target, reply, others)[0]


def edits_from_reply(target: Target, reply: str, others: Sequence[Target] = ()) -> list[FileChange]:
    """One edit for each version of the function in the reply, the last first. Raises UnusableCode if there is none."""
    changes: dict[str, FileChange] = {}
    problems = []
    for code in _versions(target, code_blocks(reply)[-MAX_BLOCKS:]):
        try:
            changes.setdefault((change := _edit(target, code, others)).after.text, change)
        except UnusableCode as problem:
            problems.append(problem)
    if not changes:
        raise problems[0] if problems else UnusableCode("The reply has no Python code.")
    return list(changes.values())


def _versions(target: Target, blocks: list[str]) -> Iterator[str]:
    """Each block that may hold the function, together with the blocks that may hold its imports and helpers."""
    named = [block for block in blocks if f"def {target.name}(" in block]
    rest = []
    for block in blocks:
        with suppress(UnusableCode):
            if block not in named and not block[0].isspace() and Draft.read(block).statements:
                rest.append(block)
    for block in reversed(named):
        yield "".join([block, *rest] if block[0].isspace() else [*rest, block])
    if not named:
        yield from ["".join(rest)] if rest else []
        yield from reversed([block for block in blocks if block not in rest])


def _edit(target: Target, code: str, others: Sequence[Target]) -> FileChange:
    imports = "".join(f"import {name}\n" for name in Draft.read(code).forgotten_imports(target.source))
    change = rewrite_function(target, f"{code}\n{imports}", others)
    if not change.edits:
        raise UnusableCode(f"The reply leaves {target.name} as it is.")
    if has_placeholder(change.after.text) and not has_placeholder(change.before.text):
        raise UnusableCode("The reply writes a secret value into the code.")
    return change
