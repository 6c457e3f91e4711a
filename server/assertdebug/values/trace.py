"""A recorded run. Every value is bounded text, taken at that moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from assertdebug.values.text import Location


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
    callees: tuple[CalleeCall, ...] = ()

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

    @property
    def text(self) -> str:
        return f"{self.function}({', '.join(f'{name}={value}' for name, value in self.arguments.items())})"


@dataclass(frozen=True)
class Trace:
    """`steps` is whole unless `total` is greater; `replayed` says that the last steps come from a second execution."""

    steps: tuple[Step, ...]
    calls: tuple[Call, ...]
    total: int
    replayed: bool = False

    @property
    def omitted(self) -> int:
        return self.total - len(self.steps)
