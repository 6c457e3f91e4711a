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
_FRAME = "DataFrame("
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
        if self.kind == "test" and self.label == self.value:
            return self.value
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
        placed = {statement: self._noted(statement) for statement in self.statements}
        has_ended = last.is_a_for and step.raised is None and not last.goes_into_its_body(self.next_line)
        finished = self.statements[: -1 if step.raised or has_ended else None]
        known = self.variables_before(None)
        stored = {note.value for note in self._notes_of_sets if not note.terms[0].isidentifier()}
        for name, value in step.values.items():
            binder = next((one for one in reversed(finished) if name in one.bound), None)
            if binder and not any(note.terms == (name,) and note.line == binder.line for note in self._notes_of_sets):
                placed[binder] += _rebinding(name, known.get(name), value)
            else:
                changer = next((one for one in reversed(self.statements) if name in one.loaded), last)
                changes = _changes(name, known.get(name), value)
                placed[changer] += (one for one in changes if one.label == name or one.value not in stored)
        if has_ended and self.next_line:
            placed[last].append(Effect("remark", "the loop ends"))
        if step.raised is not None:
            placed[last].append(Effect("raised", "raised", step.raised))
        elif step.returned is not None:
            placed[last].append(Effect("returned", "returned", step.returned))
        return {statement: _without_echoes(effects) for statement, effects in placed.items()}

    @cached_property
    def _notes_of_sets(self) -> list[Note]:
        return [note for note in self.step.notes if isinstance(note, Note) and note.kind == "set"]

    def variables_before(self, statement: Statement | None) -> dict[str, str]:
        """As far as is known. With no statement, all that the block has noted counts."""
        earlier = (note for note in self._notes_of_sets if statement is None or note.line < statement.line)
        return {**self.step.before, **{note.terms[0]: note.value for note in earlier}}

    def _noted(self, statement: Statement) -> list[Effect]:
        effects: list[Effect] = []
        for note in (one for one in self.step.notes if statement.line <= one.line <= statement.end_line):
            effect = _of_a_note(note)
            if effect.kind == "set":
                effects += _rebinding(effect.label, self.variables_before(statement).get(effect.label), effect.value)
            elif effect.value.startswith("<") and effect.kind in ("read", "test"):
                continue  # A manager, a session, or a comparison that only builds a query.
            elif not (effect in effects if effect.kind == "read" else effects and _repeats(effect, effects[-1])):
                effects.append(effect)
        return effects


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
        return self._block.variables_before(self.statement)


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
    return (before.kind, test.kind) == ("call", "test") and before.value == test.value and test.label.endswith(")")


def _without_echoes(effects: list[Effect]) -> list[Effect]:
    """A long value that is read only to be stored or returned is shown once. A data frame shows what changed."""
    made = {one.value for one in effects if one.kind in ("set", "returned") and len(one.value) > _SHORT_VALUE}
    has_a_frame = any(one.label.endswith(".shape") and one.was for one in effects)
    return [
        one
        for one in effects
        if one.kind != "read" or not (one.value in made or (has_a_frame and one.value.startswith(_FRAME)))
    ]


def _rebinding(name: str, before: str | None, after: str) -> list[Effect]:
    """A data frame is mostly replaced by one much like it."""
    is_a_frame = before is not None and before.startswith(_FRAME)
    return (list(_changes(name, before, after)) if is_a_frame else []) or [Effect("set", name, after)]


def _changes(label: str, before: str | None, after: str) -> Iterator[Effect]:
    """The parts that changed, where they say more than the whole would."""
    if before is after:
        return
    old, new = parts_of(before or ""), parts_of(after)
    is_a_frame, is_an_object = after.startswith(_FRAME), any(part.startswith(".") for part in new)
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
