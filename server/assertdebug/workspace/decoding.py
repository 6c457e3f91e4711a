"""Turns the probe's messages into values."""

import re
from collections.abc import Sequence
from pathlib import Path

from assertdebug.values.calls import CallTree, Code, Ran, TreeCall
from assertdebug.values.cases import Case, CaseResult, Command, Expectation, Failure, Outcome, Refusal
from assertdebug.values.text import Location
from assertdebug.values.trace import Answer, Call, CalleeCall, Frame, Note, Step, Trace, Value
from assertdebug.workspace.job import Activity
from assertdebug_probe.protocol import direct_operations, events, set_up

# On Windows, a backslash also parts folders, as in C:\Users.
_ESCAPE = re.compile(r"\\(?:x[89a-f][0-9a-f]|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")
_CRASH_FRAME = re.compile(r'^  File "(.*)", line (\d+) in (.*)$', re.MULTILINE)


def decode_case(data: set_up.Case) -> Case:
    command = _command(data["command"]) if "command" in data else None
    return Case(data["kind"], data["id"], data["code"], data["origin"], _location(data["location"]), command)


def _command(data: set_up.Command) -> Command:
    one = data["expectation"]
    expectation = Expectation(Path(one["path"]), one["function"], one["call"], one["value"]) if one else None
    return Command(tuple(data["arguments"]), Path(data["folder"]), data["stdin"], expectation)


def _location(pair: set_up.Location | None) -> Location | None:
    return Location(Path(pair[0]), pair[1]) if pair else None


def _refusals(pairs: Sequence[events.Refusal]) -> tuple[Refusal, ...]:
    return tuple(Refusal(*pair) for pair in pairs)


def decode_result(case: Case, data: events.Result) -> CaseResult:
    activity = decode_activity(data["activity"])
    return CaseResult(
        case,
        data["status"],
        activity.reached,
        data["seconds"],
        decode_failure(data["failure"]) if data["failure"] else None,
        decode_trace(data["trace"]) if data["trace"] else None,
        activity.refusals,
        activity.started_program,
        activity.forked,
        output=data["output"],
    )


def decode_activity(data: events.Activity) -> Activity:
    return Activity(data["reached"], data["started_program"], data["forked"], _refusals(data["refusals"]))


def decode_outcome(data: direct_operations.Outcome) -> Outcome:
    return Outcome(
        data["kind"],
        data.get("shown", ""),
        data.get("literal"),
        data.get("result_digest", ""),
        data.get("effect_digest", ""),
        data.get("exception", ""),
        data.get("deliberate", False),
        data.get("raised_at"),
        _refusals(data.get("refusals", ())),
        frozenset(data.get("lines", ())),
        data.get("has_all_lines", False),
        data.get("captured", ""),
    )


def decode_failure(data: events.Failure) -> Failure:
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
        data["difference"],
    )


def decode_trace(data: events.Trace) -> Trace:
    values: list[Value] = []
    for text, parts in data["values"]:
        values.append(value := Value(text))
        value.parts = None if parts is None else {label: values[number] for label, number in parts}
    snapshots = [{name: values[number] for name, number in snapshot.items()} for snapshot in data["snapshots"]]
    calls = tuple(_call(call, values) for call in data["calls"])
    steps = tuple(
        Step(
            step["index"],
            step["call"],
            step["line"],
            step["end_line"],
            snapshots[step["before"]],
            snapshots[step["after"]],
            calls[step["call"]].returned if step["last"] else None,
            calls[step["call"]].raised if step["last"] else None,
            tuple(_note(note, values) for note in step["notes"]),
        )
        for step in data["steps"]
    )
    answers = (
        Answer(one["index"], one["occurrence"], values[one["value"]], one["is_an_error"]) for one in data["answers"]
    )
    return Trace(steps, calls, data["total"], answers=tuple(answers))


def _call(data: events.Call, values: Sequence[Value]) -> Call:
    return Call(
        data["function"],
        Path(data["path"]),
        {name: values[number] for name, number in data["arguments"].items()},
        None if data["returned"] is None else values[data["returned"]],
        data["raised"],
        data["parent"],
        _location(data["caller"]),
        data["occurrence"],
    )


def _note(data: events.Note, values: Sequence[Value]) -> Note | CalleeCall:
    kind, terms, value = data["kind"], tuple(data["terms"]), None if data["value"] is None else values[data["value"]]
    if kind != "call":
        return Note(kind, data["line"], terms, value or "")
    definition = _location(data["definition"])
    assert definition
    return CalleeCall(terms[0], terms[1:], value, definition, data["line"])


def decode_tree(data: events.CallTree) -> CallTree:
    code = [Code(Path(path), name, line) for path, name, line, _, _ in data["functions"]]
    ran: dict[Code, Ran] = {}
    for one, (*_, lines, starts) in zip(code, data["functions"], strict=True):
        before = ran.get(one, Ran(frozenset(), 0))
        ran[one] = Ran(before.lines.union(lines), before.starts + starts)
    calls = tuple(
        TreeCall(
            number,
            code[call["function"]],
            code[call["function"]].name,
            call["occurrence"],
            call["parent"],
            call["calling_line"],
            call["apart"],
            call["arguments"],
            call["changed"],
            call["returned"],
            call["raised"],
            tuple(call["lines"]),
        )
        for number, call in enumerate(data["calls"])
    )
    return CallTree(calls, ran, data["total"])


def decode_crash_frames(log: str, root: Path) -> tuple[Frame, ...]:
    """The project's frames in faulthandler's log, outermost first. It writes non-ASCII paths with escapes."""
    frames = []
    for name, line, function in reversed(_CRASH_FRAME.findall(log)):
        unescaped = _ESCAPE.sub(lambda code: chr(int(code[0][2:], 16)), name)
        path = Path(name if Path(name).exists() else unescaped)
        if path.is_relative_to(root) and "site-packages" not in path.parts:
            frames.append(Frame(path, int(line), function))
    return tuple(frames)
