"""Makes imports compile the text that the server supplied, saved or not, and never cached bytecode."""

import ast
import importlib.machinery
import linecache
import os
import re
from collections.abc import Callable
from types import CodeType
from typing import Any

from assertdebug_probe.instrument import Site, instrument
from assertdebug_probe.wire import Json

_realpath = os.path.realpath


class Overlay:
    """`loaded` is told each path whose supplied text was really compiled."""

    def __init__(
        self,
        sources: dict[str, str],
        functions: list[Json],
        sites: list[Site],
        loaded: Callable[[str], None],
        problem: Callable[[str, str], None],
    ) -> None:
        self.sources = sources
        self._loaded = loaded
        self._functions, self._sites, self._problem = functions, sites, problem

    def install(self) -> None:
        """Every finder ends in this loader, also those of editable installs."""
        loader = importlib.machinery.SourceFileLoader
        original = loader.get_code

        def get_code(instance: Any, name: str) -> CodeType | None:
            filename = instance.get_filename(name)
            return self._compile(filename) if self._supplied(filename) else original(instance, name)

        loader.get_code = get_code  # type: ignore[method-assign,assignment]

    def install_in_pytest(self) -> None:
        """pytest loads test files, conftest.py and plugins itself, to rewrite their asserts."""
        from _pytest.assertion import rewrite

        hook = rewrite.AssertionRewritingHook
        original = hook.exec_module

        def exec_module(instance: Any, module: Any) -> None:
            filename = module.__spec__.origin
            if not self._supplied(filename):
                original(instance, module)
                return

            def rewrite_asserts(tree: ast.Module, text: str) -> None:
                rewrite.rewrite_asserts(tree, text.encode(), filename, instance.config)

            exec(self._compile(filename, rewrite_asserts), vars(module))

        hook.exec_module = exec_module  # type: ignore[method-assign,assignment]

    def _supplied(self, filename: str) -> bool:
        return _realpath(filename) in self.sources

    def _compile(self, filename: str, rewrite: Callable[[ast.Module, str], None] | None = None) -> CodeType:
        path = _realpath(filename)
        text = self.sources[path]
        lines = [f"{line}\n" for line in re.split(r"\r\n|\r|\n", text.rstrip("\r\n"))]
        linecache.cache[filename] = (len(text), None, lines, filename)

        def build(functions: list[Json]) -> CodeType:
            tree = ast.parse(text, filename)
            instrument(tree, functions, self._sites)
            if rewrite:
                rewrite(tree, text)
            return compile(tree, filename, "exec", dont_inherit=True)

        functions = [function for function in self._functions if function["path"] == path]
        try:
            code = build(functions) if functions or rewrite else compile(text, filename, "exec", dont_inherit=True)
        except (SyntaxError, RecursionError):
            code = build([])
            self._problem(
                "The function is nested too deeply to trace: recording needs two of the levels that Python allows.",
                "Move its inner part to a helper.",
            )
        self._loaded(path)
        return code
