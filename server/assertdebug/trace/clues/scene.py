"""One failing run, as every source of clues sees it."""

import ast
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from assertdebug.source.syntax import parse
from assertdebug.trace.clues.flow import Flow
from assertdebug.trace.failing_runs import FailingRun
from assertdebug.trace.places import Atlas, Place, Visit
from assertdebug.values.calls import Code, TreeCall
from assertdebug.values.text import Location
from assertdebug.values.trace import Frame


@dataclass(frozen=True)
class Clue:
    """`kind` names its weight, and `strength` is from 0 to 1. It may point at a `line`, or at one `call`."""

    place: Place
    kind: str
    strength: float = 1.0
    reason: str = ""
    line: int | None = None
    call: TreeCall | None = None


@dataclass(frozen=True)
class Scene:
    run: FailingRun
    visits: Mapping[Place, Visit]
    atlas: Atlas

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.run)

    @cached_property
    def places_of_calls(self) -> dict[int, Place]:
        return {call.number: place for place, visit in self.visits.items() for call in visit.calls}

    def place_of(self, frame: Frame) -> Place | None:
        return self.atlas.place_of(Code(frame.path, frame.function, frame.line), frame.line)

    @cached_property
    def test(self) -> Place | None:
        frames = self.run.failure.frames
        return self.place_of(frames[0]) if frames else None

    @cached_property
    def test_statements(self) -> list[ast.stmt]:
        """Up to the one that fails."""
        test = self.test
        if not (test and test.function):
            return []
        line = self.run.failure.frames[0].line
        nodes = (node for node in ast.walk(parse(test.function.source)) if isinstance(node, ast.stmt))
        own = (node for node in nodes if test.first_line < node.lineno <= line)
        return sorted((node for node in own if not isinstance(node, ast.FunctionDef)), key=lambda node: node.lineno)

    @cached_property
    def aftermath(self) -> set[Location]:
        """Lines that only make and pass on the failure's exception. No passing test need run them."""
        lines: set[Location] = set()
        tree = self.run.tree
        for call in self.flow.stack:
            outline = self.atlas.outline(call.code.path)
            raising = outline.raising_lines if outline else set()
            own = list(takewhile(raising.__contains__, reversed(call.lines)))
            lines.update(Location(call.code.path, line) for line in own)
            under = [one for one in tree.children.get(call.number, ()) if one.calling_line in own and not one.raised]
            for one in under:
                under += tree.children.get(one.number, ())
                lines.update(Location(one.code.path, line) for line in one.lines if tree.ran[one.code].starts < 3)
        return lines

    def text_of(self, place: Place) -> str:
        outline = self.atlas.outline(place.path)
        return "".join(outline.source.lines[place.first_line - 1 : place.last_line]) if outline else ""


def saturating(count: int, many: int) -> float:
    """From 0 for none, quickly at first, to 1 for `many` or more."""
    return min(1.0, math.log(1 + count) / math.log(1 + many))
