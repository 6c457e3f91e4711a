"""A trace statement by statement, each with what it read, decided, called and changed."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from assertdebug.present.wording import shortened
from assertdebug.source.statements import Statement
from assertdebug.values.text import Location
from assertdebug.values.trace import CalleeCall, Note, Step, Trace, parts_of

_SHORT_VALUE = 40
_MOST_CHANGES = 4
_LONGEST_OPERAND = 36

Outline = Callable[[Step], Sequence[Statement]]
"""Gives the statements of the function that a step is in."""


class Effect(NamedTuple):
    """A read or a set has the code for its `label`. For the others, the label is all that is said before the value."""

    kind: Literal["read", "set", "test", "call", "returned", "raised", "remark"]
    label: str
    value: str = ""
    definition: Location | None = None
    was: str = ""

    @property
    def sign(self) -> str:
        return " = " if self.kind in ("read", "set") else " → " if self.kind in ("test", "call") else " "

    @property
    def text(self) -> str:
        return f"{self.label}{self.sign}{self.value}".rstrip() + (f" (was {self.was})" if self.was else "")


@dataclass(eq=False)
class _Block:
    """`next_line` is where its call went on, or 0."""

    step: Step
    statements: Sequence[Statement]
    next_line: int = 0

    @cached_property
    def effects(self) -> dict[Statement, list[Effect]]:
        step, last = self.step, self.statements[-1]
        placed: dict[Statement, list[Effect]] = {statement: [] for statement in self.statements}
        known, stored = dict(step.before), set()
        for note in step.notes:
            own = next((placed[one] for one in placed if one.line <= note.line <= one.end_line), [])
            effect = _of_a_note(note)
            is_said = effect.kind == "read" and effect in own
            is_said |= effect.kind == "test" and bool(own) and _repeats(effect, own[-1])
            own += [] if is_said else [effect]
            if effect.kind == "set":
                known[effect.label] = effect.value
                stored.add(effect.value if not effect.label.isidentifier() else None)
        has_ended = last.is_a_for and step.raised is None and not last.goes_into_its_body(self.next_line)
        for name, value in step.values.items():
            binders = [one for one in placed if name in one.bound and not (one is last and (step.raised or has_ended))]
            if binders and not any(effect.label == name and effect.kind == "set" for effect in placed[binders[-1]]):
                placed[binders[-1]] += _rebinding(name, known.get(name), value)
                continue
            changer = next((one for one in reversed(placed) if name in one.loaded), last)
            changes = _changes(name, known.get(name), value)
            placed[changer] += (one for one in changes if one.label == name or one.value not in stored)
        if has_ended and self.next_line:
            placed[last].append(Effect("remark", "the loop ends"))
        if step.raised is not None:
            placed[last].append(Effect("raised", "raised", step.raised))
        elif step.returned is not None:
            placed[last].append(Effect("returned", "returned", step.returned))
        return placed


@dataclass(frozen=True, eq=False)
class Row:
    """One run of one statement. `position` is that of its step in the trace."""

    position: int
    statement: Statement
    _block: _Block

    @property
    def step(self) -> Step:
        return self._block.step

    @property
    def effects(self) -> list[Effect]:
        return self._block.effects[self.statement]

    @property
    def tests(self) -> list[Note]:
        first, last = self.statement.line, self.statement.end_line
        notes = (note for note in self.step.notes if isinstance(note, Note) and note.kind == "test")
        return [note for note in notes if first <= note.line <= last]

    @property
    def variables(self) -> dict[str, str]:
        """As they were when it began, as far as is known."""
        earlier = (effects for one, effects in self._block.effects.items() if one.line < self.statement.line)
        return {**self.step.before, **{one.label: one.value for own in earlier for one in own if one.kind == "set"}}


def rows_of(trace: Trace, outline: Outline) -> list[Row]:
    rows: list[Row] = []
    latest: dict[int, _Block] = {}
    inside: dict[tuple[object, ...], list[Statement]] = {}
    for position, step in enumerate(trace.steps):
        call = trace.calls[step.call]
        key = call.path, call.function, step.line, step.end_line
        if key not in inside:
            inside[key] = [one for one in outline(step) if step.line <= one.line <= step.end_line]
        if step.call in latest:
            latest[step.call].next_line = step.line
        block = latest[step.call] = _Block(step, inside[key])
        rows += (Row(position, statement, block) for statement in block.statements)
    return rows


def _of_a_note(note: Note | CalleeCall) -> Effect:
    if isinstance(note, CalleeCall):
        return Effect("call", note.text, note.result or "did not return", note.definition)
    if note.kind == "test":
        width = _LONGEST_OPERAND * (1 if len(note.terms) > 2 else 2)
        return Effect("test", " ".join(shortened(term, width) for term in note.terms), note.value)
    return Effect(note.kind, note.terms[0], note.value)


def _repeats(test: Effect, before: Effect) -> bool:
    return before.kind == "call" and before.value == test.value and test.label.endswith(")")


def _rebinding(name: str, before: str | None, after: str) -> list[Effect]:
    """A data frame is mostly replaced by one much like it."""
    is_a_frame = before is not None and before.startswith("DataFrame(")
    return (list(_changes(name, before, after)) if is_a_frame else []) or [Effect("set", name, after)]


def _changes(label: str, before: str | None, after: str) -> Iterator[Effect]:
    """The parts that changed, where they say more than the whole would."""
    if before is after:
        return
    old, new = parts_of(before or ""), parts_of(after)
    is_a_frame, is_an_object = after.startswith("DataFrame("), any(part.startswith(".") for part in new)
    is_comparable = before is not None and _kind_of(before) == _kind_of(after) and bool(old or before.startswith("<"))
    if is_comparable and (is_a_frame or (old.keys() <= new.keys() and (is_an_object or len(after) > _SHORT_VALUE))):
        parts = (part for part in new if part != "…")
        inner = [effect for part in parts for effect in _changes(label + part, old.get(part), new[part])]
        if inner and (is_a_frame or len(inner) <= _MOST_CHANGES):
            yield from inner[:_MOST_CHANGES]
            return
    if before != after:
        yield Effect("set", label, after, was=(before or "") * label.endswith(".shape"))


def _kind_of(text: str) -> str:
    """The name of its class, or else its bracket."""
    return re.split(r"[(>]", text.lstrip("<"))[0] if text.lstrip("<")[:1].isidentifier() else text[:1]
