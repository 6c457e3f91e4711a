"""A pytest plugin that runs in a library's own interpreter. It reads `asked.json` beside it, and writes `seen.json`.

It always reports `outcomes`. It can be asked for:

- `tests`: run only these ids.
- `calls_in`: a package or module. Reports `calls`: for each test, the functions of it that ran, as `FILE::NAME`, and
  whether test code called them itself.
- `lines_in`: a package or module. Reports `lines`: for each of its lines that the test `red` covers, how many of the
  tests in `passing` do so too. This needs coverage.py on the path.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Generator
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

import pytest

ASKED = json.loads(Path(__file__).with_name("asked.json").read_text())
ROOT = os.getcwd()
# An endless loop is stopped by processor time, which a busy machine does not stretch.
TEST_SECONDS = 30 if "calls_in" in ASKED or "lines_in" in ASKED else 10
LOCAL_HOSTS = (None, "", "localhost", "0.0.0.0", "::", "::1", os.uname().nodename)

outcomes: dict[str, str] = {}
calls: dict[str, dict[str, bool]] = {}
refused: list[str] = []
meter: Any = None


def portable(nodeid: str) -> str:
    """Some parameters hold the project's path, which differs from copy to copy."""
    return nodeid.replace(ROOT, "")


@cache
def library_file(filename: str, code: str) -> str | None:
    path = Path(os.path.relpath(filename, ROOT))
    if path.is_relative_to(code) and not {"test", "tests"} & set(path.parts):
        return path.as_posix()
    return None


def refuse_outside_hosts(event: str, arguments: tuple[Any, ...]) -> None:
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host not in LOCAL_HOSTS and not str(host).startswith("127."):
        refused.append(host)
        raise OSError(f"{host} is not this machine")


def stop(*_: object) -> None:
    raise TimeoutError


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    sys.addaudithook(refuse_outside_hosts)
    # A project's own options must not start pytest-cov, which takes the tracer.
    early_config.known_args_namespace.cov_source = []
    return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, object, object]:
    if hasattr(config.option, "numprocesses"):
        config.option.numprocesses = 0
    return (yield)


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.failed or refused:
        outcomes[report.nodeid] = "uncollected"
    refused.clear()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if "tests" in ASKED:
        wanted = set(ASKED["tests"])
        items[:] = [item for item in items if portable(item.nodeid) in wanted]


def pytest_collection_finish() -> None:
    global meter
    if "lines_in" in ASKED:
        import coverage

        code = os.path.join(ROOT, ASKED["lines_in"])
        meter = coverage.Coverage(data_file=None, config_file=False, include=[code, f"{code}/*"])
        meter.set_option("run:disable_warnings", ["no-data-collected", "trace-changed"])
        meter.start()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    test = portable(item.nodeid)
    if meter:
        meter.switch_context(test)
    if "calls_in" in ASKED:
        watch(calls.setdefault(test, {}))
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, TEST_SECONDS)
    try:
        return (yield)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        sys.setprofile(None)
        if refused:
            outcomes[test] = "failed"
        refused.clear()


def watch(entered: dict[str, bool]) -> None:
    code = ASKED["calls_in"]

    def note(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and (file := library_file(frame.f_code.co_filename, code)):
            name = f"{file}::{getattr(frame.f_code, 'co_qualname', frame.f_code.co_name).replace('<locals>.', '')}"
            # Frames of the standard library and of dependencies do not come between a caller and its callee.
            caller = frame.f_back
            while caller and not caller.f_code.co_filename.startswith(ROOT + os.sep):
                caller = caller.f_back
            direct = caller is not None and not library_file(caller.f_code.co_filename, code)
            entered[name] = entered.get(name, False) or direct

    threading.setprofile(note)
    sys.setprofile(note)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        outcomes[portable(report.nodeid)] = "failed"
    elif report.passed and report.when == "call":
        outcomes.setdefault(portable(report.nodeid), "passed")


def covered_lines() -> dict[str, dict[int, int]]:
    meter.stop()
    data = meter.get_data()
    passing = {test for test in ASKED["passing"] if outcomes.get(test) == "passed"}
    return {
        file: {
            line: len(passing.intersection(tests))
            for line, tests in data.contexts_by_lineno(filename).items()
            if ASKED["red"] in tests
        }
        for filename in data.measured_files()
        if (file := library_file(filename, ASKED["lines_in"]))
    }


def pytest_sessionfinish() -> None:
    seen = {"outcomes": outcomes, "calls": calls, "lines": covered_lines() if meter else {}}
    Path(__file__).with_name("seen.json").write_text(json.dumps(seen))
