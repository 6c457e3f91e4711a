"""An all-clear is never given for what did not run."""

import asyncio
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from assertdebug.reporting import perform
from assertdebug.request import StartAtTest
from tests.support.projects import TRACE_ONLY

DOUBLE = {
    "m.py": "def double(n):\n    return 2 * n\n",
    "test_m.py": "import m\ndef test_m(): assert m.double(2) == 4\n",
}
INDIRECT = {"shop.py": "import m\ndef price(): return m.double(5)\n"}
ASSERTING = replace(TRACE_ONLY, assertions=True)


@pytest.mark.parametrize(
    ("test", "outcome", "words"),
    [
        ("assert price() == 11\n", "failure", "10 == 11"),
        (
            "@pytest.fixture(scope='module')\ndef seen():\n    yield\n    assert price() == 11\ndef test(seen): pass\n",
            "error",
            "teardown",
        ),
        ("@pytest.fixture\ndef seen():\n    yield\n    assert price() == 11\ndef test(seen): pass\n", "failure", "11"),
        ("def test():\n    while True: pass\n    price()\n", "error", "case-timeout"),
        ("def test():\n    import os; os._exit(1)\n    price()\n", "error", "Could not tell"),
        ("import m\ndef test(missing):\n    m.double(1)\n", "error", "fixture 'missing' not found"),
        ("import absent, m\ndef test(): pass\n", "error", "Install absent"),
        ("@pytest.mark.xfail(strict=True)\ndef test(): assert price() == 10\n", "failure", "xfail"),
        ("def test(): assert 1 == 2\n", "no_failure", "Set aside"),
    ],
    ids=["collection", "shared teardown", "teardown", "timeout", "death", "set-up", "import", "xfail", "unrelated"],
)
def test_a_test_that_fails_outside_the_call(project, test, outcome, words):
    project.write({**DOUBLE, **INDIRECT, "test_z.py": f"import pytest\nfrom shop import price\n{test}"})
    report = project.trace("m.py::double", case_timeout=0.5)
    assert report.outcome == outcome
    assert words in " ".join([report.error, *(finding.message for finding in report.findings), *report.warnings])


def test_a_suite_that_is_cut_short(project):
    slow = "import time\ndef test_slow(): time.sleep(100)\ndef test_last(): pass\n"
    report = project.write({**DOUBLE, "test_z.py": slow}).trace("m.py::double", budget=8, case_timeout=200)
    assert (report.outcome, "Only 1 of 3 tests ran" in report.error) == ("error", True)


def test_a_picked_test_that_the_budget_cuts_off(project):
    slow = "import time, pytest\n@pytest.mark.parametrize('wait', [0, 100])\ndef test(wait): time.sleep(wait)\n"
    report = project.write({"test_z.py": slow}).trace("test_z.py::test", start=StartAtTest, budget=5, case_timeout=200)
    assert report.outcome == "error"


@pytest.mark.parametrize(
    "code",
    [
        "import time; time.sleep(1)\ndef f(xs: list[int]) -> int:\n    return xs[len(xs)]\n",
        "def f(xs: list[int]) -> int:\n    import slow\n    return xs[len(xs)]\n",
        "async def f(xs: list[int]) -> int:\n    return xs[len(xs)]\n",
    ],
    ids=["at the top", "inside", "async"],
)
def test_a_slow_import_hides_no_crash(project, code):
    project.write(
        {
            "m.py": code,
            "slow.py": "import time\nend = time.process_time() + 0.6\nwhile time.process_time() < end: pass\n",
        }
    )
    report = project.debug("m.py::f", strategy=ASSERTING)
    assert (report.outcome, "IndexError" in report.findings[0].message) == ("failure", True)


def test_inputs_that_all_go_wrong_are_no_all_clear(project):
    report = project.write({"m.py": "def f(key: str) -> int:\n    return {}[key]\n"}).debug(
        "m.py::f", strategy=ASSERTING
    )
    assert report.outcome != "no_failure"


def test_a_timeout_error_of_a_stage_is_not_taken_for_the_end_of_the_budget(project):
    async def command(*_):
        raise asyncio.TimeoutError

    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(perform(project.write(DOUBLE).request("m.py::double"), None, command))


def test_the_budget_ends_a_stage_that_never_yields(project):
    async def command(*_):
        while True:
            pass

    report = asyncio.run(perform(project.write(DOUBLE).request("m.py::double", budget=0.5), None, command))
    assert (report.outcome, "budget of 0.5 s ran out" in report.error) == ("error", True)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_ctrl_c_ends_a_stage_that_never_yields(project):
    script = """
        import signal, sys
        from assertdebug.cli.main import main
        from assertdebug.reporting import perform
        from assertdebug import api

        signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background inherits it ignored.

        async def busy(*_):
            print("busy", flush=True)
            while True: pass

        api.debug = lambda request, listener: perform(request, listener, busy)
        sys.exit(main(["debug", "m.py::double", "--json", "--budget", "3600"]))
    """
    project.write({**DOUBLE, "script.py": script})
    with subprocess.Popen(
        [sys.executable, "script.py"], cwd=project.root, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "busy\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


ASKS = "def test(): assert ask() == 11\n"
CHILD = "subprocess.check_output([sys.executable, '-Bc', 'import m; print(m.double(5))'])"


@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        ({"shop.py": "import m\nTEN = m.double(5)\ndef ask(): return TEN\n"}, "error"),
        ({"shop.py": f"import subprocess, sys\ndef ask(): return int({CHILD})\n"}, "failure"),
        ({"shop.py": f"import subprocess, sys\ndef ask(): return int({CHILD.replace('-Bc', '-EBc')})\n"}, "error"),
        ({"shop.py": "import m, absent\n"}, "error"),
        (
            {
                "shop.py": "import functools, m\nask = functools.cache(lambda: m.double(5))\n",
                "test_y.py": "from shop import ask\ndef test(): ask()\n",
            },
            "failure",
        ),
        (
            {
                "shop.py": "SEEN = []\ndef ask(): return SEEN[0]\n",
                "test_a.py": "import shop\ndef test(): shop.SEEN.append(11)\n",
                "test_z.py": "from shop import ask\ndef test(): assert ask() == 11, 'double'\n",
            },
            "no_failure",
        ),
    ],
    ids=["import", "child", "unseen child", "unimportable", "cache", "only in our order"],
)
def test_a_red_test_that_may_depend_on_the_function(project, files, outcome):
    project.write({**DOUBLE, "test_z.py": f"from shop import ask\n{ASKS}", **files})
    assert project.trace("m.py::double").outcome == outcome


def test_generated_inputs_do_not_stand_in_for_a_skipped_test(project):
    test = "import m, pytest\n@pytest.mark.skip\ndef test_m(): assert m.double(2) == 4\n"
    project.write({"m.py": "def double(n: int):\n    return 2 * n\n", "test_m.py": test})
    assert "test_m is skipped" in project.debug("m.py::double", strategy=ASSERTING).error
