"""Lets a worker run a script again and again, with the project's modules as new each time.

The functions of the first run stay alive, as twins into which edits are swapped. Each later `def` adopts its twin's.
"""

import ast
import builtins
import contextlib
import gc
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.host.places import Places
from assertdebug_probe.load.overlay import Overlay
from assertdebug_probe.syntax_trees import named, own_nodes, placed

_DEFINED = "__assertdebug_defined__"
_MOST_MODULES_TO_RENEW = 25


class Reruns:
    def __init__(self, overlay: Overlay, places: Places, imports: ImportClock) -> None:
        self.twins: dict[str, ModuleType] = {}
        """By path, the module that first defined a function, even if it then crashed."""
        self.adopters: list[Callable[[FunctionType], None]] = []
        self._overlay, self._places, self._imports = overlay, places, imports
        self._codes: dict[tuple[str, bool], CodeType] = {}
        self._names: set[str] = set()
        self._has_run = False

    @contextlib.contextmanager
    def afresh(self) -> Iterator[None]:
        """Only the first run leaves modules behind."""
        if not self._has_run:
            setattr(builtins, _DEFINED, self._defined)
            for name, module in list(sys.modules.items()):
                if type(module) is ModuleType and self._is_renewable(name, vars(module).get("__file__")):
                    self._note(name)
        before = {name: sys.modules[name] for name in self._names if name in sys.modules}
        # Django fills its registry of models once.
        if len(before) <= _MOST_MODULES_TO_RENEW and "django" not in sys.modules:
            for name in before:
                del sys.modules[name]
        original = SourceFileLoader.get_code
        setattr(SourceFileLoader, "get_code", lambda loader, name: self._code(loader, name) or original(loader, name))  # noqa: B010
        try:
            yield
        finally:
            setattr(SourceFileLoader, "get_code", original)  # noqa: B010
            for name in self._names if self._has_run else ():
                sys.modules.pop(name, None)
            sys.modules.update(before)
            self._has_run = True

    def _is_renewable(self, name: str, filename: object) -> bool:
        is_source = isinstance(filename, str) and filename.endswith(".py")
        return is_source and name != "__main__" and bool(self._places.project_path(str(filename)))

    def _note(self, name: str) -> None:
        """With its packages, which hold on to it. Their time counts from now on, as an edit may never end there."""
        while name:
            self._names.add(name)
            self._imports.untimed.add(name)
            name = name.rpartition(".")[0]

    def _code(self, loader: Any, name: str) -> CodeType | None:
        filename = loader.get_filename(name)
        if not (path := self._places.project_path(filename)):
            return None
        if name != "__main__":
            self._note(name)
        rewrite = self._overlay.rewrites.get(path)
        if (key := (filename, bool(rewrite))) not in self._codes:
            text = self._overlay.sources.get(path) or loader.get_source(name)
            tree = ast.parse(text, filename)
            _announce_definitions(tree)
            if rewrite:
                rewrite(tree, text)
            self._codes[key] = compile(tree, filename, "exec", dont_inherit=True)
        return self._codes[key]

    def _defined(self, function: FunctionType) -> FunctionType:
        path = self._places.project_path(function.__code__.co_filename) or ""
        if path not in self.twins:
            holders = gc.get_referrers(function.__globals__)
            self.twins.update((path, holder) for holder in holders if type(holder) is ModuleType)
        for adopt in self.adopters:
            adopt(function)
        return function


def _announce_definitions(parent: ast.AST) -> None:
    """By an innermost decorator on each function of the module and of its classes."""
    for node in list(own_nodes(parent)):
        if isinstance(node, ast.ClassDef):
            _announce_definitions(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.decorator_list.append(placed(named(_DEFINED), node))
