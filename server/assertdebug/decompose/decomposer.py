"""Applies cuts one at a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.decompose.annotations import UNKNOWN, SeenTypes
from assertdebug.decompose.choosing_cuts import MIN_HELPER_LINES, plan
from assertdebug.decompose.cuts import Uncuttable, cut_at
from assertdebug.decompose.extraction import extract
from assertdebug.decompose.hazards import reads_own_variables
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.tidying import tidying_edits
from assertdebug.present.wording import counted
from assertdebug.source.importing import with_imports
from assertdebug.source.names import bound_in
from assertdebug.source.syntax import parse
from assertdebug.source.targets import find_target
from assertdebug.values.code import Helper, Target
from assertdebug.values.text import SourceText

MAX_LINES = 1000


@dataclass(frozen=True)
class Order:
    """Lines to move, and names for their helper, best first."""

    first_line: int
    last_line: int
    names: tuple[str, ...]
    docstring: str = ""

    def crosses(self, other: "Order") -> bool:
        """Whether they overlap without one being a smaller part of the other."""
        mine, theirs = (set(range(order.first_line, order.last_line + 1)) for order in (self, other))
        return bool(mine & theirs) and not (mine < theirs or theirs < mine)


@dataclass(frozen=True)
class Decomposition:
    """`lines` has the line of each `def` in `source`, by name: the function's own, and its helpers'."""

    original: Target
    source: SourceText
    lines: dict[str, int]
    parts: tuple[Helper, ...] = ()

    @staticmethod
    def untouched(target: Target) -> "Decomposition":
        return Decomposition(target, target.source, {target.name: target.line})

    @property
    def helpers(self) -> list[str]:
        return sorted((name for name in self.lines if name != self.original.name), key=self.lines.__getitem__)

    def function(self, name: str) -> Target:
        return find_target(self.source, self.lines[name])


def decomposed(target: Target, taken: frozenset[str] = frozenset()) -> Decomposition:
    """Helpers get no name that is in `taken` or in the file. Without a useful cut there are no helpers."""
    if obstacle(target):
        return Decomposition.untouched(target)
    return carry_out(target, planned(Outline(target)), taken)


def obstacle(target: Target) -> str | None:
    """Why no cut at all can be made, if that is so."""
    outline = Outline(target)
    if outline.size <= MIN_HELPER_LINES + 1:
        return f"it has only {counted(outline.size, 'line')} of code"
    if outline.size > MAX_LINES:
        return f"it has {outline.size:,} lines of code, over the limit of {MAX_LINES:,}"
    if reader := reads_own_variables(outline):
        return f"it calls `{reader}`, which sees all of its variables"
    return None


def carry_out(target: Target, orders: Sequence[Order], taken: frozenset[str]) -> Decomposition:
    """Skips orders that are unsafe or have no free name. Orders may nest."""
    used = set(taken) | set(re.findall(r"\w+", target.source.text))
    named: list[Helper] = []
    for order in sorted(orders, key=lambda order: (order.first_line, -order.last_line)):
        gists = {_gist(other.name) for other in named}
        if helper := next(
            (choice for choice in order.names if choice not in used and _gist(choice) not in gists), None
        ):
            named.append(Helper(order.first_line, order.last_line, helper, order.docstring))
            used.add(helper)
    return with_helpers(target, named)


def with_helpers(target: Target, helpers: Sequence[Helper], seen: SeenTypes | None = None) -> Decomposition:
    """`helpers` are in the order of the text."""
    state, waiting = Decomposition.untouched(target), list(helpers)
    # From the bottom up, and from the inside out: helpers then stand in the order of their calls.
    while waiting:
        order = waiting.pop()
        outline, helper = Outline(state.function(target.name)), order.name
        try:
            cut = cut_at(outline, order.first_line, order.last_line)
        except Uncuttable:
            continue
        done = extract(outline, cut, helper, order.docstring, None if seen is None else seen.get(helper, {}))
        moved_to = {origin: line for line, origin in enumerate(done.origins, 1) if origin}
        shift = moved_to[outline.target.line] - outline.target.line
        waiting = [_renumbered(other, outline.lines_of(cut.region), done.call_lines, shift) for other in waiting]
        state = replace(
            state,
            source=done.source,
            lines={other: moved_to[line] for other, line in state.lines.items()} | {helper: done.helper_line},
        )
    state = _tidied(replace(state, parts=tuple(one for one in helpers if one.name in state.lines)))
    source = with_any_imported(target.source, state.source)
    added = len(source.lines) - len(state.source.lines)
    return replace(state, source=source, lines={name: line + added for name, line in state.lines.items()})


def _tidied(state: Decomposition) -> Decomposition:
    for name in state.helpers:
        source = state.source.edited(tidying_edits(state.function(name)))
        lost = len(state.source.lines) - len(source.lines)
        lines = {other: line - lost * (line > state.lines[name]) for other, line in state.lines.items()}
        state = replace(state, source=source, lines=lines)
    return state


def with_any_imported(before: SourceText, after: SourceText) -> SourceText:
    mentions = (len(re.findall(rf"\b{UNKNOWN}\b", one.text)) for one in (after, before))
    is_needed = next(mentions) != next(mentions) and UNKNOWN not in bound_in(parse(after))
    return with_imports(after, "typing", [UNKNOWN]) if is_needed else after


def _gist(name: str) -> str:
    """`_build_rows` and `_compute_rows` side by side would tell a reader nothing."""
    return re.sub("^_(build|compute|determine)_", "", name)


def _renumbered(order: Helper, gone: range, call_lines: int, shift: int) -> Helper:
    """An order above or around lines that a call has replaced, in a function that has moved down by `shift`."""
    last = order.last_line
    if last >= gone.start:
        last = max(last, gone[-1]) - len(gone) + call_lines
    return replace(order, first_line=min(order.first_line, gone.start) + shift, last_line=last + shift)


def planned(outline: Outline) -> list[Order]:
    return [
        Order(choice.cut.region.first_line, choice.cut.region.last_line, tuple(name.text for name in choice.names))
        for choice in plan(outline)
    ]
