"""The tree of the project's calls in one case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

TOP_LEVEL = "<module>"


class Code(NamedTuple):
    """A function, a lambda, a comprehension, or the top level of a file. `line` is its first, decorators included."""

    path: Path
    name: str
    line: int


class Ran(NamedTuple):
    lines: frozenset[int]
    starts: int


@dataclass(frozen=True)
class TreeCall:
    """`number` is its place in the tree, and `occurrence` among the calls of its function, where that is known.

    `calling_line` is in its parent. `apart` says where it ran, if not beside its parent. `changed` has the arguments
    that looked different afterwards. `lines` are in the order in which they last ran.
    """

    number: int
    code: Code
    function: str
    occurrence: int | None
    parent: int | None
    calling_line: int
    apart: Literal["thread", "process"] | None
    arguments: Mapping[str, str]
    changed: Mapping[str, str]
    returned: str | None
    raised: str | None
    lines: tuple[int, ...]


@dataclass(frozen=True)
class CallTree:
    """`calls` are in the order in which they began. `ran` and `total` also cover those that were not kept."""

    calls: tuple[TreeCall, ...]
    ran: Mapping[Code, Ran]
    total: int

    @cached_property
    def children(self) -> Mapping[int | None, list[TreeCall]]:
        children: dict[int | None, list[TreeCall]] = {}
        for call in self.calls:
            children.setdefault(call.parent, []).append(call)
        return children

    def upwards(self, call: TreeCall) -> Iterator[TreeCall]:
        """The call, its parent, and so on."""
        yield call
        while call.parent is not None:
            yield (call := self.calls[call.parent])

    def path_to(self, call: TreeCall) -> list[TreeCall]:
        return list(self.upwards(call))[::-1]
