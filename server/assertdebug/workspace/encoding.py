"""Turns values into the probe's messages."""

from collections.abc import Sequence

from assertdebug.values.cases import Case, Input
from assertdebug.values.code import Block, Target
from assertdebug_probe.protocol import direct_operations, set_up


def encode_case(case: Case) -> set_up.Case:
    location = (str(case.location.path), case.location.line) if case.location else None
    return {"kind": case.kind, "id": case.id, "code": case.code, "location": location, "origin": case.origin}


def encode_input(given: Input) -> direct_operations.Input:
    return {"arguments": dict(given.arguments), "seed": given.seed}


def encode_traced(target: Target, blocks: Sequence[Block]) -> set_up.TracedFunction:
    starts = [(block.line, block.utf8_column, block.end_line) for block in blocks]
    return {"path": str(target.path), "qualname": target.qualname, "line": target.line, "blocks": starts}
