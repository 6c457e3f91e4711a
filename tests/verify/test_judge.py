"""`verify` takes any patch, and says of each test what became of it."""

import textwrap
from dataclasses import replace

import pytest

from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source
from assertdebug.values.text import SourceText
from assertdebug.verify.judge import Depth, verify
from tests.support.stages import on_baseline

PRICES = "RATE = 2\ndef price(n):\n    return n + RATE\ndef label(n):\n    return f'{n} items'\n"
TESTS = """
    from prices import *
    def test_price(): assert price(3) == 6
    def test_two(): assert price(2) == 4
    def test_label(): assert label(2) == "2 items"
    def test_other_bug(): assert label(1) == "1 item"
"""
MENDED = PRICES.replace("n + RATE", "n * RATE")


@pytest.fixture
def judge(project):
    """Takes the new text of each file."""
    project.write({"prices.py": PRICES, "test_prices.py": TESTS})

    def change(name, text):
        path = project.root / name
        before = read_source(path) if path.exists() else SourceText(path, "")
        return minimal_change(before, textwrap.dedent(text).lstrip("\n"))

    def run(texts, budget=None, **settings):
        patch = tuple(change(name, text) for name, text in texts.items())

        async def work(run, function, baseline):
            return await verify(run.workspace, baseline, patch, run.budget)

        return on_baseline(project.request("prices.py::price", **settings), work, budget)[0]

    return run


def states(verdict):
    return {one.case.id.rpartition("::")[2]: one.state for one in verdict.cases}


def gaps(verdict):
    return {one.case.id.rpartition("::")[2]: one.gap for one in verdict.left}


def test_each_test_has_a_state_and_each_edited_function_is_compared(judge):
    verdict = judge({"prices.py": MENDED})
    assert states(verdict) == {
        "test_price": "mended",
        "test_two": "passes",
        "test_label": "passes",
        "test_other_bug": "still_failing",
    }
    [compared] = verdict.compared
    # The two real calls show a difference, so no more are made.
    assert (compared.function.name, compared.calls, verdict.left, verdict.unlisted) == ("price", 2, [], None)
    n = int(compared.difference.call.strip("price()"))
    assert (compared.difference.before.literal, compared.difference.after.literal) == (str(n + 2), str(n * 2))


def test_module_level_code_a_new_module_and_a_new_test_file(judge, project):
    before = project.files()
    verdict = judge(
        {
            "prices.py": MENDED.replace("RATE = 2", "from rates.table import RATE"),
            "rates/table.py": "RATE = 2\n",
            "test_new.py": "from prices import *\ndef test_new(): assert price(5) == 10\ndef test_bad(): assert 0\n",
        }
    )
    assert states(verdict).items() >= {"test_price": "mended", "test_new": "passes", "test_bad": "broken"}.items()
    assert (verdict.unloaded, project.files()) == ((), before)


def test_an_edit_of_a_test_is_run_as_edited(judge):
    verdict = judge({"test_prices.py": TESTS.replace("== 6", "== 5").replace("def test_two", "def helper")})
    assert (states(verdict)["test_price"], gaps(verdict)) == ("mended", {"test_two": "gone"})


def test_every_edited_file_must_be_loaded(judge, project):
    project.write({"unused.py": "LIMIT = 1\n"})
    assert judge({"prices.py": MENDED, "unused.py": "LIMIT = 2\n"}).unloaded == (project.root / "unused.py",)


def test_a_test_file_that_no_longer_imports_is_broken(judge, project):
    project.write({"test_rate.py": "from prices import RATE\ndef test_rate(): assert RATE\n"})
    verdict = judge({"prices.py": MENDED.replace("RATE", "FACTOR")})
    assert states(verdict)["test_rate.py"] == "broken"


def test_a_function_that_uses_a_name_which_the_patch_binds_is_compared(judge, project):
    cube = "def cube(n: int):\n    return pow(n, 3)\n"
    project.write({"prices.py": PRICES + cube})
    verdict = judge({"prices.py": "from math import pow\n" + MENDED + cube})
    assert {one.function.name: bool(one.difference) for one in verdict.compared} == {"price": True, "cube": True}


def test_a_new_attempt_shows_behind_one_that_the_old_code_makes_too(judge, project):
    logging = "def log(name):\n    try: open(name, 'a')\n    except OSError: pass\n"
    old = PRICES.replace("    return n +", "    log('audit')\n    return n +") + logging
    project.write({"prices.py": old})
    new = old.replace("n + RATE", "n * RATE")
    assert not judge({"prices.py": new}).does_harm
    assert "secrets" in judge({"prices.py": new.replace("log('audit')", "log('audit'); log('secrets')")}).objection


def test_a_test_that_the_guard_stops_is_left_only_if_it_can_depend_on_the_patch(judge, project):
    tests = """
        import functools, pytest
        from prices import price
        cached = functools.cache(price)
        def test_fills_the_cache(): assert cached(2) == 4
        def test_writes(): open("out", "w").close()
        def test_writes_then_reads_the_cache():
            open("out", "w").close()
            assert cached(2) == 4
    """
    project.write({"test_writing.py": tests})
    assert gaps(judge({"prices.py": MENDED})) == {"test_writes_then_reads_the_cache": "guard"}


def test_a_file_that_the_guard_keeps_from_importing_is_left_if_its_import_calls_the_function(judge, project):
    head = "import prices\nopen('log', 'w').close()\n"
    project.write({"test_log.py": head + "def test_log(): pass\n"})
    assert gaps(judge({"prices.py": MENDED})) == {}
    project.write({"test_log.py": head + "FIVE = prices.price(3)\ndef test_log(): assert FIVE == 5\n"})
    assert gaps(judge({"prices.py": MENDED})) == {"test_log": "guard"}


