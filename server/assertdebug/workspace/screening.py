"""Screens and watches versions of a function in a warm worker. Checks go by the probe's keys for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from assertdebug.source.variants import describe_outer, swappable_text
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Oddities, Place, Sample, Shape, Visits
from assertdebug.workspace.worker import Worker
from assertdebug_probe.protocol import screen_operations as operations

_PATIENCE = 2.0
_PATIENCE_AT_FIRST = 0.7
_PATIENCE_TO_WATCH = 20.0
_ENDLESS_LIMIT = 0.05

Screened = tuple[int, ...] | Literal["slow", "promising", "nearer", "invalid"]
"""The checks that still fail under a version that does better than before, or why it could not be judged."""


@dataclass(frozen=True)
class Version:
    """A module-level function or method as it is `loaded`, and as it stands after the edits made so far."""

    loaded: Target
    current: Target
    failing: tuple[int, ...] = ()


@dataclass(frozen=True)
class Reach:
    """How many failing and passing checks ran something."""

    failing: int
    passing: int


@dataclass(frozen=True)
class Observation:
    facts: Facts
    total: Reach
    lines: Mapping[int, Reach]
    raised: tuple[str, ...]


@dataclass(frozen=True)
class Callee:
    """A function of the project that ran under the target, `depth` calls down."""

    path: Path
    line: int
    depth: int
    reach: Reach


@dataclass(frozen=True)
class Calibration:
    """The checks that fail on the unchanged code, and how many there are in all.

    `strays` says of each failing case that the worker could not repeat what it does there. Those in `reworded`
    only say something else, and judge edits until they are left out.
    """

    failing: tuple[int, ...]
    checks: int
    strays: Mapping[Case, str]
    reworded: tuple[Case, ...]


async def calibrate(worker: Worker, target: Target, results: Mapping[Case, CaseResult]) -> Calibration:
    """Call it first."""
    before = [results[case] for case in worker.cases]
    limits = [_ENDLESS_LIMIT if result.is_stopped else 0.1 + 3 * result.seconds for result in before]
    endings = [_ending(number, one.failure, one.reached) for number, one in enumerate(before) if one.failure]
    request = operations.calibrate(
        function=describe_outer(target), text=swappable_text(target), limits=limits, endings=endings
    )
    reply = await worker.request(request, 10 + 5 * sum(limits))
    strays = {worker.cases[stray["case"]]: stray["reason"] for stray in reply["strays"]}
    reworded = tuple(worker.cases[stray["case"]] for stray in reply["strays"] if stray["in_words_only"])
    return Calibration(tuple(reply["failing"]), reply["checks"], strays, reworded)


def _ending(number: int, failure: Failure, reached: bool) -> operations.Ending:
    return {
        "case": number,
        "kind": failure.kind,
        "exception": failure.exception,
        "frames": [(str(frame.path), frame.line, frame.function) for frame in failure.frames],
        "wording": wording_of(failure),
        "reached": reached,
    }


def wording_of(failure: Failure) -> str:
    return operations.wording_of(failure.message, failure.actual, failure.expected)


async def leave_out(worker: Worker, cases: Sequence[Case]) -> tuple[int, ...]:
    """The failing checks of the other cases."""
    return tuple(await worker.request(operations.leave_out(cases=list(map(worker.cases.index, cases))), _PATIENCE))


async def screen(
    worker: Worker, version: Version, texts: Sequence[str], patience: float, slowest: float
) -> tuple[int, dict[int, Screened], float]:
    """How many of `texts` were screened, those not plainly rejected by position, and the processor time taken."""
    function = describe_outer(version.loaded)
    request = operations.screen(function=function, texts=texts, failing=version.failing, patience=patience)
    reply = await worker.request(request, (_PATIENCE if patience > 1 else _PATIENCE_AT_FIRST) + slowest)
    notable: dict[int, Screened] = {
        at: result if isinstance(result, str) else tuple(result) for at, result in reply["notable"]
    }
    return reply["done"], notable, reply["seconds"]


async def is_unspoilt(worker: Worker, version: Version) -> bool:
    return await worker.request(operations.is_unspoilt(version=_encode(version)), _PATIENCE_TO_WATCH)


async def observe(worker: Worker, version: Version) -> Observation:
    reply = await worker.request(operations.observe(version=_encode(version)), _PATIENCE_TO_WATCH)
    expressions: dict[Place, Shape] = {}
    parameters: dict[Place, tuple[str, ...]] = {}
    reached: set[Place] = set()
    oddities: dict[Place, Oddities] = {}
    lines: dict[int, Reach] = {}
    for seen in reply["sites"]:
        is_statement, line, column, end_line, end_column = seen["site"]
        place, reach = (line, column, end_line, end_column), Reach(**seen["reach"])
        if not is_statement:
            expressions[place] = _shape(seen["shape"])
            parameters[place] = tuple(seen["parameters"])
            oddities[place] = Oddities(tuple(seen["oddities"][0]), tuple(seen["oddities"][1]))
        if reach.failing:
            reached.add(place)
            if line not in lines or (reach.failing, -reach.passing) > (lines[line].failing, -lines[line].passing):
                lines[line] = reach
    variables = {name: _shape(shape) for name, shape in reply["variables"].items()}
    members = {
        kind: {name: Shape(frozenset(kinds)) for name, kinds in own.items()} for kind, own in reply["members"].items()
    }
    facts = Facts(expressions, variables, members, parameters, frozenset(reached) or None, oddities)
    return Observation(facts, Reach(**reply["total"]), lines, tuple(reply["raised"]))


def _shape(data: operations.Shape) -> Shape:
    return Shape(frozenset(data["kinds"]), frozenset(data["items"]))


async def callees(worker: Worker, version: Version) -> list[Callee]:
    found = await worker.request(operations.callees(version=_encode(version)), _PATIENCE_TO_WATCH)
    return [Callee(Path(one["path"]), one["line"], one["depth"], Reach(**one["reach"])) for one in found]


async def sample(
    worker: Worker, version: Version, wanted: Sequence[tuple[Place, bool, bool, list[str]]]
) -> list[Visits]:
    """Each place comes with whether it is a statement, whether values matter or only truth, and expressions."""
    asked = [
        operations.WantedSamples(site=(is_statement, *place), values=values, expressions=texts)
        for place, is_statement, values, texts in wanted
    ]
    replies = await worker.request(operations.sample(version=_encode(version), wanted=asked), _PATIENCE_TO_WATCH)
    return [_visits(reply, one["expressions"]) for one, reply in zip(asked, replies, strict=True)]


def _visits(data: operations.Visits, expressions: Sequence[str]) -> Visits:
    samples = {text: Sample(**one) for text, one in zip(expressions, data["samples"], strict=True)}
    return Visits(data["every"], tuple(data["failing"]), data["passing"], Sample(**data["own"]), samples)


def _encode(version: Version) -> operations.Version:
    function = describe_outer(version.loaded)
    return {"function": function, "text": swappable_text(version.current), "failing": version.failing}
