"""Screens and watches versions of a function in a warm worker. Checks go by the probe's keys for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from assertdebug.source.variants import describe_outer, swappable_text
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target
from assertdebug.values.facts import Facts, Place, Sample, Shape, Visits
from assertdebug.workspace.process import Json
from assertdebug.workspace.worker import Worker

_PATIENCE = 2.0
_ENDLESS_LIMIT = 0.05

Screened = tuple[int, ...] | Literal["slow", "promising", "nearer", "invalid"]
"""The checks that still fail under a version that does better than before, or why it could not be judged."""


@dataclass(frozen=True)
class Version:
    """A module-level function or method as it is `loaded`, and as it stands after the edits made so far."""

    loaded: Target
    current: Target
    failing: tuple[int, ...] = ()

    def wire(self) -> Json:
        return {"function": describe_outer(self.loaded), "failing": self.failing}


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


async def calibrate(worker: Worker, target: Target, results: Mapping[Case, CaseResult]) -> tuple[tuple[int, ...], int]:
    """The checks that fail on the unchanged code, and how many there are in all. Call it first."""
    before = [results[case] for case in worker.cases]
    limits = [
        _ENDLESS_LIMIT
        if result.failure and result.failure.kind in ("timeout", "memory", "output")
        else 0.1 + 3 * result.seconds
        for result in before
    ]
    kinds = {number: result.failure.kind for number, result in enumerate(before) if result.failure}
    function = Version(target, target).wire()["function"]
    reply = await worker.request(
        "screening.calibrate",
        10 + 5 * sum(limits),
        function=function,
        text=swappable_text(target),
        limits=limits,
        failed=list(kinds),
        wrong_answers=[number for number, kind in kinds.items() if kind == "assertion"],
    )
    return tuple(reply["failing"]), reply["checks"]


async def screen(
    worker: Worker, version: Version, texts: Sequence[str], patience: float, slowest: float
) -> tuple[int, dict[int, Screened], float]:
    """How many of `texts` were screened, those not plainly rejected by position, and the processor time taken."""
    reply = await worker.request(
        "screening.screen", _PATIENCE + slowest, texts=texts, leeway=patience, **version.wire()
    )
    notable = {
        int(at): tuple(result) if isinstance(result, list) else result for at, result in reply["notable"].items()
    }
    return reply["done"], notable, reply["seconds"]


async def is_unspoilt(worker: Worker, version: Version) -> bool:
    return bool(await _ask(worker, "screening.is_unspoilt", version))


async def observe(worker: Worker, version: Version) -> Observation:
    reply = await _ask(worker, "evidence.observe", version)
    expressions: dict[Place, Shape] = {}
    parameters: dict[Place, tuple[str, ...]] = {}
    reached: set[Place] = set()
    lines: dict[int, Reach] = {}
    for (is_statement, *numbers), failing, passing, shape, names in reply["sites"]:
        place = (numbers[0], numbers[1], numbers[2], numbers[3])
        if not is_statement:
            expressions[place] = _shape(shape or ((), ()))
            parameters[place] = tuple(names or ())
        if failing:
            reached.add(place)
            if place[0] not in lines or (failing, -passing) > (lines[place[0]].failing, -lines[place[0]].passing):
                lines[place[0]] = Reach(failing, passing)
    variables = {name: _shape(shape) for name, shape in reply["variables"].items()}
    members = {
        kind: {name: _shape((kinds, ())) for name, kinds in own.items()} for kind, own in reply["members"].items()
    }
    facts = Facts(expressions, variables, members, parameters, frozenset(reached) or None)
    return Observation(facts, Reach(reply["failing"], reply["passing"]), lines, tuple(reply["raised"]))


def _shape(pair: Sequence[Sequence[str]]) -> Shape:
    return Shape(frozenset(pair[0]), frozenset(pair[1]))


async def callees(worker: Worker, version: Version) -> list[Callee]:
    found = await _ask(worker, "callees.callees", version)
    return [Callee(Path(path), line, depth, Reach(failing, passing)) for path, line, depth, failing, passing in found]


async def sample(
    worker: Worker, version: Version, wanted: Sequence[tuple[Place, bool, bool, list[str]]]
) -> list[Visits]:
    """Each place comes with whether it is a statement, whether values matter or only truth, and expressions."""
    asked = [
        {"site": [is_statement, *place], "values": values, "expressions": texts}
        for place, is_statement, values, texts in wanted
    ]
    visits = []
    for (*_, texts), reply in zip(wanted, await _ask(worker, "sampling.sample", version, wanted=asked), strict=True):
        own, *samples = (Sample(*fields) for fields in reply["samples"])
        visits.append(
            Visits(
                reply["every"], tuple(reply["failing"]), reply["passing"], own, dict(zip(texts, samples, strict=True))
            )
        )
    return visits


async def _ask(worker: Worker, operation: str, version: Version, **arguments: Any) -> Any:
    return await worker.request(
        operation, 10 * _PATIENCE, text=swappable_text(version.current), **version.wire(), **arguments
    )
