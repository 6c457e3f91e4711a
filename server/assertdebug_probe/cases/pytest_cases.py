"""Collects with the project's own pytest, configuration and plugins, and runs its items on demand."""

import contextlib
import re
import sys
from collections.abc import Callable, Generator, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from assertdebug_probe.cases.bare_tests import bare_pytest, fixtures_of
from assertdebug_probe.cases.django_databases import separate_test_databases
from assertdebug_probe.cases.expectations import Comparison
from assertdebug_probe.cases.failures import UnexpectedPass, describe
from assertdebug_probe.cases.hypothesis_tests import hypothesis_test
from assertdebug_probe.cases.pytest_places import is_among_the_usual, places_to_collect
from assertdebug_probe.cases.runnable import Call, OnFailure, Runnable, Suite
from assertdebug_probe.cases.shared_fixtures import SharedFixtures
from assertdebug_probe.cases.shared_set_up import SharedSetUp
from assertdebug_probe.host.unpatched import os
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Status
from assertdebug_probe.protocol.set_up import Case, PytestRun
from assertdebug_probe.watchdog import Stopped

# Options that would write into the project, start other processes, stop early or wait for a keyboard.
_NEUTRAL_OPTIONS = {
    **dict.fromkeys(("xmlpath", "htmlpath", "report_log", "pastebin", "allure_report_dir", "log_file"), None),
    **dict.fromkeys(("usepdb", "trace", "looponfail", "lf", "stepwise", "forked", "json_report", "distload"), False),
    **dict.fromkeys(("numprocesses", "maxfail", "reruns", "verbose"), 0),
    "dist": "no",
    "continue_on_collection_errors": True,
}
_STRICT_XFAIL = "[XPASS(strict)]"


def _case(name: str, path: str, line: int) -> Case:
    return {"kind": "pytest", "id": name, "code": "", "origin": "project", "location": (path, line)}


class PytestCase(Runnable):
    def __init__(self, plugin: "_Plugin", item: Any) -> None:
        self.item = item
        self._plugin = plugin
        path, line, _ = item.location
        own_line = line + 1 if line is not None and item.config.rootpath / path == item.path else 1
        self.case = _case(item.nodeid, os.path.realpath(item.path), own_line)
        # Formatting a traceback costs more than most tests, and nobody reads it.
        item.repr_failure = item._repr_failure_py = lambda *_, **__: "failed"
        self._doctest = getattr(item, "dtest", None)
        self._doctest_names = dict(self._doctest.globs) if self._doctest else {}
        self.parameters = list(getattr(getattr(item, "callspec", None), "params", {}).values())
        self.hypothesis = hypothesis_test(getattr(item, "obj", None))

    def run(self, failed: OnFailure) -> Status:
        if self._doctest:  # doctest empties its namespace after a run, so a second one would raise NameError.
            self._doctest.globs = dict(self._doctest_names)
        with self.hypothesis.running() if self.hypothesis else contextlib.nullcontext():
            return self._plugin.run(self.item, failed)

    def share(self, shared: SharedSetUp) -> None:
        self._plugin.fixtures.shared = shared

    def for_screening(self) -> Call:
        return self._quickest or self.run_or_raise

    def shortcut(self) -> Callable[[OnFailure], object] | None:
        return partial(self._plugin.run_outside, self._quickest) if self._quickest else None

    @cached_property
    def _quickest(self) -> Call | None:
        bare = bare_pytest(self.item)
        call = partial(self._call, bare, fixtures_of(self.item)) if bare else None
        return self.hypothesis.replaying(call or self.run_or_raise) if self.hypothesis else call

    def _call(self, bare: Callable[[dict[str, object]], object], fixtures: dict[str, Any]) -> None:
        values = self._plugin.fixtures.values(self.item, fixtures)
        if values is None:
            self.run_or_raise()
        else:
            bare(values)


class FileCase(Runnable):
    """A test file that the function keeps from being imported. It passes once it imports and its tests pass."""

    def __init__(self, name: str, path: str, error: BaseException | None, tests: list[PytestCase]) -> None:
        self.case = _case(name, path, 1)
        self._error, self._tests = error, tests

    def run(self, failed: OnFailure) -> Status:
        if self._error:
            failed(self._error, None)
            return "failed"
        statuses = {test.run(failed) for test in self._tests}
        return "failed" if "failed" in statuses else "passed" if "passed" in statuses else "skipped"


