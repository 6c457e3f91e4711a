"""Runs a command, a script or a module with its arguments, as Python would, but in this process."""

import atexit
import contextlib
import gc
import os
import random
import runpy
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from assertdebug_probe.cases.console import Console
from assertdebug_probe.cases.expected_call import BadExpectation, ExpectedCall
from assertdebug_probe.cases.runnable import OnFailure, Runnable
from assertdebug_probe.load.scripts import OutOfInput
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Status
from assertdebug_probe.protocol.set_up import Case, Command


class CommandCase(Runnable):
    def __init__(self, context: Context, case: Case, command: Command) -> None:
        self.case = case
        self._context, self._command = context, command
        self._console = Console(context.scratch, command["stdin"])
        self._hidden: dict[str, ModuleType] = {}

    def run(self, failed: OnFailure) -> Status:
        errors: list[BaseException] = []
        is_rerun = bool(self._context.setup["worker"])
        with self._context.reruns.afresh() if is_rerun else contextlib.nullcontext(), self._surroundings(errors):
            try:
                self._run_to_the_end(errors)
            except BaseException as error:
                errors.append(error)
            if errors and isinstance(errors[0], BadExpectation):
                next_step = "Write a Python expression. It is evaluated in the function's module."
                self._context.wire.send({"event": "problem", "cause": str(errors[0]), "next_step": next_step})
                return "skipped"
            if errors:
                failed(_explained(errors[0]), None)
            elif not is_rerun:
                atexit._run_exitfuncs()
        if not is_rerun:
            gc.collect()  # It closes the files that the script left open.
        self.output = self._console.printed()
        return "failed" if errors else "passed"

    def _run_to_the_end(self, errors: list[BaseException]) -> None:
        expectation, threads = self._command["expectation"], set(threading.enumerate())
        with ExpectedCall(self._context, expectation, errors.append) if expectation else contextlib.nullcontext():
            try:
                self._start()
            except SystemExit as ending:
                if not (ending.code is None or (isinstance(ending.code, int) and ending.code == 0)):
                    raise
            _join_threads(threads)

    def _start(self) -> None:
        if not self._command["arguments"]:
            assert self.case["location"]
            self._context.load(self.case["location"][0])
            return
        first, *rest = self._command["arguments"]
        run_as_main = vars(runpy)["_run_module_as_main"]
        path = os.path.abspath(first)
        if first == "-m":
            self._enter(os.getcwd(), [first, *rest[1:]])
            run_as_main(rest[0])
        elif os.path.isdir(path):
            self._enter(path, [first, *rest])
            run_as_main("__main__", alter_argv=False)
        else:
            self._enter(os.path.dirname(os.path.realpath(path)), [first, *rest])
            loader, namespace = SourceFileLoader("__main__", path), vars(sys.modules["__main__"])
            namespace.update(__file__=path, __cached__=None, __loader__=loader)
            exec(loader.get_code("__main__") or "", namespace)

    def _enter(self, folder: str, arguments: list[str]) -> None:
        sys.argv, sys.path = arguments, [folder, *self._context.plain_import_path]
        # A file named `random.py` hides the library's module, which only we have imported so far.
        for name in (file.removesuffix(".py") for file in os.listdir(folder) if file.endswith(".py")):
            origin = getattr(getattr(sys.modules.get(name), "__spec__", None), "origin", None) or ""
            if name in sys.stdlib_module_names and os.path.isabs(origin):
                self._hidden[name] = sys.modules.pop(name)

    @contextlib.contextmanager
    def _surroundings(self, errors: list[BaseException]) -> Iterator[None]:
        def note_crash(crash: Any) -> None:
            if not isinstance(crash.exc_value, SystemExit):
                errors.append(crash.exc_value)

        before = sys.argv, sys.path, sys.modules["__main__"], threading.excepthook
        folder, depth = os.getcwd(), sys.getrecursionlimit()
        try:
            sys.path, threading.excepthook = list(sys.path), note_crash
            sys.modules["__main__"] = ModuleType("__main__")
            vars(sys.modules["__main__"])["__builtins__"] = sys.modules["builtins"]
            os.chdir(self._command["folder"])
            random.seed(self._context.setup["seed"])
            with self._console.attached():
                yield
        finally:
            sys.argv, sys.path, sys.modules["__main__"], threading.excepthook = before
            sys.modules.update(self._hidden)
            sys.setrecursionlimit(depth)
            os.chdir(folder)


def _explained(error: BaseException) -> BaseException:
    if type(error) is EOFError and "EOF when reading a line" in str(error):
        advice = "Ran out of input. Pipe in a line for each question that it asks"
        return OutOfInput(advice).with_traceback(error.__traceback__)
    return error


def _join_threads(older: set[threading.Thread]) -> None:
    while waiting := [one for one in threading.enumerate() if one not in older and not one.daemon]:
        # A pool that nobody shut down waits for Python to exit. It must still work in the next run.
        for name, flag in (("thread", "_shutdown"), ("process", "_global_shutdown")):
            if (pools := sys.modules.get(f"concurrent.futures.{name}")) and all(map(_is_in_a_pool, waiting)):
                pools._python_exit()
                setattr(pools, flag, False)
        min(waiting, key=_is_in_a_pool).join()
        older.update(one for one in waiting if not one.is_alive())


def _is_in_a_pool(thread: threading.Thread) -> bool:
    worker = getattr(thread, "_target", None) or type(thread)
    return str(getattr(worker, "__module__", "")).startswith("concurrent.futures")
