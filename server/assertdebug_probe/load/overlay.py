"""Makes imports compile the text that the server supplied, saved or not, in place of cached bytecode."""

import ast
import contextlib
import importlib.machinery
import importlib.util
import linecache
import re
import runpy
from collections.abc import Callable
from types import CodeType
from typing import Any

from assertdebug_probe.host.unpatched import io, os
from assertdebug_probe.protocol.events import Event
from assertdebug_probe.protocol.set_up import SetUp, TracedFunction
from assertdebug_probe.record.block_probes import Site, instrument


class Overlay:
    """It reports each path whose supplied text was really compiled."""

    def __init__(self, setup: SetUp, sites: list[Site], report: Callable[[Event], None]) -> None:
        self.sources = setup["sources"]
        self.rewrites: dict[str, Callable[[ast.Module, str], None]] = {}
        self._functions, self._sites, self._report = setup["traced"], sites, report
        self._is_bare = bool(setup["debugger"] and setup["debugger"]["start"] != "failure")

    def install(self) -> None:
        """Every finder ends in this loader, also those of editable installs."""
        loader = importlib.machinery.SourceFileLoader
        original = loader.get_code

        def get_code(instance: Any, name: str) -> CodeType | None:
            filename = instance.get_filename(name)
            return self.compile(filename) if self.supplies(filename) else original(instance, name)

        loader.get_code = get_code  # type: ignore[method-assign,assignment]
        self._install_in_runpy()

    def _install_in_runpy(self) -> None:
        """`runpy.run_path` reads a script itself."""
        module: Any = runpy
        original = module._get_code_from_file

        def get_code_from_file(*arguments: str) -> Any:
            code = original(*arguments)  # Before Python 3.12 the file's name comes with it.
            if not self.supplies(arguments[-1]):
                return code
            return (self.compile(arguments[-1]), *code[1:]) if isinstance(code, tuple) else self.compile(arguments[-1])

        module._get_code_from_file = get_code_from_file

    def install_in_pytest(self) -> None:
        """pytest loads test files, conftest.py and plugins itself, to rewrite their asserts."""
        from _pytest.assertion import rewrite

        hook = rewrite.AssertionRewritingHook
        original = hook.exec_module

        def exec_module(instance: Any, module: Any) -> None:
            filename = module.__spec__.origin
            if not self.supplies(filename):
                original(instance, module)
                return
            if self._is_as_saved(filename):  # Rewriting a long file's asserts takes as long as starting pytest.
                self._report({"event": "loaded", "path": os.path.realpath(filename)})
                original(instance, module)
                return

            def rewrite_asserts(tree: ast.Module, text: str) -> None:
                rewrite.rewrite_asserts(tree, text.encode(), filename, instance.config)

            exec(self.compile(filename, rewrite_asserts), vars(module))

        hook.exec_module = exec_module  # type: ignore[method-assign,assignment]
        # A warm process has imported the plugins, and many projects make an error of any warning.
        hook._warn_already_imported = lambda *_: None  # type: ignore[method-assign]

    def supplies(self, filename: str) -> bool:
        return os.path.realpath(filename) in self.sources

    def _is_as_saved(self, filename: str) -> bool:
        path = os.path.realpath(filename)
        if all(function["path"] != path for function in self._functions):
            with contextlib.suppress(OSError, ValueError, SyntaxError), io.open_code(path) as file:
                return importlib.util.decode_source(file.read()) == self.sources[path]
        return False

    def compile(self, filename: str, rewrite: Callable[[ast.Module, str], None] | None = None) -> CodeType:
        path = os.path.realpath(filename)
        text, rewrite = self.sources[path], rewrite or self.rewrites.get(path)
        lines = [f"{line}\n" for line in re.split(r"\r\n|\r|\n", text.rstrip("\r\n"))]
        linecache.cache[filename] = (len(text), None, lines, filename)

        def build(functions: list[TracedFunction]) -> CodeType:
            tree = ast.parse(text, filename)
            instrument(tree, functions, self._sites, self._is_bare)
            if rewrite:
                rewrite(tree, text)
            return compile(tree, filename, "exec", dont_inherit=True)

        functions = [function for function in self._functions if function["path"] == path]
        try:
            code = build(functions) if functions or rewrite else compile(text, filename, "exec", dont_inherit=True)
        except (SyntaxError, RecursionError):
            code = build([])
            cause = "The function is nested too deeply to trace: recording needs two of the levels that Python allows."
            self._report({"event": "problem", "cause": cause, "next_step": "Move its inner part to a helper."})
        self._report({"event": "loaded", "path": path})
        return code
