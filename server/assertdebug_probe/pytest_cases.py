"""Collects with the project's own pytest, configuration and plugins, and runs its items on demand."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from assertdebug_probe.context import Context, OnFailure, Runnable
from assertdebug_probe.failures import Comparison, describe
from assertdebug_probe.guard import Blocked

# Options that would write into the project, start other processes, stop early or wait for a keyboard.
_NEUTRAL_OPTIONS = {
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "pastebin", "allure_report_dir", "log_file"), None),
    **dict.fromkeys(("usepdb", "trace", "looponfail", "lf", "stepwise", "forked", "json_report", "distload"), False),
    **dict.fromkeys(("numprocesses", "maxfail", "reruns", "verbose"), 0),
    "dist": "no",
    "continue_on_collection_errors": True,
}


class PytestCase:
    def __init__(self, plugin: "_Plugin", item: Any) -> None:
        self.item = item
        self._plugin = plugin
        path, line, _ = item.location
        own_line = line + 1 if line is not None and item.config.rootpath / path == item.path else 1
        self.case = {"kind": "pytest", "id": item.nodeid, "location": [os.path.realpath(item.path), own_line]}
        # Formatting a traceback costs more than most tests, and nobody reads it.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
        self._doctest = getattr(item, "dtest", None)
        self._doctest_names = dict(self._doctest.globs) if self._doctest else {}

    def run(self, failed: OnFailure) -> str:
        if self._doctest:  # doctest empties its namespace after a run, so a second one would raise NameError.
            self._doctest.globs = dict(self._doctest_names)
        return self._plugin.run(self.item, failed)


class FileCase:
    """A test file that the function keeps from being imported. It passes once it imports and its tests pass."""

    def __init__(self, name: str, path: str, error: BaseException | None, tests: list[PytestCase]) -> None:
        self.case = {"kind": "pytest", "id": name, "location": [path, 1]}
        self._error, self._tests = error, tests

    def run(self, failed: OnFailure) -> str:
        if self._error:
            failed(self._error, None)
            return "failed"
        statuses = {test.run(failed) for test in self._tests}
        return next((status for status in ("failed", "passed") if status in statuses), "skipped")


class _Plugin:
    def __init__(self, context: Context, work: Callable[[Sequence[Runnable]], None]) -> None:
        self.started = False
        self._unimportable: dict[str, BaseException] = {}
        self._context, self._work = context, work
        self._files = context.setup["pytest"]
        self._status = ""
        self._failed: OnFailure | None = None
        self._comparison: Comparison | None = None
        self._fixtures_that_reached: set[object] = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        early_config.known_args_namespace.cov_source = []  # pytest-cov would trace, and write .coverage.
        outcome = yield
        cause = getattr(outcome.excinfo[1], "__cause__", None) if outcome.excinfo else None
        if cause:
            self._import_failed("conftest.py", cause)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        for name, value in _NEUTRAL_OPTIONS.items():
            if hasattr(config.option, name):
                setattr(config.option, name, value)
        for path in self._files["also"]:
            config.addinivalue_line("python_files", os.path.basename(path))
            if not any(Path(path).is_relative_to(Path(argument).resolve()) for argument in config.args):
                config.args.append(path)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        with self._context.watchdog.limit(self._context.setup["import_seconds"]):
            yield

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if isinstance(node, pytest.Collector):
            error = call.excinfo.value
            self._unimportable[node.nodeid] = error.__cause__ or error
            self._import_failed(node.nodeid, error.__cause__ or error)

    def _import_failed(self, name: str, error: BaseException) -> None:
        self._context.wire.send("import_failed", name=name, failure=describe(error, self._context.places))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        tests = [PytestCase(self, item) for item in session.items]
        self.started = True
        self._work([*tests, *self._file_cases(tests)])
        self._tear_down(session, None)
        return True

    def _tear_down(self, session: Any, next_item: Any) -> None:
        """Fixtures of wider scope stay up until an item outside their scope runs. Their errors are not that item's."""
        try:
            session._setupstate.teardown_exact(next_item)
        except (Exception, pytest.fail.Exception) as error:
            if not self._context.guard.blocked and not isinstance(error, Blocked):
                cause = f"The teardown of a shared fixture raised {type(error).__name__}."
                self._context.problem(cause, "`python -m pytest` shows where.")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        """A shared fixture runs for its first test only, and the later ones depend on the function as much."""
        recording = self._context.recorder.recording
        reached, recording.reached = recording.reached, False
        yield
        if recording.reached and fixturedef.scope != "function":
            self._fixtures_that_reached.add(fixturedef)
        recording.reached |= reached

    def _uses_a_fixture_that_reached(self, item: Any) -> bool:
        definitions = item._fixtureinfo.name2fixturedefs.values() if hasattr(item, "_fixtureinfo") else ()
        return any(each in self._fixtures_that_reached for overrides in definitions for each in overrides)

    def _file_cases(self, tests: list[PytestCase]) -> Iterator[FileCase]:
        context = self._context
        names = [case["id"] for case in context.setup["cases"] if case["kind"] == "pytest" and "::" not in case["id"]]
        if context.setup["search"] and context.recorder.recording.reached:
            names += self._unimportable
        for name in names:
            own = [test for test in tests if test.case["id"].startswith(f"{name}::")]
            yield FileCase(name, os.path.join(context.setup["root"], name), self._unimportable.get(name), own)

    def run(self, item: Any, failed: OnFailure) -> str:
        self._status, self._failed, self._comparison = "passed", failed, None
        try:
            self._tear_down(item.session, item)
            if self._fixtures_that_reached and self._uses_a_fixture_that_reached(item):
                self._context.recorder.recording.reached = True
            item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        except BaseException as error:
            self._fail(error)
        item._report_sections.clear()
        return self._status

    def _fail(self, error: BaseException) -> None:
        if self._status != "failed" and self._failed:
            self._status = "failed"
            self._failed(error, self._comparison)

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        self._comparison = (op, left, right)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed:
            self._fail(call.excinfo.value if call.excinfo else AssertionError(str(report.longrepr)))
        elif report.skipped and self._status == "passed":
            self._status = "skipped"


def with_pytest_cases(context: Context, work: Callable[[Sequence[Runnable]], None]) -> bool:
    """Calls `work` inside a pytest session. False if pytest stopped before that."""
    if not hasattr(pytest, "version_tuple"):  # It came with 7.0.
        context.problem(f"The project has pytest {pytest.__version__}, and 7 or newer is needed.", "Upgrade it.")
        return False
    scratch = context.setup["scratch"]
    options = [f"--rootdir={context.setup['root']}", f"--basetemp={os.path.join(scratch, 'pytest')}", "--tb=no"]
    options += ["-o", f"cache_dir={os.path.join(scratch, 'cache')}", "-o", f"log_file={os.devnull}"]
    context.overlay.install_in_pytest()
    plugin = _Plugin(context, work)
    pytest.main([*options, *context.setup["pytest"]["arguments"]], plugins=[plugin])
    return plugin.started
