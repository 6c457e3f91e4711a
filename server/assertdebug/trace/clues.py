"""What speaks for each place of one failing run. Every reason states something that was seen."""

import ast
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from assertdebug.present.wording import counted, listed, shortened
from assertdebug.source.syntax import parse
from assertdebug.trace.failing_runs import FailingRun
from assertdebug.trace.flow import Flow, Link
from assertdebug.trace.places import Atlas, Place, Visit
from assertdebug.trace.recent import Recent
from assertdebug.trace.spectrum import Spectrum
from assertdebug.trace.words import Vocabulary, rarity_among
from assertdebug.values.calls import Code, TreeCall
from assertdebug.values.text import Location

_NEIGHBOURS = 3
_OF_A_TEST_KIT = re.compile(r"(?<![a-z])(?:test|assert|expect)|Test")


@dataclass(frozen=True)
class Clue:
    """`kind` names its weight, and `strength` is from 0 to 1. It may point at a `line`, or at one `call`."""

    place: Place
    kind: str
    strength: float = 1.0
    reason: str = ""
    line: int | None = None
    call: TreeCall | None = None


class Clues:
    def __init__(
        self, run: FailingRun, visits: Mapping[Place, Visit], atlas: Atlas, spectrum: Spectrum, recent: Recent
    ) -> None:
        self._run, self._visits, self._atlas, self._spectrum, self._recent = run, visits, atlas, spectrum, recent
        self._flow = Flow(run)
        self._places_of_calls = {call.number: place for place, visit in visits.items() for call in visit.calls}
        self._subject = "test" if run.case.is_a_test else "run"

    def gather(self) -> list[Clue]:
        of_each = (self._of_coverage, self._of_its_kind, self._of_timing, self._of_changes)
        return [
            *(clue for visit in self._visits.values() for source in of_each for clue in source(visit)),
            *self._of_the_stack(),
            *filter(None, map(self._of_a_link, self._flow.links())),
            *self._of_words(),
        ]

    def _steady(self, visit: Visit) -> list[Location]:
        lines = visit.locations or [Location(reader.path, line) for reader, line in visit.readers]
        return sorted(line for line in lines if line not in self._spectrum.once_only and line not in self._aftermath)

    @cached_property
    def _aftermath(self) -> set[Location]:
        """Lines that only make and pass on the failure's exception. No passing test need run them."""
        lines: set[Location] = set()
        tree = self._run.tree
        for call in self._flow.stack:
            outline = self._atlas.outline(call.code.path)
            raising = outline.raising_lines if outline else set()
            own = list(takewhile(raising.__contains__, reversed(call.lines)))
            lines.update(Location(call.code.path, line) for line in own)
            under = [
                child for child in tree.children.get(call.number, ()) if child.calling_line in own and not child.raised
            ]
            for one in under:
                under += tree.children.get(one.number, ())
                lines.update(Location(one.code.path, line) for line in one.lines if tree.ran[one.code].starts < 3)
        return lines

    def _of_coverage(self, visit: Visit) -> Iterator[Clue]:
        spectrum, place, lines = self._spectrum, visit.place, self._steady(visit)
        if not lines:
            return
        total = len(spectrum.passing)
        rarest = min(lines, key=spectrum.passing_at)
        least, most = spectrum.passing_at(rarest), max(map(spectrum.passing_at, lines))
        others = f"only {least:,}" if least else "none"
        others += f" of {counted(total, 'passing test')} {'does' if least < 2 else 'do'}"
        reason = f"the failing {self._subject} {'runs this line' if visit.lines else 'reads it'}, and {others}"
        yield Clue(
            place,
            "rare",
            1 / math.sqrt(1 + least),
            reason if 2 * least < total else "",
            rarest.line if visit.lines else None,
        )
        yield Clue(place, "uncommon", 1 - math.log(1 + least) / math.log(2 + total))
        if most > least:
            yield Clue(place, "new way", 1 - math.log(1 + least) / math.log(1 + most))
        if self._neighbours:
            mask = spectrum.mask_of(lines)
            yield Clue(
                place,
                "unlike neighbours",
                sum(bool(mask & ~other) for other in self._neighbours) / len(self._neighbours),
            )

    @cached_property
    def _neighbours(self) -> list[int]:
        """The passing tests that go most nearly the same way."""
        own = self._spectrum.mask_of(line for visit in self._visits.values() for line in self._steady(visit))
        return sorted(self._spectrum.passing, key=lambda mask: -(mask & own).bit_count())[:_NEIGHBOURS]

    def _of_its_kind(self, visit: Visit) -> Iterator[Clue]:
        place = visit.place
        if _OF_A_TEST_KIT.search(f"{place.path.parent.name}/{place.path.name} {place.name}"):
            yield Clue(place, "test kit")
        if visit.is_miscalled:
            yield Clue(
                place, "miscalled", reason="its parameters do not fit the call that failed", line=place.first_line
            )
        if not visit.lines:
            yield Clue(place, "constant", reason=f"{listed([visit.readers[-1][0].name])} reads it")
        elif place.function is None:
            yield Clue(place, "top level")
        else:
            yield Clue(place, "length", min(1.0, math.log(1 + len(visit.lines)) / math.log(40)))
            outline = self._atlas.outline(place.path)
            decisions = len(visit.lines & outline.deciding_lines) if outline else 0
            yield Clue(place, "decides", min(1.0, math.log(1 + decisions) / math.log(8)))
            yield Clue(
                place, "whole length", min(1.0, math.log(2 + place.last_line - place.first_line) / math.log(100))
            )
            if visit.calls and all(map(self._only_hands_on, visit.calls)):
                yield Clue(place, "hands on")
            if place.name.endswith("__init__"):
                yield Clue(place, "constructor")
            if visit.calls and not any(self._run.tree.children.get(call.number) for call in visit.calls):
                yield Clue(place, "leaf")
            if visit.calls and max(call.number for call in visit.calls) >= 0:
                yield Clue(place, "late", max(call.number for call in visit.calls) / len(self._run.tree.calls))
            if any(
                self._literals and any(text in value for value in call.arguments.values() for text in self._literals)
                for call in visit.calls[:30]
            ):
                yield Clue(place, "given the input")
            steady = self._steady(visit)
            least = min(map(self._spectrum.passing_at, steady), default=0)
            yield Clue(
                place,
                "many rare",
                min(
                    1,
                    math.log(1 + sum(self._spectrum.passing_at(one) <= self._least + 1 for one in steady))
                    / math.log(8),
                ),
            )

    @cached_property
    def _least(self) -> int:
        return min(
            (self._spectrum.passing_at(one) for visit in self._visits.values() for one in self._steady(visit)),
            default=0,
        )

    @cached_property
    def _literals(self) -> list[str]:
        found = [
            node.value
            for one in self._statements
            for node in ast.walk(one)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        root = next((call for call in self._run.tree.calls if self._is_the_test(call)), None)
        given = [text.strip("'") for text in root.arguments.values() if text[:1] == "'"] if root else []
        return [text[:30] for text in [*(repr(one)[1:-1] for one in found), *given] if len(text) > 3][:10]

    def _only_hands_on(self, call: TreeCall) -> bool:
        last = self._run.tree.children.get(call.number, [])[-1:]
        return (
            bool(last)
            and (last[0].returned, last[0].raised) == (call.returned, call.raised)
            and call.returned != "None"
        )

    def _of_timing(self, visit: Visit) -> Iterator[Clue]:
        """A test's earlier lines have passed."""
        calls = [call for call in visit.calls if call.number in self._under_the_failing_line]
        if calls:
            yield Clue(visit.place, "under the failing line")
        if any(call.parent not in self._places_of_calls for call in visit.calls):
            is_there = any(call.parent not in self._places_of_calls for call in calls)
            reason = "the line that fails calls it" if is_there else ""
            yield Clue(visit.place, "called by the test", 1.0 if is_there else 0.5, reason)
        earlier = {line for call in visit.calls if call.number in self._before_a_passed_check for line in call.lines}
        if earlier and earlier >= {line for call in visit.calls for line in call.lines}:
            yield Clue(visit.place, "passed before")

    @cached_property
    def _test_lines(self) -> dict[int, int]:
        """For each call, the line of the test that it ran under."""
        place, lines = self._run.failure.place, dict[int, int]()
        for call in self._run.tree.calls:
            if call.parent is not None and call.parent in lines:
                lines[call.number] = lines[call.parent]
            elif place and call.parent is not None and self._is_the_test(self._run.tree.calls[call.parent]):
                lines[call.number] = call.calling_line
        return lines

    def _is_the_test(self, call: TreeCall) -> bool:
        return bool(self._test) and self._atlas.place_of(call.code, call.code.line) == self._test

    @cached_property
    def _test(self) -> Place | None:
        frames = self._run.failure.frames
        return (
            self._atlas.place_of(Code(frames[0].path, frames[0].function, frames[0].line), frames[0].line)
            if frames
            else None
        )

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        """The test's simple statements, up to the one that fails."""
        test = self._test
        if not (test and test.function):
            return []
        line = self._run.failure.frames[0].line
        nodes = (node for node in ast.walk(parse(test.function.source)) if isinstance(node, ast.stmt))
        own = [
            node for node in nodes if test.first_line < node.lineno <= line and not isinstance(node, ast.FunctionDef)
        ]
        return sorted(own, key=lambda node: node.lineno)

    @cached_property
    def _under_the_failing_line(self) -> set[int]:
        last = self._statements[-1] if self._statements else None
        return {
            number
            for number, line in self._test_lines.items()
            if last and last.lineno <= line <= (last.end_lineno or 0)
        }

    @cached_property
    def _before_a_passed_check(self) -> set[int]:
        checks = [
            node for node in self._statements[:-1] if not hasattr(node, "body") and "assert" in ast.unparse(node)[:20]
        ]
        return {number for number, line in self._test_lines.items() if checks and line <= (checks[-1].end_lineno or 0)}

    def _of_changes(self, visit: Visit) -> Iterator[Clue]:
        place = visit.place
        whole = range(place.first_line, place.last_line + 1)
        for kind, changes, when in (
            ("uncommitted", self._recent.uncommitted, "since the last commit"),
            ("committed", self._recent.committed, "in the last few commits"),
        ):
            if changed := set(whole).intersection(changes.get(place.path, ())):
                ran = changed & visit.lines
                yield Clue(
                    place,
                    kind,
                    1.0 if ran or not visit.lines else 0.7,
                    f"it was changed {when}",
                    min(ran, default=None),
                )
                return

    def _of_the_stack(self) -> Iterator[Clue]:
        failure, seen = self._run.failure, set()
        frames = [
            (self._atlas.place_of(Code(one.path, one.function, one.line), one.line), one.line) for one in failure.frames
        ]
        calls = {self._places_of_calls.get(call.number): call for call in self._flow.stack}
        for depth, (place, line) in enumerate(
            reversed([(place, line) for place, line in frames if place and place in self._visits])
        ):
            if place not in seen:
                seen.add(place)
                first = (
                    "the run was stopped here"
                    if self._run.result.is_stopped
                    else f"{failure.exception or 'the failure'} was raised here"
                )
                reason = f"{failure.exception or 'the failure'} came through this line" if depth else first
                is_meant = Location(place.path, line) in self._aftermath
                kind = "on the stack" if depth else "raised on purpose" if is_meant else "crashed"
                yield Clue(place, kind, 1 / math.sqrt(max(1, depth)), reason, line, calls.get(place))

    def _of_a_link(self, link: Link) -> Clue | None:
        place, value = self._places_of_calls.get(link.call.number), shortened(link.value, 50)
        reason = {
            "made": f"the wrong {value} first appears in its result",
            "relayed": f"it passes the wrong {value} on",
            "lost": f"it is given the expected {value}, and does not give it back",
            "mutated": "it changed an object that the wrong value came from",
            "fed": f"it returned the {value} that the error names",
            "first raised": f"it raised {value} just before",
        }[link.part]
        return Clue(place, link.part, 1.0, reason, call=link.call) if place else None

    def _of_words(self) -> Iterator[Clue]:
        case, test = self._run.case, self._test
        others = [
            one.id.partition("::")[2]
            for one in self._spectrum.results
            if one.id.partition("[")[0] != case.id.partition("[")[0]
        ]
        rarity = rarity_among(others)
        names = Vocabulary({place: place.name.rpartition(".")[2] for place in self._visits})
        owners = Vocabulary({place: f"{place.path.stem} {place.name.rpartition('.')[0]}" for place in self._visits})
        texts = Vocabulary({place: self._text(place) for place in self._visits})
        title = case.id.partition("::")[2] if case.is_a_test else ""
        body = f"{self._text(test) if test else ''} {self._run.failure.message}"
        home = f"{case.location.path.stem} {title.partition('[')[0]}" if case.location and case.is_a_test else ""
        for place, (strength, word) in names.likeness(title, rarity).items():
            yield Clue(place, "named by the test", strength, f"the test's name has `{word}` too" * (strength == 1))
        for kind, vocabulary, text, weights in (
            ("title in its text", texts, title, rarity),
            ("named in the test", names, body, {}),
            ("words of the test", texts, body, rarity),
            ("subject of the test", owners, home, {}),
        ):
            yield from (
                Clue(place, kind, strength) for place, (strength, _) in vocabulary.likeness(text, weights).items()
            )

    def _text(self, place: Place) -> str:
        outline = self._atlas.outline(place.path)
        return "".join(outline.source.lines[place.first_line - 1 : place.last_line]) if outline else ""
