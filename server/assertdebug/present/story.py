"""The short trace: the few rows of a run that explain its end."""

import ast
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from assertdebug.present.rows import Effect, Row, rows_of
from assertdebug.present.wording import call_text, counted, opinion_text, shortened
from assertdebug.source.statements import leading_to_the_last, statements_in
from assertdebug.source.syntax import FunctionNode
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.report import Finding, Opinion, Report, Suspect
from assertdebug.values.review import Changed
from assertdebug.values.text import SourceText
from assertdebug.values.trace import Aside, Trace

MAX_ROWS = 14
FOLD = "… "
"""Stands before the number of a row that follows folded ones."""
_MOST_LINES = 6
_MOST_SUSPECTS = 3
_MOST_SLICED = 400
_MOST_CONTEXT = 3
_SHORT_ARGUMENT = 40
_ORDERINGS = ("<", "<=", ">", ">=")

_Pass = tuple[int, int]
"""A call, and the row at which a pass of a loop began, or -1."""


@dataclass(frozen=True)
class Told:
    """`heading` names the call, where the row before was in another. `skipped` counts the rows folded before it."""

    row: Row
    values: tuple[str, ...]
    heading: str
    skipped: int
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class Story:
    """`total` counts the rows that were recorded."""

    told: tuple[Told, ...] = ()
    total: int = 0


def traced_in(finding: Finding, report: Report) -> Target | None:
    return (finding.traced or report.target) if finding.trace and finding.trace.steps else None


def story_in(finding: Finding, report: Report) -> Story:
    function = traced_in(finding, report)
    return story_of_finding(finding, function_node(function), report.suspects) if function else Story()


def story_of_finding(
    finding: Finding, function: FunctionNode, suspects: Sequence[Suspect], most: int = MAX_ROWS
) -> Story:
    assert finding.trace
    path = finding.trace.calls[0].path
    here = [
        one.line for one in suspects if one.path == path and function.lineno <= one.line <= (function.end_lineno or 0)
    ]
    lines = [*here[:_MOST_SUSPECTS], *([finding.span.start.line] if finding.path == path else [])]
    return story_of(finding.trace, function, lines, finding.asides, finding.opinions, most)


def story_of(
    trace: Trace,
    function: FunctionNode,
    suspected: Sequence[int] = (),
    asides: Sequence[Aside] = (),
    opinions: Sequence[Opinion] = (),
    most: int = MAX_ROWS,
) -> Story:
    """Of the calls of one function. `suspected` are lines, the likeliest first."""
    path = trace.calls[0].path if trace.calls else None
    rows = rows_of(trace, lambda step: statements_in(function) if trace.calls[step.call].path == path else ())
    if not rows:
        return Story()
    remarks = defaultdict[int, list[str]](list)
    for index, line, text in (
        *((one.step, one.line, one.text) for one in asides),
        *((one.step, one.end_line, opinion_text(one)) for one in opinions if not one.simulated),
    ):
        own = (at for at, row in enumerate(rows) if row.step.index == index and row.statement.line <= line)
        remarks[max(own, default=-1)].append(text)
    remarks.pop(-1, None)
    noted = [at for at, texts in remarks.items() if not all("looks right" in text[:40] for text in texts)]
    chosen = _Chooser(rows, trace, most).choose(noted, suspected)
    return Story(tuple(_tell(trace, rows, sorted(chosen), remarks)), len(rows))


def both_stories(changed: Changed) -> Iterator[tuple[str, Target, Story]]:
    """Of a call that differs. Each dwells on the lines that the other version lacks."""
    difference, versions = changed.compared.difference, (changed.compared.function, changed.function)
    traces = (difference and difference.traces) or ()
    for title, version, other, trace in zip(("Before", "Now"), versions, versions[::-1], traces, strict=False):
        kept = {line.strip() for line in other.text.split("\n")}
        own = [at for at in range(version.line, version.last_line + 1) if version.source.line(at).strip() not in kept]
        if (story := story_of(trace, function_node(version), own)).told:
            yield title, version, story


def folding_text(story: Story) -> str:
    folded = story.total - len(story.told)
    return f"{FOLD}marks where {counted(folded, 'more step')} {'is' if folded == 1 else 'are'} folded." * bool(folded)


def code_lines(source: SourceText, row: Row) -> list[str]:
    """Indented by two spaces a level, so that deep code leaves room for its values."""
    statement, margin = row.statement, len(source.indent(row.statement.line))
    lines = (source.line(number).rstrip() for number in range(statement.line, statement.end_line + 1))
    code = [line[:margin].lstrip() + line[margin:] for line in lines if line]
    if len(code) > _MOST_LINES:  # Its line breaks would push the rest out of view.
        code = textwrap.wrap(" ".join(map(str.strip, code)), 70, subsequent_indent="    ", max_lines=_MOST_LINES)
    return [" " * min(2 * statement.depth, 8) + line for line in code]