class _Plugin:
    def __init__(self, context: Context, run: PytestRun, work: Callable[[Suite], None]) -> None:
        self.started = False
        self._unimportable: dict[str, BaseException] = {}
        self._context, self._work = context, work
        self._run, self._skipping = run, set(run["skipping"])
        self._status: Status = "passed"
        self._failed: OnFailure | None = None
        self._comparison: Comparison | None = None
        self.fixtures = SharedFixtures(context)
        ids = [case["id"] for case in context.setup["cases"] if case["kind"] == "pytest"]
        is_named = not context.setup["tests"]["search"] and all("::" in one for one in ids)
        self._wanted = set(ids) if is_named else None
        self._wanted_words = {word for one in ids for word in re.findall(r"\w+", one.partition("[")[0])}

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
        setup, run, given = self._context.setup, self._run, list(config.args)
        if run["usual"] or setup["folder"] != setup["root"]:
            config.args = places_to_collect(given, run, Path(setup["root"]), config.getini("testpaths"))
        for path in (one for one in run["also"] if is_among_the_usual(one, given, run)):
            config.addinivalue_line("python_files", os.path.basename(path))
            if not any(Path(path).is_relative_to(Path(argument).resolve()) for argument in config.args):
                config.args.append(path)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self) -> Generator[None, Any, None]:
        with self._context.watchdog.limit(self._context.setup["import_seconds"]):
            yield

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        return str(collection_path) in self._skipping or None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: object) -> list[object] | None:
        """Making the items of a long file takes longer than running the few that are wanted."""
        is_spare = self._wanted is not None and name.isidentifier() and name not in self._wanted_words
        return [] if is_spare and (collector.istestfunction(obj, name) or collector.istestclass(obj, name)) else None

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if isinstance(node, pytest.Collector):
            error = call.excinfo.value
            self._unimportable[node.nodeid] = error.__cause__ or error
            self._import_failed(node.nodeid, error.__cause__ or error)

    def _import_failed(self, name: str, error: BaseException) -> None:
        failure = describe(error, self._context.places)
        self._context.wire.send({"event": "import_failed", "name": name, "failure": failure})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        tests = [PytestCase(self, item) for item in session.items if not self._wanted or item.nodeid in self._wanted]
        self.started = True
        if "pytest_django" in sys.modules and "django.conf" in sys.modules:
            separate_test_databases(self._context)
        self._work(Suite([*tests, *self._file_cases(tests)], partial(self._leave_fixtures, session)))
        self._leave_fixtures(session, None)
        return True

    def _leave_fixtures(self, session: Any, upcoming: Runnable | None) -> None:
        if upcoming is None or isinstance(upcoming, PytestCase):
            with contextlib.suppress(Stopped), self._context.watchdog.limit(self._context.setup["import_seconds"]):
                self.fixtures.tear_down(session, upcoming.item if upcoming else None)

    def _file_cases(self, tests: list[PytestCase]) -> Iterator[FileCase]:
        context = self._context
        names = [case["id"] for case in context.setup["cases"] if case["kind"] == "pytest" and "::" not in case["id"]]
        if context.setup["tests"]["search"] and context.recorder.recording.reached:
            names += self._unimportable
        for name in names:
            own = [test for test in tests if test.case["id"].startswith(f"{name}::")]
            yield FileCase(name, os.path.join(context.setup["root"], name), self._unimportable.get(name), own)

    def run(self, item: Any, failed: OnFailure) -> Status:
        self._status, self._failed, self._comparison = "passed", failed, None
        try:
            self.fixtures.tear_down(item.session, item)
            item.ihook.pytest_runtest_protocol(item=item, nextitem=item.parent)
        except BaseException as error:
            self._fail(error)
        item._report_sections.clear()
        return self._status

    def run_outside(self, call: Call, failed: OnFailure) -> None:
        """pytest tells of a failed comparison only inside its protocol."""
        explaining = vars(sys.modules["_pytest.assertion.util"])
        before, self._comparison = explaining["_reprcompare"], None
        explaining["_reprcompare"] = self.pytest_assertrepr_compare
        try:
            call()
        except BaseException as error:
            failed(error, self._comparison)
        finally:
            explaining["_reprcompare"] = before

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
            self._fail(call.excinfo.value if call.excinfo else _without_exception(str(report.longrepr)))
        elif report.skipped and self._status == "passed":
            self._status = "skipped"


def _without_exception(explanation: str) -> AssertionError:
    if not explanation.startswith(_STRICT_XFAIL):
        return AssertionError(explanation)
    reason = explanation.removeprefix(_STRICT_XFAIL).strip()
    return UnexpectedPass("It passes, but is marked as a strict xfail" + (f": {reason}" if reason else ""))


def with_pytest_cases(context: Context, run: PytestRun, work: Callable[[Suite], None]) -> bool:
    """Calls `work` inside a pytest session. False if pytest stopped before that."""
    if not hasattr(pytest, "version_tuple"):  # It came with 7.0.
        cause = f"The project has pytest {pytest.__version__}, and 7 or newer is needed."
        context.wire.send({"event": "problem", "cause": cause, "next_step": "Upgrade it."})
        return False
    scratch = context.scratch
    options = [f"--rootdir={context.setup['root']}", f"--basetemp={os.path.join(scratch, 'pytest')}", "--tb=no"]
    options += ["-o", f"cache_dir={os.path.join(scratch, 'cache')}", "-o", f"log_file={os.devnull}"]
    context.overlay.install_in_pytest()
    plugin = _Plugin(context, run, work)
    pytest.main([*run["usual"], *options, *run["arguments"]], plugins=[plugin, plugin.fixtures])
    return plugin.started
