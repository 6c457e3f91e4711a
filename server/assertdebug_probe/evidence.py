"""Runs a version of a function to see which checks reach each part of it, and what values pass through."""

import ast
import builtins
import contextlib
import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from types import FrameType
from typing import Any

from assertdebug_probe.context import Context
from assertdebug_probe.live_code import FILENAME
from assertdebug_probe.scoring import scorer_of
from assertdebug_probe.screening import screen_of
from assertdebug_probe.wire import Json

_ENTER, _LEAVE = "__assertdebug_enter__", "__assertdebug_leave__"
_UNWATCHED = ("annotation", "returns", "decorator_list", "type_params", "pattern", "args")
_PLAIN = (int, float, bool, str, bytes, list, tuple, set, dict)
_SECONDS = 1.0
_LOOKS_A_CHECK = 3
_MAX_MEMBERS = 120

Site = tuple[bool, int, int, int, int]
"""Whether it is a statement, and its place in the file."""


class Watcher:
    """Reports each statement and expression, by number, to `enter`, and each value to `leave`."""

    def __init__(self) -> None:
        self.sites: list[Site] = []
        self._shift = 0

    def enter(self, site: int) -> Any:
        raise NotImplementedError

    def leave(self, entered: Any, value: Any) -> Any:
        raise NotImplementedError

    def end_check(self, key: int, error: BaseException | None) -> None:
        raise NotImplementedError

    def watches(self, site: Site) -> bool:
        return True

    def watch(self, context: Context, function: Json, text: str, failing: list[int], patience: float) -> None:
        bench, scorer = screen_of(context), scorer_of(context)
        vars(builtins).update({_ENTER: self.enter, _LEAVE: self.leave})
        self._shift = function["line"] - 2
        deadline = context.imports.working_time() + _SECONDS
        with bench.running(function, text, self._instrument):
            for number in bench.order(failing):
                scorer.run([number], patience, listener=self.end_check)
                if context.imports.working_time() > deadline:
                    break

    def _instrument(self, node: ast.AST) -> None:
        for name, value in ast.iter_fields(node):
            if name in _UNWATCHED and not isinstance(node, ast.Call):
                continue
            if isinstance(value, list):
                is_traced = isinstance(node, ast.Module | ast.ClassDef) or getattr(node, "lineno", 2) < 2
                value[:] = [new for child in value for new in self._watched(child, node, not is_traced)]
            elif isinstance(value, ast.AST):
                setattr(node, name, self._watched(value, node, getattr(node, "lineno", 2) >= 2)[0])

    def _watched(self, node: Any, parent: ast.AST, is_inside: bool) -> list[Any]:
        if not isinstance(node, ast.AST):
            return [node]
        is_plain = isinstance(node, ast.expr) and _has_plain_value(node, parent)
        self._instrument(node)
        if not is_inside or not (is_plain or isinstance(node, ast.stmt)):
            return [node]
        assert isinstance(node, ast.stmt | ast.expr)
        lines = node.lineno + self._shift, (node.end_lineno or 0) + self._shift
        site = (not is_plain, lines[0], node.col_offset, lines[1], node.end_col_offset or 0)
        if not self.watches(site):
            return [node]
        self.sites.append(site)
        entry = ast.Call(ast.Name(_ENTER, ast.Load()), [ast.Constant(len(self.sites) - 1)], [])
        if isinstance(node, ast.stmt):
            return [ast.copy_location(ast.Expr(entry), node), node]
        return [ast.copy_location(ast.Call(ast.Name(_LEAVE, ast.Load()), [entry, node], []), node)]


def _has_plain_value(node: ast.expr, parent: ast.AST) -> bool:
    if isinstance(node, ast.Starred | ast.Slice | ast.Constant) or isinstance(parent, ast.JoinedStr):
        return False
    if isinstance(node, ast.Tuple) and any(isinstance(item, ast.Slice) for item in node.elts):
        return False
    is_format = getattr(parent, "format_spec", None) is node or type(node).__name__ == "Interpolation"
    return not is_format and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def kind_of(value: object) -> str:
    kind = type(value)
    if kind in _PLAIN:
        return kind.__name__
    if value is None:
        return "None"
    if inspect.iscoroutine(value):
        return "coroutine"
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names:
        for base, name in ((dict, "dict"), (frozenset, "set"), (Iterator, "iterator"), (Callable, "callable")):
            if issubclass(kind, base):  # type: ignore[arg-type]
                return name
        if kind.__name__ in ("range", "dict_keys", "dict_values", "dict_items"):
            return "iterable"
    return kind.__name__


