"""Follows a value back, across calls, to the line that made it. Each call on the way is recorded line by line.

Values are matched by their recorded text, among those that one statement uses.
"""

import ast
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from assertdebug.present.wording import shortened
from assertdebug.source.statements import Path, Statement, path_of, statements_in
from assertdebug.source.syntax import FunctionNode, parameters
from assertdebug.source.targets import function_node
from assertdebug.trace.places import Atlas
from assertdebug.values.calls import CallTree, TreeCall
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.spots import Spot
from assertdebug.values.text import Location
from assertdebug.values.trace import Hop, Note, Step, Trace, along, parts_of

MAX_HOPS = 24
RETURNED = "(returned)"
"""Stands for a variable that holds what a call returned."""
_MAKERS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.JoinedStr, ast.Lambda)

_Key = TypeVar("_Key")
Recorder = Callable[[TreeCall], Awaitable[tuple[Target, Trace] | None]]
_Holders = list[tuple[str, Path]]
"""The sought value and those that hold it, outermost first, each with the labels that lead on to that value."""


@dataclass(frozen=True, eq=False)
class _Call:
    call: TreeCall
    function: Target
    steps: Sequence[Step]
    children: Sequence[TreeCall]

    def statement(self, at: int) -> Statement:
        return next(one for one in statements_in(function_node(self.function)) if one.line == self.steps[at].line)

    @cached_property
    def step_of(self) -> dict[int, int]:
        """For each child, by its number. Only its line is on record, so a loop's steps share the children out."""
        alike: dict[tuple[object, ...], tuple[list[int], list[TreeCall]]] = {}
        for child in self.children:
            steps = [at for at, step in enumerate(self.steps) if step.line <= child.calling_line <= step.end_line]
            alike.setdefault((child.code, *steps[:1]), (steps, []))[1].append(child)
        found: dict[int, int] = {}
        for steps, children in alike.values():
            place = Location(children[0].code.path, children[0].code.line)
            noted = [at for at in steps for one in self.steps[at].callees if one.definition == place]
            spread = noted if len(noted) == len(children) else steps
            found |= {
                one.number: spread[at * len(spread) // len(children)] for at, one in enumerate(children) if spread
            }
        return found


class Provenance:
    def __init__(self, atlas: Atlas, tree: CallTree, record: Recorder) -> None:
        self._atlas, self._tree, self._record = atlas, tree, record
        self._calls: dict[int, _Call | None] = {}
        self._hops: list[Hop] = []
        self._value = ""

    async def follow(self, call: TreeCall, spot: Spot, expression: str) -> list[Hop]:
        """The last hop is as far back as it could go."""
        own = await self._opened(call)
        visits = [at for at, one in enumerate(own.steps) if one.line <= spot.line <= one.end_line] if own else []
        if own is None or not -len(visits) <= spot.visit < len(visits):
            raise RunError(f"That call of {call.function} did not come to line {spot.line} when it ran again.", "")
        at = visits[spot.visit]
        step = own.steps[at]
        variables = {**step.values, RETURNED: step.returned or ""} if spot.is_after else step.before
        path = _parsed(expression, variables)
        values = along(variables, path)
        reads = (one.value for one in step.notes if isinstance(one, Note) and one.terms == (expression,))
        if len(values) < len(path) and (read := next(reads, None)):
            self._value = read
            self._note(own, at, f"{expression} = {shortened(read, 80)}")
            await self._within(own, at, [(read, ())])
        elif not values:
            raise RunError(
                f"{expression} has no recorded value at line {spot.line}.", "Pick a variable, or a part of one."
            )
        elif path[0] == RETURNED:
            self._value = values[-1]
            await self._from_the_result(call, _holders(variables, path))
        else:
            self._value = values[-1]
            await self._back(own, at + spot.is_after, path[: len(values)])
        return self._hops

    async def _opened(self, call: TreeCall) -> _Call | None:
        if call.number not in self._calls:
            self._calls[call.number] = None
            if len(self._hops) < MAX_HOPS and (recorded := await self._record(call)):
                steps = [step for step in recorded[1].steps if step.call == 0]
                self._calls[call.number] = _Call(call, recorded[0], steps, self._tree.children.get(call.number, ()))
        return self._calls[call.number]

    def _note(self, own: _Call, at: int, text: str) -> None:
        self._note_at(Location(own.function.path, own.steps[at].line), own.call.function, text)

    def _note_at(self, place: Location, function: str, text: str) -> None:
        if outline := self._atlas.outline(place.path):
            hop = Hop(place, function, outline.source.line(place.line).strip(), text)
            self._hops[len(self._hops) - (bool(self._hops) and self._hops[-1].place == place) :] = [hop]

    def _about(self, path: Path) -> str:
        return f"{''.join(path)} = {shortened(self._value, 80)}"

    async def _back(self, own: _Call, end: int, path: Path) -> None:
        """To the last step before `end` that gave the path its value."""
        for at in range(end - 1, -1, -1) if len(self._hops) < MAX_HOPS else ():
            step, statement = own.steps[at], own.statement(at)
            is_passed_over = statement.is_a_for and not any(
                statement.goes_into_its_body(one.line) for one in own.steps[at + 1 : at + 2]
            )
            is_stored = _stores(statement, path, step.before) and not is_passed_over and step.raised is None
            is_augmented = isinstance(statement.nodes[0], ast.AugAssign)
            if _changes(step, path) or (is_stored and not is_augmented):
                self._note(own, at, self._about(path))
                holders = _holders(step.values, path) or [(self._value, ())]
                is_computed = is_augmented and path_of(statement.nodes[0].target, step.before) == path  # type: ignore[attr-defined]
                if not (is_computed or (not is_stored and await self._in_a_changer(own, at, path))):
                    await self._within(own, at, holders)
                return
        if len(self._hops) < MAX_HOPS:
            await self._from_the_caller(own, path)

    async def _in_a_changer(self, own: _Call, at: int, path: Path) -> bool:
        """Whether a call was handed something that holds the path, and changed it."""
        holders = _holders(own.steps[at].before, path)
        for child in reversed([one for one in own.children if own.step_of.get(one.number) == at]):
            for name, rest in _matches(child.arguments, holders):
                inner = await self._opened(child) if rest or name in child.changed else None
                if inner and any(_changes(step, (name, *rest)) for step in inner.steps):
                    await self._back(inner, len(inner.steps), (name, *rest))
                    return True
        return False

    async def _within(self, own: _Call, at: int, holders: _Holders, before: TreeCall | None = None) -> bool:
        """Whether the statement got the value from somewhere: a call, a variable or a constant."""
        step, statement = own.steps[at], own.statement(at)
        children = [one for one in own.children if own.step_of.get(one.number) == at]
        if await self._from_calls([one for one in children if not before or one.number < before.number], holders):
            return True
        paths = (path for node in _handed_on(statement, bool(before)) if (path := path_of(node, step.before)))
        owners = {path[: len(values)]: values[-1] for path in paths if (values := along(step.before, path))}
        sources = list(_matches(owners, holders))
        if not sources and self._from_a_constant(own, step, holders):
            return True
        for path, rest in (sources or list(_matches(_parts_of(owners), holders)))[:1]:
            await self._back(own, at, (*path, *rest))
            return True
        return False

    def _from_a_constant(self, own: _Call, step: Step, holders: _Holders) -> bool:
        notes = (one for one in step.notes if isinstance(one, Note) and one.kind == "read")
        unknown: dict[Path, str] = {
            one.terms: one.value for one in notes if not _is_recorded(one.terms[0], step.before)
        }
        outline, lines = self._atlas.outline(own.function.path), range(step.line, step.end_line + 1)
        constants = [one for line in lines for one in self._atlas.constants_at(outline, line)] if outline else []
        for path, _ in (*_matches(unknown, holders), *_matches(_parts_of(unknown), holders)):
            words = re.findall(r"\w+", path[0])
            if constant := next((one for one in constants if one.name.rpartition(".")[2] in words), None):
                self._note_at(Location(constant.path, constant.first_line), constant.name, self._about(path))
                return True
        return False

    async def _from_calls(self, calls: Sequence[TreeCall], holders: _Holders) -> bool:
        for call in reversed(calls):
            is_given = any(call.returned == text or _has_yielded(call, text) for text, _ in holders)
            if is_given and await self._from_the_result(call, holders):
                return True
            for name, rest in _matches(call.changed, holders):
                if (rest or call.code.name != "__init__") and (inner := await self._opened(call)):
                    await self._back(inner, len(inner.steps), (name, *rest))
                    return True
        return False

    async def _from_the_result(self, call: TreeCall, holders: _Holders) -> bool:
        own = await self._opened(call)
        if own is None or not own.steps:
            return False
        ends = [len(own.steps) - 1]
        if (call.returned or "").startswith("<yields "):
            parts = (map(ast.walk, own.statement(at).parts) for at in range(len(own.steps)))
            ends = [
                at for at, walks in enumerate(parts) if any(isinstance(n, ast.Yield) for walk in walks for n in walk)
            ]
            ends = [at for at in ends if any(_matches(own.steps[at].before, holders))] or ends[-1:]
        for at in ends[-1:]:
            self._note(own, at, f"gives {shortened(self._value, 80)}")
            await self._within(own, at, holders)
        return bool(ends)

    async def _from_the_caller(self, own: _Call, path: Path) -> None:
        call, node = own.call, function_node(own.function)
        if path[0] not in [one.arg for one in parameters(node)] or not own.steps:
            self._note_at(
                Location(own.function.path, own.function.line), call.function, f"{self._about(path)}, from outside"
            )
            return
        self._note_at(Location(own.function.path, own.function.line), call.function, f"is given {self._about(path)}")
        holders = _holders(own.steps[0].before, path) or [(self._value, ())]
        caller = None if call.parent is None else self._tree.calls[call.parent]
        outer = await self._opened(caller) if caller else None
        if caller and not _takes_its_default(self._atlas, caller, call, node, path[0]):
            self._note_at(
                Location(caller.code.path, call.calling_line), caller.function, f"passes {shortened(self._value, 80)}"
            )
        if outer and call.number in outer.step_of:
            await self._within(outer, outer.step_of[call.number], holders, before=call)
        else:  # A fixture's value, or one that the top level of a script got from an earlier call.
            await self._from_calls(
                [one for one in self._tree.children[call.parent] if one.number < call.number], holders
            )


def _parsed(expression: str, variables: Mapping[str, str]) -> Path:
    is_of_the_result = expression.startswith(RETURNED)
    try:
        path = path_of(
            ast.parse(expression.replace(RETURNED, "_", is_of_the_result).strip(), mode="eval").body, variables
        )
    except (SyntaxError, ValueError):
        path = None
    if path is None:
        raise RunError(f"{expression} is not a variable, or a part of one.", "Write it as in cart.items[0].price.")
    return (RETURNED, *path[1:]) if is_of_the_result else path


def _is_recorded(expression: str, variables: Mapping[str, str]) -> bool:
    path = path_of(ast.parse(expression, mode="eval").body, variables)
    return path is not None and len(along(variables, path)) == len(path)


def _holders(variables: Mapping[str, str], path: Path) -> _Holders:
    return [(value, path[at + 1 :]) for at, value in enumerate(along(variables, path))]


def _matches(values: Mapping[_Key, str], holders: _Holders) -> Iterator[tuple[_Key, Path]]:
    return ((key, rest) for text, rest in holders for key, value in values.items() if value == text)


def _parts_of(values: Mapping[Path, str]) -> dict[Path, str]:
    """Two levels of them, as a loop may unpack what it goes through."""
    parts = {(*path, label): part for path, value in values.items() for label, part in parts_of(value).items()}
    return parts | {(*path, label): part for path, value in parts.items() for label, part in parts_of(value).items()}


def _changes(step: Step, path: Path) -> bool:
    before, after = along(step.before, path), along(step.values, path)
    was_unrecorded = 0 < len(before) < len(path) and getattr(before[-1], "parts", ()) is None
    return len(after) == len(path) and not was_unrecorded and before[len(path) - 1 :] != after[-1:]


def _stores(statement: Statement, path: Path, variables: Mapping[str, str]) -> bool:
    nodes = (
        node for part in statement.parts for node in ast.walk(part) if isinstance(node, ast.Attribute | ast.Subscript)
    )
    targets = (path_of(node, variables) for node in nodes if isinstance(node.ctx, ast.Store))
    return path[0] in statement.bound or any(target and path[: len(target)] == target for target in targets)


def _handed_on(statement: Statement, is_to_a_call: bool) -> Iterator[ast.AST]:
    """The variables and their parts that it reads: other than to compute with them, or anywhere for a call."""
    waiting = list(statement.parts)
    for node in waiting:
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and path_of(node, {}):
            yield from [node] * isinstance(node.ctx, ast.Load)
        elif is_to_a_call:
            waiting += ast.iter_child_nodes(node)
        elif not isinstance(node, _MAKERS):
            waiting += (one for one in ast.iter_child_nodes(node) if one is not getattr(node, "test", None))


def _has_yielded(call: TreeCall, text: str) -> bool:
    yielded = (call.returned or "").removeprefix("<yields ")
    return yielded != (call.returned or "") and f" {text[:40]}" in f" {yielded}"


def _takes_its_default(atlas: Atlas, caller: TreeCall, call: TreeCall, node: FunctionNode, name: str) -> bool:
    positional = [*node.args.posonlyargs, *node.args.args]
    pairs = (
        *zip(positional[::-1], node.args.defaults[::-1], strict=False),
        *zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True),
    )
    outline, value = atlas.outline(caller.code.path), call.arguments.get(name, "")
    is_written = outline is not None and value in outline.source.line(call.calling_line)
    return not is_written and any(
        one.arg == name and default and ast.unparse(default) == value for one, default in pairs
    )
