"""Copies a function's variables on entry, at the end of each loop pass and at each return.

Assertions are then tried on the copies, so that none can disturb a run, and one run serves any number of them.
"""

import ast
from collections.abc import Iterator
from typing import Any

from assertdebug_probe.direct.copies import copied
from assertdebug_probe.host.clocks import fine_work_time
from assertdebug_probe.syntax_trees import DEFINITIONS, call_of, named, own_nodes, placed
from assertdebug_probe.watchdog import Stopped

OBSERVER = "__observer__"
_CALL = "__call_seen__"
_ATOMS = frozenset((int, float, bool, str, bytes, complex, range, type(None)))
_CONTAINERS = (list, tuple, set, frozenset)
_MAX_ITEMS = 3000
_MAX_COPY_SECONDS = 0.005

Way = tuple[int, int]
"""One side of a branch, by its number and its line."""


class _TooLarge(Exception):
    pass


class _UsedUpByReading(Exception):
    pass


class Activation:
    """One call. `number` counts the calls of its run; `helpers` is what the assertions' helper statements defined."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.entry: dict[str, Any] = {}
        self.passes: dict[str, int] = {}
        self.helpers: dict[str, Any] = {}
        self.defined: set[str] = set()
        self.has_gaps = False
        """Whether a variable that an assertion could have read was too much to copy."""


class Snapshot:
    """`point` is "input", "output" or a loop's number; `passes` counts that loop's passes in this call."""

    def __init__(self, point: str, line: int, call: Activation, variables: dict[str, Any]) -> None:
        self.point, self.line, self.call, self.variables = point, line, call, variables
        self.passes = call.passes.get(point, 0)


class Observer:
    locals = staticmethod(locals)  # The function may have a variable of that name.

    def __init__(self) -> None:
        self.patience = 0.0
        """The seconds to spend on slow copies of one type, before it is left out."""
        self._slow: dict[type, float] = {}
        self.start(0, 0)

    def start(self, steps: int, kept: int) -> list[Snapshot]:
        """A run is stopped after `steps` calls and passes. About `kept` snapshots are taken at each point."""
        self._steps, self._kept, self._calls = steps, kept, 0
        self.ways: set[Way] = set()
        self._visits: dict[str, int] = {}
        self._snapshots: list[Snapshot] = []
        return self._snapshots

    def enter(self, line: int, variables: dict[str, Any]) -> Activation:
        call = Activation(self._calls)
        self._calls += 1
        self._step()
        if call.number < self._kept and (snapshot := self._take("input", line, call, variables)):
            call.entry = snapshot.variables
        return call

    def took(self, number: int, line: int) -> None:
        if self._calls <= self._kept:
            self.ways.add((number, line))

    def chose(self, number: int, line: int, choose: Any, *options: Any) -> Any:
        """`min`, `max` and `get` are branches too. The first way is that in which the last argument is the result."""
        result = choose(*options)
        self.took(number + (result is not options[-1]), line)
        return result

    def begin_pass(self, call: Activation, loop: str) -> None:
        call.passes[loop] = call.passes.get(loop, 0) + 1
        self._step()

    def wants(self, call: Activation, loop: str) -> bool:
        visits = self._visits[loop] = self._visits.get(loop, 0) + 1
        return call.number < self._kept and (visits <= self._kept or visits.bit_count() == 1)

    def end_pass(self, call: Activation, loop: str, line: int, variables: dict[str, Any]) -> None:
        self._take(loop, line, call, variables)

    def leave(self, call: Activation, line: int, result: Any, variables: dict[str, Any]) -> Any:
        if call.number < self._kept:
            self._take("output", line, call, {**variables, "result": result})
        return result

    def _step(self) -> None:
        self._steps -= 1
        if self._steps < 0:
            raise Stopped("timeout", "It took too many steps")

    def _take(self, point: str, line: int, call: Activation, variables: dict[str, Any]) -> Snapshot | None:
        copies, room = {}, [_MAX_ITEMS]
        for name, value in variables.items():
            try:
                if name != _CALL:
                    copies[name] = self._copied(value, room)
            except (_TooLarge, RecursionError):
                self.ways.clear()  # No assertion is tried here, so the ways that led here remain untried.
                return None
            except _UsedUpByReading:
                continue  # Without the variable, no assertion about it holds.
            except Exception:
                call.has_gaps = True
        self._snapshots.append(Snapshot(point, line, call, copies))
        return self._snapshots[-1]

    def _copied(self, value: Any, room: list[int]) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            if kind is int and value.bit_length() > _MAX_ITEMS:
                raise _TooLarge
            return value
        if kind is dict or kind in _CONTAINERS:
            room[0] -= len(value) + 1
            if room[0] < 0:
                raise _TooLarge
            if kind is dict:
                return {key: self._copied(item, room) for key, item in value.items()}
            return kind(value if _ATOMS.issuperset(map(type, value)) else [self._copied(item, room) for item in value])
        if issubclass(kind, Iterator):
            raise _UsedUpByReading
        if self._slow.get(kind, 0) > self.patience:
            raise TypeError("copying it would take too long")
        started = fine_work_time()
        clone = copied(value)
        if (seconds := fine_work_time() - started) > _MAX_COPY_SECONDS:
            self._slow[kind] = self._slow.get(kind, 0) + seconds
        return clone


def instrument(function: ast.FunctionDef | ast.AsyncFunctionDef, only_exit: int | None) -> set[Way]:
    """Adds the calls to the observer, and returns the ways through the function. Every line keeps its number.

    `only_exit` counts the returns in the order of the text, and then the function's end.
    """
    returns = [node for node in own_nodes(function) if isinstance(node, ast.Return)]
    returns.sort(key=lambda node: (node.lineno, node.col_offset))
    ignored = [] if only_exit is None else returns[:only_exit] + returns[only_exit + 1 :]
    ways = _mark_ways(function, ignored)
    nodes = list(own_nodes(function))
    for number, loop in enumerate(node for node in nodes if isinstance(node, ast.For | ast.AsyncFor | ast.While)):
        last = loop.body[-1]
        wanted = _call("wants", named(_CALL), str(number))
        taking = ast.BoolOp(
            ast.And(), [wanted, _call("end_pass", named(_CALL), str(number), last.lineno, _call("locals"))]
        )
        beginning = _call("begin_pass", named(_CALL), str(number))
        loop.body = [placed(ast.Expr(beginning), loop), *loop.body, placed(ast.Expr(taking), last)]
    if not any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes):
        falling_off = placed(ast.Return(None), function.body[-1])
        function.body.append(falling_off)
        exits = [*returns, falling_off]
        for node in exits if only_exit is None else exits[only_exit : only_exit + 1]:
            line = 0 if node is falling_off else node.lineno
            node.value = placed(_call("leave", named(_CALL), line, node.value, _call("locals")), node)
    entering = ast.Assign([ast.Name(_CALL, ast.Store())], _call("enter", function.lineno, _call("locals")))
    function.body.insert(0, placed(entering, function))
    return ways


def _mark_ways(function: ast.FunctionDef | ast.AsyncFunctionDef, ignored: list[ast.Return]) -> set[Way]:
    """A way that ends in `raise` or in an ignored return gives no result, and is left out."""
    ways: set[Way] = set()

    def mark(place: ast.stmt | ast.expr) -> ast.expr:
        ways.add(way := (len(ways), place.lineno))
        return placed(_call("took", *way), place)

    def marked(value: ast.expr) -> ast.expr:
        return placed(ast.BoolOp(ast.Or(), [mark(value), value]), value)

    beside_the_point = {inner for node in ignored for inner in ast.walk(node)}
    for node in [one for one in ast.walk(function) if one not in beside_the_point]:
        for _, body in ast.iter_fields(node):
            last = body[-1] if isinstance(body, list) and body else None
            is_docstring = isinstance(node, DEFINITIONS) and last is node.body[0] and ast.get_docstring(node)
            if (
                isinstance(last, ast.stmt)
                and not isinstance(last, ast.Raise)
                and not is_docstring
                and last not in ignored
            ):
                body.insert(-1, placed(ast.Expr(mark(last)), last))
        if isinstance(node, ast.If) and not node.orelse:
            node.orelse = [placed(ast.Expr(mark(node)), node)]
        elif isinstance(node, ast.IfExp):
            node.body, node.orelse = marked(node.body), marked(node.orelse)
        elif isinstance(node, ast.Return | ast.Assign) and isinstance(node.value, ast.BoolOp):
            node.value.values[-1] = marked(node.value.values[-1])
        elif isinstance(node, ast.Call) and _is_a_choice(node):
            first = len(ways)
            ways.update((first + side, node.lineno) for side in (0, 1))
            choosing: Any = placed(_call("chose", first, node.lineno, node.func, *node.args), node)
            node.func, node.args = choosing.func, choosing.args
    return ways


def _is_a_choice(call: ast.Call) -> bool:
    is_plain = len(call.args) == 2 and not call.keywords and not any(isinstance(one, ast.Starred) for one in call.args)
    return is_plain and (getattr(call.func, "id", "") in ("min", "max") or getattr(call.func, "attr", "") == "get")


def _call(name: str, *arguments: ast.expr | str | int | None) -> ast.expr:
    return call_of(f"{OBSERVER}.{name}", *arguments)
