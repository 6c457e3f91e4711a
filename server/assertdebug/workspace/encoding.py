"""Turns values into the probe's messages."""

from collections.abc import Sequence
from itertools import groupby

from assertdebug.values.cases import Case, Command, Input
from assertdebug.values.code import Block, Target
from assertdebug.values.text import Location
from assertdebug_probe.protocol import direct_operations, set_up


def encode_case(case: Case) -> set_up.Case:
    location = (str(case.location.path), case.location.line) if case.location else None
    data = set_up.Case(kind=case.kind, id=case.id, code=case.code, location=location, origin=case.origin)
    if case.command:
        data["command"] = _command(case.command)
    return data


def _command(command: Command) -> set_up.Command:
    data = set_up.Command(
        arguments=command.arguments, folder=str(command.folder), stdin=command.stdin, expectation=None
    )
    if one := command.expectation:
        data["expectation"] = {"path": str(one.path), "function": one.function, "call": one.call, "value": one.value}
    return data


def encode_input(given: Input) -> direct_operations.Input:
    return {"arguments": dict(given.arguments), "seed": given.seed}


def encode_lines(lines: Sequence[Location]) -> dict[str, list[int]]:
    return {str(path): [place.line for place in places] for path, places in groupby(lines, lambda place: place.path)}


def encode_traced(target: Target, blocks: Sequence[Block]) -> set_up.TracedFunction:
    starts = [(block.line, block.utf8_column, block.end_line) for block in blocks]
    return {"path": str(target.path), "qualname": target.qualname, "line": target.line, "blocks": starts}
