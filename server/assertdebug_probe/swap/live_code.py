"""Swaps another version of the target into the running program, without importing anything again."""

import __future__

import ast
import contextlib
import gc
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CellType, CodeType, FunctionType
from typing import Any

from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.rendering.digests import digest_of
from assertdebug_probe.swap.live_constants import CannotSwap as CannotSwap
from assertdebug_probe.swap.live_constants import LiveConstant
from assertdebug_probe.swap.module_state import ModuleState, ProjectState
from assertdebug_probe.syntax_trees import CodePath, nested_code

FILENAME = "<example variant>"
LINE_OF_DEF = 2
_ABSENT = object()
Transform = Callable[[ast.AST], None]


class LiveCode:
    """The module-level function or method that is, or holds, the target, and every live closure made by it."""

    def __init__(self, context: Context, outer: OuterFunction) -> None:
        self._module = context.module(context.setup["path"])
        self._name, self._class_name = outer["name"], outer["class_name"]
        objects = gc.get_objects()
        path = outer["path"]
        in_file = [
            function
            for function in objects
            if type(function) is FunctionType and context.places.project_path(function.__code__.co_filename) == path
        ]
        roots = [
            function
            for function in in_file
            if function.__code__.co_name == self._name
            and outer["first_line"] <= function.__code__.co_firstlineno <= outer["line"]
        ]
        if not roots:
            raise CannotSwap(f"{self._name} is not defined after importing {os.path.basename(path)}")
        self.function: FunctionType = min(roots, key=lambda root: root.__globals__ is not vars(self._module))
        self.namespace = self.function.__globals__
        self.original: CodeType = self.function.__code__
        paths = {code: code_path for code_path, code in nested_code(self.original)}
        self._live = [(function, paths[function.__code__]) for function in in_file if function.__code__ in paths]
        self._caches = [
            cache
            for cache in objects
            if type(cache).__name__ == "_lru_cache_wrapper" and context.places.project_code(cache)
        ]
        self._project_path, self._place = context.places.project_path, (path, self.original.co_firstlineno)
        self._defaults_digest = digest_of(_defaults(self.function)) if context.reruns.twins else ""
        self._last: tuple[str, Transform | None, CodeType] | None = None
        context.reruns.adopters.append(self._adopt)

    def _adopt(self, function: FunctionType) -> None:
        """A script that runs again has made this function anew."""
        code, twin = function.__code__, self.function
        if code.co_name == self._name and (self._project_path(code.co_filename), code.co_firstlineno) == self._place:
            # Defaults belong to a run, unless an edit has changed them.
            is_edited = digest_of(_defaults(twin)) != self._defaults_digest and twin.__code__ is not self.original
            _assign(function, twin.__code__, *_defaults(twin if is_edited else function))

    def compile(self, text: str, transform: Transform | None = None) -> FunctionType:
        """`text` is the function from its `def` on, as indented in the file. Raises SyntaxError."""
        if self._last is None or self._last[:2] != (text, transform):  # Calibration asks once for each case.
            self._last = text, transform, self._scaffold(text, transform)
        code = self._last[2]
        scope: dict[str, Any] = {}
        try:
            exec(code, self.namespace, scope)
        except Exception as error:
            return self._with_original_defaults(code, error)
        members = vars(scope[self._class_name]) if self._class_name else scope
        functions = (getattr(member, "__func__", member) for member in members.values())
        return next(member for member in functions if type(member) is FunctionType and member.__name__ == self._name)

    def _scaffold(self, text: str, transform: Transform | None) -> CodeType:
        header = f"class {self._class_name}:\n" if self._class_name else "if 1:\n" if text[0] in " \t" else "\n"
        source: str | ast.Module = header + text
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if transform:
                source = ast.parse(header + text)
                transform(source)
                ast.fix_missing_locations(source)
            code: CodeType = compile(source, FILENAME, "exec", __future__.annotations.compiler_flag, dont_inherit=True)
        return code

    def _with_original_defaults(self, scaffold: CodeType, error: Exception) -> FunctionType:
        """A default may name something in the class's scope, which the scaffold lacks."""
        if not isinstance(error, NameError):
            raise CannotSwap(str(error))
        code = next(code for _, code in nested_code(scaffold) if code.co_name == self._name)
        closure = self.function.__closure__ if code.co_freevars else None
        function = FunctionType(code, self.namespace, self._name, self.function.__defaults__, closure)
        function.__kwdefaults__ = self.function.__kwdefaults__
        return function

    @property
    def has_no_closures(self) -> bool:
        """Whether an edit shows only in new calls of the function."""
        return len(self._live) == 1

    def forget_results(self) -> None:
        for cache in self._caches:
            cache.cache_clear()

    def running(self, text: str, transform: Transform | None = None) -> contextlib.AbstractContextManager[None]:
        return self.swapped(self.compile(text, transform))

    @contextlib.contextmanager
    def swapped(self, variant: FunctionType, additions: Sequence[Sequence[str]] = ()) -> Iterator[None]:
        """`additions` are statements that come with the variant, each with the dotted name of its class or ""."""
        codes: dict[CodePath, CodeType]
        codes = dict(nested_code(variant.__code__)) if len(self._live) > 1 else {(): variant.__code__}
        with contextlib.ExitStack() as undo:
            for class_name, statement in additions:
                self._add(class_name, statement, undo)
            for function, code_path in self._live:
                code = codes.get(code_path)
                if code is None or code.co_freevars != function.__code__.co_freevars:
                    raise CannotSwap("it closes over other variables")
                undo.callback(_assign, function, function.__code__, function.__defaults__, function.__kwdefaults__)
                defaults = function if code_path else variant
                _assign(function, code, defaults.__defaults__, defaults.__kwdefaults__)
            self.forget_results()
            yield

    def _add(self, class_name: str, statement: str, undo: contextlib.ExitStack) -> None:
        holder: Any = self._module
        scope: dict[str, Any] = {}
        header = f"class {class_name.rpartition('.')[2]}:\n" if class_name else ""
        try:
            exec(compile(header + statement, FILENAME, "exec", dont_inherit=True), self.namespace, scope)
            for part in class_name.split(".") if class_name else ():
                holder = getattr(holder, part)
            if class_name:
                members = vars(next(iter(scope.values()))).items()
                scope = {name: member for name, member in members if callable(getattr(member, "__func__", member))}
            for name, value in scope.items():
                undo.callback(_restore, holder, name, vars(holder).get(name, _ABSENT))
                setattr(holder, name, value)
        except Exception as error:
            raise CannotSwap(str(error)) from None


