"""Turns the probe's JSON into values."""

import re
from pathlib import Path
from typing import Any

from assertdebug.values.cases import Case, CaseResult, Failure, Input, Outcome, Refusal
from assertdebug.values.text import Location
from assertdebug.values.trace import Call, CalleeCall, Frame, Step, Trace
from assertdebug.workspace.job import Activity
from assertdebug.workspace.process import Json

_CRASH_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)


def encode_case(case: Case) -> Json:
    location = [str(case.location.path), case.location.line] if case.location else None
    return {"kind": case.kind, "id": case.id, "code": case.code, "location": location, "origin": case.origin}


def decode_case(data: Json) -> Case:
    return Case(
        data["kind"], data["id"], data.get("code", ""), data.get("origin", "project"), _location(data["location"])
    )


def _location(pair: list[Any] | None) -> Location | None:
    return Location(Path(pair[0]), pair[1]) if pair else None


def decode_result(case: Case, data: Json) -> CaseResult:
    failure = decode_failure(data["failure"]) if data["failure"] else None
    trace = decode_trace(data["trace"]) if data["trace"] else None
    did = decode_activity(data["activity"])
    return CaseResult(
        case,
        data["status"],
        did.reached,
        data["seconds"],
        failure,
        trace,
        did.refusals,
        did.started_program,
        did.forked,
    )


def decode_activity(data: Json) -> Activity:
    refusals = tuple(Refusal(*refusal) for refusal in data["refusals"])
    return Activity(data["reached"], data["started_program"], data["forked"], refusals)


def encode_input(given: Input) -> Json:
    return {"arguments": dict(given.arguments), "seed": given.seed}


def decode_outcome(data: Json) -> Outcome:
    fields: Json = {**data, "refusals": tuple(Refusal(*refusal) for refusal in data.get("refusals", ()))}
    return Outcome(**fields)


def decode_failure(data: Json) -> Failure:
    frames = tuple(Frame(Path(path), line, function) for path, line, function in data["frames"])
    return Failure(
        data["kind"],
        data["message"],
        data["exception"],
        data["expected"],
        data["actual"],
        frames,
        _location(data["place"]),
        data["ordered"],
        Refusal(*data["refusal"]) if data["refusal"] else None,
        data["missing_module"],
    )


def decode_trace(data: Json) -> Trace:
    snapshots = data["snapshots"]
    calls = tuple(
        Call(function, Path(path), arguments, returned, raised, parent, _location(caller))
        for function, path, arguments, returned, raised, parent, caller in data["calls"]
    )
    steps = tuple(
        Step(
            index,
            call,
            line,
            end_line,
            snapshots[before],
            snapshots[after],
            calls[call].returned if last else None,
            calls[call].raised if last else None,
            tuple(
                CalleeCall(name, tuple(given), result, Location(Path(path), at))
                for name, given, result, path, at in callees
            ),
        )
        for index, call, line, end_line, before, after, last, callees in data["steps"]
    )
    return Trace(steps, calls, data["total"])


def decode_crash_frames(log: str, root: Path) -> tuple[Frame, ...]:
    """The project's frames in faulthandler's log, outermost first. It writes non-ASCII paths with escapes."""
    frames = []
    for name, line, function in reversed(_CRASH_FRAME.findall(log)):
        unescaped = re.sub(
            r"\\(?:x(\w{2})|u(\w{4})|U(\w{8}))", lambda code: chr(int(code[code.lastindex or 0], 16)), name
        )
        path = Path(name if Path(name).exists() else unescaped)
        if path.is_relative_to(root) and "site-packages" not in path.parts:
            frames.append(Frame(path, int(line), function))
    return tuple(frames)