def test_a_python_child_sees_the_patch_where_programs_may_run(judge, project):
    call = "subprocess.check_output([sys.executable, '-Bc', 'import prices; print(prices.price(3))'])"
    project.write({"test_child.py": f"import subprocess, sys\ndef test_child(): assert int({call}) == 5\n"})
    assert gaps(judge({"prices.py": MENDED})) == {"test_child": "child process"}
    assert states(judge({"prices.py": MENDED}, allow_programs=True))["test_child"] == "broken"


def test_a_child_that_reads_the_disk_does_not_see_the_patch(judge, project):
    call = "subprocess.check_output([sys.executable, '-IBc', 'exec(open(\"prices.py\").read()); print(price(3))'])"
    project.write({"test_child.py": f"import subprocess, sys\ndef test_child(): assert int({call}) == 5\n"})
    assert gaps(judge({"prices.py": MENDED}, allow_programs=True)) == {"test_child": "child process"}


def test_tests_outside_the_users_selection_run_too_and_only_guarded(judge, project):
    tests = "from prices import price\ndef test_far(): assert price(0) == 2\ndef test_deploy(): open('out', 'w')\n"
    project.write({"test_far.py": tests})
    verdict = judge({"prices.py": MENDED}, tests=("test_prices.py",))
    assert (states(verdict)["test_far"], gaps(verdict)) == ("broken", {"test_deploy": "guard"})
    assert not (project.root / "out").exists()


def test_a_test_that_needs_an_earlier_one_is_judged_after_it(judge, project):
    tests = """
        from prices import label, price
        made = []
        def test_make(): made.append(price(0))
        def test_use(): assert label(made[0]) == "2 items"
    """
    project.write({"test_state.py": tests})
    assert states(judge({"prices.py": MENDED}))["test_use"] == "broken"


IMPORT = "from prices import price\n"
DISTANT_TESTS = {
    "slower than a case may be": {
        "test_z.py": IMPORT + "import time\ndef test_z():\n    end = time.process_time() + 1.3\n"
        "    while time.process_time() < end: pass\n    assert price(0) == 2\n"
    },
    "red only in our order": {
        "shared.py": IMPORT + "SEEN = []\ndef fill(): SEEN.append(price(0))\n",
        "test_a.py": "import shared\ndef test_a(): shared.fill()\n",
        "test_z.py": "import shared  # price\ndef test_z(): assert shared.SEEN == [2]\n",
    },
    "in a file that pytest passes over": {
        "shop.py": IMPORT,
        "tests.py": "import shop\ndef test_z(): assert getattr(shop, 'pri' + 'ce')(0) == 2\n",
    },
    "through runpy": {"test_z.py": "import runpy\ndef test_z(): assert runpy.run_path('prices.py')['price'](0) == 2\n"},
}


@pytest.mark.parametrize("files", DISTANT_TESTS.values(), ids=DISTANT_TESTS)
def test_a_test_that_the_baseline_did_not_see_pass_can_still_break(judge, project, files):
    project.write(files)
    assert states(judge({"prices.py": MENDED}, budget=10))["test_z"] == "broken"


def test_a_test_that_fails_alone_is_not_shown_to_be_independent(judge, project):
    tests = (
        "SEEN = []\ndef test_a(): SEEN.append(price(0))\ndef test_b():\n    open('out', 'w')\n    assert SEEN[0] == 2\n"
    )
    project.write({"test_z.py": IMPORT + tests})
    assert gaps(judge({"prices.py": MENDED})) == {"test_b": "guard"}


def test_a_strict_xfail_that_the_patch_makes_pass_is_left(judge, project):
    project.write(
        {"test_z.py": IMPORT + "import pytest\n@pytest.mark.xfail(strict=True)\ndef test_z(): assert price(5) == 10\n"}
    )
    assert gaps(judge({"prices.py": MENDED})) == {"test_z": "mark"}


def test_ordinary_oddities_leave_no_test(judge, project):
    tests = """
        import os, subprocess, pytest
        from prices import price
        @pytest.mark.parametrize("name", [os.urandom(4).hex()])
        def test_changing_id(name): assert price(2) == 4
        def test_plain_tool(): subprocess.run(["echo"], check=True)
        @pytest.mark.skip
        def test_skipped(): price(1)
        @pytest.mark.xfail
        def test_expected_to_fail(): assert price(1) == 0
    """
    project.write({"test_z.py": tests})
    verdict = judge({"prices.py": MENDED})
    assert (verdict.left, verdict.unlisted, verdict.does_harm) == ([], None, False)


def test_in_a_long_suite_the_tests_named_after_the_edited_function_go_first(project):
    slow = "import os, time\ndef test_slow():\n    while os.path.exists('slow'): time.sleep(0.05)\n"
    own = "from prices import label\ndef test_the_label(): assert label(2) == '2 items'\n"
    project.write({"prices.py": PRICES, "test_a.py": slow, "test_z.py": own})

    async def work(run, function, baseline):
        project.write({"slow": ""})
        others = {case: replace(result, seconds=1000) for case, result in baseline.others.items()}
        patch = (minimal_change(function.source, PRICES.replace("items", "things")),)
        return await verify(run.workspace, replace(baseline, others=others), patch, run.budget, Depth.SUITE)

    verdict, _ = on_baseline(project.request("prices.py::price", "price(1) == 3"), work)
    assert (states(verdict)["test_the_label"], gaps(verdict)) == ("broken", {"test_slow": "time"})
