"""A recorded run. Every value is bounded text, taken at that moment, and may have parts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from assertdebug.values.text import Location


class Value(str):
    """Each part has for its label what would follow the value's name, such as `.total` or `[0]`."""

    parts: Mapping[str, "Value"] | None = None
    """None if it has parts that were not recorded."""


def parts_of(value: str) -> Mapping[str, Value]:
    return (value.parts if isinstance(value, Value) else None) or {}


def along(variables: Mapping[str, str], path: Sequence[str]) -> list[str]:
    """The variable that the path starts with, its part, and so on, for as far as they are recorded."""
    found: list[str] = []
    for label in path:
        from_the_end = re.fullmatch(r"\[(-\d+)\]", label)
        if from_the_end and label not in variables and len(variables) >= -int(from_the_end[1]):
            label = list(variables)[int(from_the_end[1])]
        if label not in variables:
            break
        found.append(variables[label])
        variables = parts_of(found[-1])
    return found


@dataclass(frozen=True)
class Frame:
    """`values` is filled only for a stack that debugpy held."""

    path: Path
    line: int
    function: str
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class CalleeCall:
    """A call from a block to another of the project's functions. `result` is None if it did not return."""

    name: str
    arguments: tuple[str, ...]
    result: str | None
    definition: Location
    line: int

    @property
    def text(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"


@dataclass(frozen=True)
class Note:
    """Something that a line read or set, with its code as the one term; or a test, with its operands and operators."""

    kind: Literal["read", "set", "test"]
    line: int
    terms: tuple[str, ...]
    value: str


@dataclass(frozen=True)
class Step:
    """One execution of a block. `index` is its place in the whole run, and `call` indexes `Trace.calls`."""

    index: int
    call: int
    line: int
    end_line: int
    before: Mapping[str, str]
    values: Mapping[str, str]
    returned: str | None = None
    raised: str | None = None
    notes: tuple[Note | CalleeCall, ...] = ()
    """In the order in which they happened."""

    @property
    def callees(self) -> list[CalleeCall]:
        return [note for note in self.notes if isinstance(note, CalleeCall)]

    @property
    def changed(self) -> dict[str, str]:
        return {name: value for name, value in self.values.items() if self.before.get(name) != value}


@dataclass(frozen=True)
class Call:
    """One activation of a traced function. `parent` is the traced call that it ran under; `caller`, the test's line."""

    function: str
    path: Path
    arguments: Mapping[str, str]
    returned: str | None = None
    raised: str | None = None
    parent: int | None = None
    caller: Location | None = None
    occurrence: int | None = None
    """Its place among the case's calls of that function, where that is known."""

    @property
    def text(self) -> str:
        return f"{self.function}({', '.join(f'{name}={value}' for name, value in self.arguments.items())})"


@dataclass(frozen=True)
class Answer:
    """What an expression gave at the step numbered `index`, in that call of its function; or what it raised."""

    index: int
    occurrence: int | None
    value: str
    is_an_error: bool


@dataclass(frozen=True)
class Hop:
    """A line on the way back to where a value was made, and what it did with the value."""

    place: Location
    function: str
    code: str
    text: str


@dataclass(frozen=True)
class Aside:
    """Where another run first parts from this one: at a line of the step with that index."""

    kind: Literal["mended", "passing"]
    step: int
    line: int
    text: str


@dataclass(frozen=True)
class Trace:
    """`steps` is whole unless `total` is greater; `replayed` says that the last steps come from a second execution."""

    steps: tuple[Step, ...]
    calls: tuple[Call, ...]
    total: int
    replayed: bool = False
    answers: tuple[Answer, ...] = ()

    @property
    def omitted(self) -> int:
        return self.total - len(self.steps)

    @property
    def has_its_end(self) -> bool:
        return not self.omitted or (bool(self.steps) and self.steps[-1].index >= self.total - 1)

    @property
    def last_outermost(self) -> int:
        """The call that a finding names."""
        return max((number for number, call in enumerate(self.calls) if call.parent is None), default=0)

    def outermost_above(self, call: int) -> int:
        while (parent := self.calls[call].parent) is not None:
            call = parent
        return call
