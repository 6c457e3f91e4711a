"""Follows the wrong value back through the tree of calls. Values are matched by their recorded text."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from assertdebug.trace.failing_runs import FailingRun
from assertdebug.values.calls import TreeCall

_TOKEN = re.compile(r"\\.|\w+|\S|\s+")
_MAX_FRAGMENTS = 4
_MAX_HOPS = 12
_SHORTEST_FRAGMENT = 3
_UNWANTED = re.compile(r"^it not to contain ['\"](.{3,})['\"]$")
_QUOTED = re.compile(r"'([^']{2,})'|\"([^\"]{2,})\"|(-?\d{2,}(?:\.\d+)?)")

Part = Literal["made", "relayed", "lost", "mutated", "fed", "first raised"]


@dataclass(frozen=True)
class Link:
    """What a call had to do with the failure. `value` is the text in question, or the name of what it changed."""

    call: TreeCall
    part: Part
    value: str


class Flow:
    def __init__(self, run: FailingRun) -> None:
        self._tree, self._failure = run.tree, run.failure

    @cached_property
    def stack(self) -> list[TreeCall]:
        """The calls that the failure passed through, outermost first."""
        name = f"{self._failure.exception}("
        raised = [call for call in self._tree.calls if call.raised and call.raised.startswith(name)]
        frames = {frame.path for frame in self._failure.frames}
        outer = [call for call in raised if call.parent is None or not self._tree.calls[call.parent].raised]
        stack = [call for call in outer if call.code.path in frames][-1:]
        while stack and (inner := [one for one in self._children(stack[-1])[-1:] if one.raised == stack[-1].raised]):
            stack += inner
        return stack

    def _children(self, call: TreeCall | None) -> Sequence[TreeCall]:
        return self._tree.children.get(call.number if call else None, ())

    @cached_property
    def _in_order_of_ending(self) -> list[TreeCall]:
        order, pending = [], list(self._children(None))
        while pending:
            order.append(call := pending.pop())
            pending += self._children(call)
        return order[::-1]

    def links(self) -> Iterator[Link]:
        failure = self._failure
        actual, expected = failure.actual, failure.expected
        if actual is not None:
            way = list(self._back_from(lambda text: text == actual, actual, self.stack[-1] if self.stack else None))
            yield from way
            surplus, missing = _differences(actual, expected or actual)
            if failure.is_a_search:
                # A framework may stand between the test and the call that made the whole value.
                unwanted = _UNWANTED.findall(expected or "")
                surplus = unwanted + [actual] * (not way and len(actual) >= _SHORTEST_FRAGMENT)
            for fragment in surplus:
                yield from self._makers(fragment)
            for fragment in missing:
                yield from self._losers(fragment)
        elif self.stack and failure.kind != "assertion":
            yield from self._of_a_crash()
        yield from self._hidden_exceptions()

    def _back_from(self, is_it: Callable[[str], bool], value: str, user: TreeCall | None) -> Iterator[Link]:
        """Down through the calls that gave the value, to the one that no other gave it to."""
        found = None
        callers = list(self._tree.upwards(user)) if user else [None]
        for caller in callers:
            if found := self._last_to_give(is_it, self._children(caller)):
                break
        for _ in range(_MAX_HOPS):
            if found is None:
                return
            source = self._last_to_give(is_it, self._children(found))
            if source is None and any(map(is_it, found.arguments.values())):
                earlier = (one for call in self._tree.upwards(found) for one in self._elder_siblings(call)[::-1])
                source = self._last_to_give(is_it, list(earlier)[::-1])
            yield Link(found, "relayed" if source else "made", value)
            if source is None:
                yield from self._mutators(found)
            found = source

    def _elder_siblings(self, call: TreeCall) -> list[TreeCall]:
        return [one for one in self._tree.children[call.parent] if one.number < call.number]

    def _last_to_give(self, is_it: Callable[[str], bool], calls: Sequence[TreeCall]) -> TreeCall | None:
        results = ((call, [call.returned or "", *call.changed.values()]) for call in reversed(calls))
        return next((call for call, texts in results if any(map(is_it, texts))), None)

    def _mutators(self, reader: TreeCall) -> Iterator[Link]:
        """The innermost call that left an argument as this call found it."""
        for text in reader.arguments.values():
            writers = [
                one for one in self._in_order_of_ending if one.number < reader.number and text in one.changed.values()
            ]
            if writers:
                name = next(name for name, after in writers[0].changed.items() if after == text)
                yield Link(writers[0], "mutated", name)

    def _makers(self, fragment: str) -> Iterator[Link]:
        holds = _finder(fragment)
        for call in self._in_order_of_ending:
            if any(map(holds, [call.returned or "", *call.changed.values()])) and not any(
                map(holds, call.arguments.values())
            ):
                yield Link(call, "made" if holds(call.returned or "") else "mutated", fragment)
                return

    def _losers(self, fragment: str) -> Iterator[Link]:
        """The last call that was given it, and gave back something else."""
        holds = _finder(fragment)
        for call in reversed(self._tree.calls):
            given = [text for name, text in call.arguments.items() if name != "self"]
            if (
                call.returned not in (None, "None", "True", "False")
                and any(map(holds, given))
                and not holds(call.returned or "")
            ):
                yield Link(call, "lost", fragment)
                return

    def _of_a_crash(self) -> Iterator[Link]:
        """The value that the message names may have come from another call."""
        crashed, message = self.stack[-1], self._failure.message
        values = ["None"] if "NoneType" in message else []
        values += [next(filter(None, groups)) for groups in _QUOTED.findall(message.partition(": ")[2])]
        for value in values[:_MAX_FRAGMENTS]:
            for link in self._back_from(lambda text, value=value: text.strip("'\"") == value, value, crashed):  # type: ignore[misc]
                yield Link(link.call, "fed", value) if link.part == "made" else link
        yield from self._mutators(crashed)

    def _hidden_exceptions(self) -> Iterator[Link]:
        """One that was raised as the failure's own was about to be, and that it may have been turned into."""
        last = self._children(self.stack[-1])[-1:] if self.stack else ()
        while last and last[0].raised:
            inner = self._children(last[0])[-1:]
            if not (inner and inner[0].raised):
                yield Link(last[0], "first raised", last[0].raised)
            last = inner


def _finder(fragment: str) -> Callable[[str], bool]:
    start, end = (r"\b" if character.isalnum() else "" for character in (fragment[0], fragment[-1]))
    pattern = re.compile(start + re.escape(fragment) + end)
    return lambda text: fragment in text and bool(pattern.search(text))


def _differences(actual: str, expected: str) -> tuple[list[str], list[str]]:
    """The pieces that only the one has, and those that only the other has, each with enough around it to tell it by."""
    got, wanted = _TOKEN.findall(actual), _TOKEN.findall(expected)
    steps = [step for step in difflib.SequenceMatcher(None, got, wanted, False).get_opcodes() if step[0] != "equal"]
    surplus = (_telling(got, start, end, expected) for _, start, end, _, _ in steps)
    missing = (_telling(wanted, start, end, actual) for _, _, _, start, end in steps if end > start)
    return list(filter(None, surplus))[:_MAX_FRAGMENTS], list(filter(None, missing))[:_MAX_FRAGMENTS]


def _telling(tokens: list[str], start: int, end: int, other: str) -> str:
    for margin in range(4):
        text = "".join(tokens[max(0, start - margin) : end + margin]).strip("'\"")
        if (len(text) >= _SHORTEST_FRAGMENT or text.isdigit()) and not _finder(text)(other):
            return text
    return ""
