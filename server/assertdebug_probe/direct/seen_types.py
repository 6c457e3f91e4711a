"""Notes the types that pass into and out of some functions, as hints that their module can write."""

import contextlib
import opcode
import sys
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

from assertdebug_probe.cases.runnable import Suite
from assertdebug_probe.direct.caller import Caller
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.direct_operations import Input
from assertdebug_probe.swap.live_code import LiveFunctions
from assertdebug_probe.watchdog import Stopped

_MOST_VALUES, _MOST_ITEMS, _DEEPEST, _LONGEST_RECORD, _MOST_MEMBERS = 200, 20, 3, 4, 3
_SECONDS_A_CASE, _SECONDS_AN_INPUT = 2.0, 0.05
_PLAIN = (bool, int, float, complex, str, bytes, bytearray, range)


class SeenTypes:
    def __init__(self, context: Context, suite: Suite, functions: LiveFunctions, caller: Caller) -> None:
        self._context, self._suite, self._functions, self._caller = context, suite, functions, caller

    def of(self, names: Sequence[str], inputs: Sequence[Input], hinted: Sequence[str]) -> dict[str, dict[str, str]]:
        namespace, seen = self._functions.target.namespace, {name: dict[str, list[Any]]() for name in names}

        def note(frame: FrameType, event: str, result: Any) -> None:
            code = frame.f_code
            if code.co_name in seen and frame.f_globals is namespace and event in ("call", "return"):
                given = code.co_varnames[: code.co_argcount] if event == "call" else ()
                values = {name: frame.f_locals.get(name) for name in given}
                if event == "return" and _has_returned(frame):
                    values = {"return": result}
                for name, value in values.items():
                    if len(kept := seen[code.co_name].setdefault(name, [])) < _MOST_VALUES:
                        kept.append(value)

        sys.setprofile(note)
        try:
            for case in self._suite.cases:
                with contextlib.suppress(Stopped), self._context.watchdog.limit(_SECONDS_A_CASE):
                    case.run(lambda *_: None)
            for given in inputs:
                self._caller.call_once(given, _SECONDS_AN_INPUT)
        finally:
            sys.setprofile(None)
        speller = _Speller(namespace, hinted)
        return {name: {one: speller.hint(values) for one, values in own.items()} for name, own in seen.items()}


def _has_returned(frame: FrameType) -> bool:
    """The same event comes as it yields, and as an exception leaves it."""
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_")


class _Speller:
    """`hinted` are the names that only a type checker sees."""

    def __init__(self, namespace: Mapping[str, Any], hinted: Collection[str]) -> None:
        self._namespace, self._hinted = namespace, hinted

    def hint(self, values: Sequence[Any], depth: int = 0) -> str:
        by_type: dict[type, list[Any]] = {}
        for value in values:
            by_type.setdefault(type(value), []).append(value)
        optional = ["None"] * bool(by_type.pop(type(None), None))
        if float in by_type:
            by_type.pop(int, None)
        members = list(dict.fromkeys(self._of_type(kind, own, depth) for kind, own in by_type.items()))
        if len(members) > 1 and (shared := self._shared_base(list(by_type))):
            members = [shared]
        is_vague = "Any" in members or len(members) > _MOST_MEMBERS or not values
        return "Any" if is_vague else " | ".join([*sorted(members), *optional])

    def _of_type(self, kind: type, values: list[Any], depth: int) -> str:
        def of_all(items: Any) -> str:
            return self.hint(list(islice(items, _MOST_VALUES)), depth + 1) if depth < _DEEPEST else "Any"

        if kind is tuple and 0 < len(values[0]) <= _LONGEST_RECORD and len(set(map(len, values))) == 1:
            fields = [of_all(column) for column in zip(*values, strict=True)]
            return f"tuple[{', '.join(fields)}]"
        if kind in (list, set, frozenset, tuple, dict):
            parts = [of_all(item for value in values for item in islice(value, _MOST_ITEMS))]
            if kind is dict:
                parts.append(of_all(item for value in values for item in islice(value.values(), _MOST_ITEMS)))
            return f"{kind.__name__}[{', '.join(parts + ['...'] * (kind is tuple))}]"
        name = self._shared_base([kind]) or "Any"
        return f"{name}[str]" if kind.__module__ == "re" and name != "Any" else name

    def _shared_base(self, kinds: list[type]) -> str | None:
        bases = (base for base in kinds[0].__mro__[:-1] if all(base in kind.__mro__ for kind in kinds))
        return next(filter(None, map(self._name, bases)), None)

    def _name(self, kind: type) -> str | None:
        name = kind.__name__
        if kind in _PLAIN or name in self._hinted or self._namespace.get(name) is kind:
            return name
        modules = ((alias, one) for alias, one in self._namespace.items() if type(one) is ModuleType)
        return next((f"{alias}.{name}" for alias, module in modules if vars(module).get(name) is kind), None)