class _Chooser:
    """Every line that ran gets a row before any gets a second, and rows keep to as few passes as they can."""

    def __init__(self, rows: Sequence[Row], trace: Trace, most: int) -> None:
        self._rows, self._trace, self._most = rows, trace, most
        self._chosen: list[int] = []
        self._runs: defaultdict[int, list[int]] = defaultdict(list)
        self._passes: list[_Pass] = []
        headers: dict[tuple[int, int], int] = {}
        for at, row in enumerate(rows):
            call, statement = row.step.call, row.statement
            self._runs[statement.line].append(at)
            if statement.loop == statement.line:
                headers[call, statement.line] = at
            self._passes.append((call, headers.get((call, statement.loop), -1)))

    def choose(self, noted: Sequence[int], suspected: Sequence[int]) -> list[int]:
        rows = self._rows
        self._add([len(rows) - 1, *self._where_it_raised, *noted])
        starts = {
            line: one.line for one in {row.statement for row in rows} for line in range(one.line, one.end_line + 1)
        }
        suspects = [starts[line] for line in suspected if line in starts]
        self._cover(suspects[:1])
        self._add(self._passes[at][1] for at in list(self._chosen))
        self._cover(suspects)
        self._add(self._decider_of(at) for at in list(self._chosen))
        lines = dict.fromkeys([*suspects, *self._sliced, *(row.statement.line for row in reversed(rows))])
        self._cover(lines)
        self._add(self._passes[at][1] for at in list(self._chosen))
        self._complete_the_passes()
        for at in self._other_outcomes(lines):
            self._add([self._passes[at][1], at], together=True)
            self._complete_the_passes()
        self._add(
            [*range(min(len(rows), self._most // 3)), *range(len(rows) - 1, max(-1, len(rows) - 1 - self._most), -1)]
        )
        return self._chosen

    def _add(self, wanted: Iterable[int], together: bool = False) -> None:
        new = [at for at in dict.fromkeys(wanted) if at >= 0 and at not in self._chosen]
        for some in [new] if together else ([at] for at in new):
            if _height(self._rows, self._trace, sorted([*self._chosen, *some])) <= self._most:
                self._chosen += some

    def _cover(self, lines: Iterable[int]) -> None:
        """The pass of a line that seldom ran has most of the others too."""
        shown = {self._rows[at].statement.line for at in self._chosen}
        missing = [line for line in lines if line not in shown][: max(0, self._most - len(self._chosen))]
        for line in sorted(
            missing, key=lambda line: (self._rows[self._runs[line][0]].statement.loop == line, len(self._runs[line]))
        ):
            if not any(self._rows[at].statement.line == line for at in self._chosen):
                passes, ways = {self._passes[at] for at in self._chosen}, self._ways(line)
                calls = {call for call, _ in passes}
                is_in = {at: (self._passes[at] in passes, self._passes[at][0] in calls) for at in self._runs[line]}
                best = max(is_in, key=lambda at: (is_in[at], self._is_telling(at), -ways[self._way(at)], at))
                self._add([best])

    def _decider_of(self, at: int) -> int:
        """The row of the test that let a row run, or -1."""
        row = self._rows[at]
        for before in range(at - 1, max(-1, at - _MOST_SLICED), -1):
            other = self._rows[before]
            if other.step.call == row.step.call and other.statement.depth < row.statement.depth:
                return before if other.tests else -1
        return -1

    def _complete_the_passes(self) -> None:
        for wanted in dict.fromkeys(self._passes[at] for at in list(self._chosen)):
            self._add(self._members[wanted][: self._most])

    def _other_outcomes(self, lines: Iterable[int]) -> Iterator[int]:
        for line in lines:
            for at in sorted(self._runs[line], key=lambda at: not self._is_at_a_boundary(at)):
                seen = [one for one in self._chosen if self._rows[one].statement.line == line]
                if len(self._chosen) >= self._most or len(seen) > 2:
                    break
                is_new_at_a_boundary = self._is_at_a_boundary(at) and not any(map(self._is_at_a_boundary, seen))
                if is_new_at_a_boundary or self._way(at) not in map(self._way, seen):
                    yield at

    @cached_property
    def _members(self) -> dict[_Pass, list[int]]:
        members = defaultdict[_Pass, list[int]](list)
        for at, own in enumerate(self._passes):
            members[own].append(at)
        return members

    def _way(self, at: int) -> tuple[str, ...]:
        return tuple(note.value for note in self._rows[at].tests)

    def _ways(self, line: int) -> Counter[tuple[str, ...]]:
        return Counter(map(self._way, self._runs[line]))

    def _is_at_a_boundary(self, at: int) -> bool:
        terms = (note.terms for note in self._rows[at].tests)
        return any(
            one[n] in _ORDERINGS and one[n - 1] == one[n + 1] for one in terms for n in range(1, len(one) - 1, 2)
        )

    def _is_telling(self, at: int) -> tuple[bool, bool]:
        """A loop's last test of its header has no pass."""
        is_idle = self._rows[at].statement.is_a_for and len(self._members[self._passes[at]]) == 1
        return not is_idle, self._is_at_a_boundary(at)

    @property
    def _where_it_raised(self) -> list[int]:
        """Under recursion, that is not the last row."""
        raised = self._trace.calls[self._rows[-1].step.call].raised
        ends = {row.step.call: at for at, row in enumerate(self._rows) if raised and row.step.raised == raised}
        return [ends[max(ends)]] if ends else []

    @property
    def _sliced(self) -> list[int]:
        """The lines that made the result or changed an argument, nearest first; then those that chose the way."""
        last = self._rows[-1].step
        own = [row for row in self._rows if row.step.call == last.call][-_MOST_SLICED:]
        arguments = self._trace.calls[last.call].arguments
        changed = frozenset(name for name, value in arguments.items() if last.values.get(name) is not value)
        ran: list[ast.stmt] = [row.statement.nodes[0] for row in own]
        found = sorted(leading_to_the_last(ran, changed), key=lambda one: not one[1])
        return [own[at].statement.line for at, _ in found]


def _headings(rows: Sequence[Row], trace: Trace, chosen: Sequence[int]) -> list[bool]:
    calls = [rows[at].step.call for at in chosen]
    before = [calls[0] if len(trace.calls) == 1 or (set(calls) == {0}) else -1, *calls]
    return [one != other for one, other in zip(before, calls, strict=False)]


def _height(rows: Sequence[Row], trace: Trace, chosen: Sequence[int]) -> int:
    return len(chosen) + sum(_headings(rows, trace, chosen)) if chosen else 0


def _tell(trace: Trace, rows: Sequence[Row], chosen: Sequence[int], remarks: dict[int, list[str]]) -> Iterator[Told]:
    """A variable that a row reads is shown with it, unless its value is in view already."""
    in_view: dict[str, str] = {}
    for before, at, is_headed in zip([-1, *chosen], chosen, _headings(rows, trace, chosen), strict=False):
        row, call = rows[at], trace.calls[rows[at].step.call]
        if is_headed or before < 0:
            in_view = {name: value for name, value in call.arguments.items() if len(value) <= _SHORT_ARGUMENT}
        unseen, made = dict(_unseen(row, in_view)), {one.label: one.value for one in row.effects if one.kind == "set"}
        in_view |= unseen | made
        values = (
            *(f"{name} = {value}" for name, value in unseen.items() if name not in made),
            *(_with_its_past(one, unseen).text for one in row.effects),
        )
        unrecorded = (
            row.step.index - row.position - (rows[before].step.index - rows[before].position if before >= 0 else 0)
        )
        heading = f"in {call_text(call)}" * is_headed
        yield Told(row, values, heading, at - before - 1 + unrecorded, tuple(remarks.get(at, ())))


def _with_its_past(effect: Effect, unseen: dict[str, str]) -> Effect:
    was = unseen.get(effect.label, effect.value) if effect.kind == "set" else effect.value
    return effect if was == effect.value else effect._replace(was=shortened(was, _SHORT_ARGUMENT))


def _unseen(row: Row, in_view: dict[str, str]) -> list[tuple[str, str]]:
    labels = [one.label for one in row.effects if one.kind in ("read", "set")]
    owners = {re.split(r"[.[]", label)[0] for label in labels if label not in row.statement.bound}
    operands = {term for note in row.tests for term in note.terms}
    operands.update(one.rpartition("=")[2] for callee in row.step.callees for one in callee.arguments)
    values = ((name, row.variables.get(name)) for name in row.statement.loaded if name not in {*owners, "self", "cls"})
    unseen = [(name, value) for name, value in values if value and value != in_view.get(name) and value not in operands]
    return [(name, value) for name, value in unseen if not value.startswith("<")][:_MOST_CONTEXT]