def _defaults(function: FunctionType) -> tuple[Any, Any]:
    return function.__defaults__, function.__kwdefaults__


def _assign(function: FunctionType, code: CodeType, defaults: Any, keyword_defaults: Any) -> None:
    function.__code__, function.__defaults__, function.__kwdefaults__ = code, defaults, keyword_defaults


def _restore(holder: object, name: str, value: object) -> None:
    if value is _ABSENT:
        delattr(holder, name)
    else:
        setattr(holder, name, value)


@contextlib.contextmanager
def no_collections() -> Iterator[None]:
    """A full collection in the middle of a short limit would pass for an endless loop."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class LiveFunctions:
    """The functions that have been asked for, and the state of their modules."""

    def __init__(self, context: Context, outer: OuterFunction) -> None:
        self._context, self.outer = context, outer
        self._found: dict[tuple[str, int], LiveCode] = {}
        self._constants: dict[tuple[str, int], LiveConstant] = {}
        self.state = ProjectState(context.module(outer["path"]), context.places)
        self.module_states: list[ModuleState] = []
        context.imports.listeners.append(self.state.importing)

    @property
    def target(self) -> LiveCode:
        """Raises CannotSwap, as `find` does, if the module did not define it."""
        return self.find(self.outer)

    def target_code(self) -> CodeType:
        """As it is now: the outer function's, or that of the nested function with the target's name."""
        code = self.target.function.__code__
        for name in self.outer["inner_names"]:
            code = next(inner for path, inner in nested_code(code) if path and inner.co_name == name)
        return code

    def callable_target(self, variables: Mapping[str, Any]) -> FunctionType:
        """A nested function gets a closure made from `variables`."""
        live, code = self.target, self.target_code()
        if code is live.function.__code__:
            return live.function
        closure = tuple(CellType(variables.get(name)) for name in code.co_freevars)
        function = FunctionType(code, live.namespace, code.co_name, None, closure)
        if code.co_name in code.co_freevars:
            closure[code.co_freevars.index(code.co_name)].cell_contents = function
        return function

    def find_swappable(self, place: OuterFunction) -> LiveCode | LiveConstant:
        if place["name"]:
            return self.find(place)
        key = place["path"], place["line"]
        if key not in self._constants:
            self._constants[key] = LiveConstant(self._context, place, self.target.forget_results)
        return self._constants[key]

    def find(self, function: OuterFunction) -> LiveCode:
        key = function["path"], function["line"]
        if key not in self._found:
            live = self._found[key] = LiveCode(self._context, function)
            if (state := self.state.of(live.namespace)) and state not in self.module_states:
                self.module_states.append(state)
        return self._found[key]
