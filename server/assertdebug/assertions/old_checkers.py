"""Recognises the asserts that release 0.1.0 wrote inside `checked`, where it left them without a mark."""

import ast
import re

from assertdebug.assertions.style import shown_in

# As released. Words that are added to the relations later do not belong here.
_REASONS = """
counts do not add up, does not read back, empty, has duplicates, item from nowhere, item lost, items not kept,
items out of place, negative, no result, not a divisor, not a multiple, not among the items, not as documented,
not binary, not one of the answers, not sorted, not symmetric, not the sorted items, not what the loop should
give, out of range, stray character, text not kept, total not kept, word from nowhere, words not kept, wrong
count, wrong form, wrong index, wrong item, wrong length, wrong parity, wrong result, wrong so far, wrong step,
wrong total, wrong type, wrong value
"""
_MESSAGE = re.compile(r"([a-z ]+)(?:: (.+))?")


def was_generated(statement: ast.stmt, variables: set[str]) -> bool:
    """Only where its message is just what would have been written. A model's words cannot be told from a user's."""
    if not isinstance(statement, ast.Assert) or not isinstance(statement.msg, ast.JoinedStr | ast.Constant):
        return False
    parts = statement.msg.values if isinstance(statement.msg, ast.JoinedStr) else [statement.msg]
    found = _MESSAGE.fullmatch("".join(str(part.value) for part in parts if isinstance(part, ast.Constant)))
    shown = ", ".join(f"{name}=" for name in shown_in(statement.test, variables))
    return bool(found and found[1] in " ".join(_REASONS.split()).split(", ") and (found[2] or "") == shown)