def visible_variables(frame: FrameType) -> dict[str, Any]:
    """A comprehension or a lambda has a frame of its own, and sees the variables of the frame around it."""
    outer = frame.f_back
    is_inner = frame.f_code.co_name.startswith("<") and outer and outer.f_code.co_filename == FILENAME
    return {**(visible_variables(outer) if is_inner and outer else {}), **frame.f_locals}


class _Observer(Watcher):
    def __init__(self, failing: list[int]) -> None:
        super().__init__()
        self._failing = set(failing)
        self._hits: Counter[int] = Counter()
        self._looks: Counter[int] = Counter()
        self._turns: set[tuple[int, bool]] = set()
        self._reach = {True: Counter[object](), False: Counter[object]()}
        self.checks = {True: 0, False: 0}
        self.shapes: dict[int | str, tuple[set[str], set[str]]] = {}
        self.members: dict[str, Json] = {}
        self.parameters: dict[int, list[str]] = {}
        self.raised: set[str] = set()

    def enter(self, site: int) -> int:
        self._hits[site] += 1
        if self._hits[site] > _LOOKS_A_CHECK or self._looks[site] > 100:
            return ~site
        self._looks[site] += 1
        if self.sites[site][0] and self._looks[site] < 30:
            for name, value in visible_variables(sys._getframe(1)).items():
                self._see(name, value)
        return site

    def leave(self, entered: int, value: Any) -> Any:
        if type(value) is bool:
            self._turns.add((max(entered, ~entered), value))
        if entered >= 0:
            self._see(entered, value)
            if callable(value) and entered not in self.parameters:
                self.parameters[entered] = _parameters(value)
        return value

    def reach(self, site: int) -> tuple[int, int]:
        """How many failing and passing checks came here. At a test that always went one way in the failing checks,
        only the passing checks that went the same way count: it is as suspicious as the branch that it chose.
        """
        failing, passing = self._reach[True], self._reach[False]
        ways = [way for way in (site, (site, True), (site, False)) if failing[way] == failing[site]]
        return failing[site], min(passing[way] for way in ways)

    def _see(self, key: int | str, value: Any) -> None:
        kinds, items = self.shapes.setdefault(key, (set(), set()))
        kind = kind_of(value)
        kinds.add(kind)
        items.update(_item_kinds(value))
        if type(value) not in _PLAIN and kind == type(value).__name__ and not inspect.ismodule(value):
            members = self.members.setdefault(kind, {})
            for name, member in _members(value, with_class=not members):
                members[name] = sorted({*members.get(name, ()), *member})

    def end_check(self, key: int, error: BaseException | None) -> None:
        if self._hits:
            self._reach[key in self._failing].update([*self._hits, *self._turns])
            self.checks[key in self._failing] += 1
            self._hits, self._turns = Counter(), set()
        if key in self._failing and isinstance(error, Exception) and not isinstance(error, AssertionError):
            self.raised.add(type(error).__name__)


def _item_kinds(value: Any) -> list[str]:
    if type(value) in (list, tuple, set, dict):
        return [kind_of(item) for item in islice(value, 5)]
    return ["str"] if type(value) is str else []


def _members(value: object, with_class: bool) -> Iterator[tuple[str, list[str]]]:
    """Reads no attribute in the ordinary way, which could run a property."""
    with contextlib.suppress(Exception):
        stored = object.__getattribute__(value, "__dict__")
        yield from (
            (name, [kind_of(member)]) for name, member in islice(stored.items(), _MAX_MEMBERS) if name[:2] != "__"
        )
    inherited = (
        (name, member) for base in type(value).__mro__[:-1] for name, member in vars(base).items() if name[:2] != "__"
    )
    for name, member in islice(inherited, _MAX_MEMBERS if with_class else 0):
        is_method = callable(member) or isinstance(member, classmethod)
        yield name, ["callable"] if is_method else [] if hasattr(type(member), "__get__") else [kind_of(member)]


def _parameters(function: Any) -> list[str]:
    if inspect.isbuiltin(function) or getattr(type(function), "__module__", "") not in ("builtins", "abc", "functools"):
        return []
    try:
        parameters = inspect.signature(function).parameters.values()
    except Exception:
        return []
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]


def observe(context: Context, function: Json, text: str, failing: list[int]) -> Json:
    observer = _Observer(failing)
    observer.watch(context, function, text, failing, patience=60)
    shapes = {key: [sorted(kinds), sorted(items)] for key, (kinds, items) in observer.shapes.items()}
    return {
        "sites": [
            [
                site,
                *observer.reach(number),
                shapes.get(number),
                observer.parameters.get(number),
            ]
            for number, site in enumerate(observer.sites)
        ],
        "failing": observer.checks[True],
        "passing": observer.checks[False],
        "variables": {name: shape for name, shape in shapes.items() if isinstance(name, str)},
        "members": observer.members,
        "raised": sorted(observer.raised),
    }
