"""Runs that name no function: from the failing tests, or from a command."""

import json
import subprocess
import sys

import pytest

from assertdebug.bench.experiment import Strategy

SEARCH = Strategy(debugpy=False, assertions=False, hierarchy=False)
TWO_BUGS = {
    "sizes.py": "def largest(xs):\n    return min(xs)\n",
    "names.py": "def shout(name):\n    return name.lower()\n",
    "test_all.py": """
        import pytest
        from names import shout
        from sizes import largest
        @pytest.mark.parametrize("xs, wanted", [([1, 5, 2], 5), ([7, 3], 7), ([4], 4)], ids=["a b", "c::d", "one"])
        def test_largest(xs, wanted): assert largest(xs) == wanted
        def test_shout(): assert [shout("Ann"), shout("bo b")] == ["ANN", "BO B"]
    """,
}
SCRIPT = """
import sys
def double(x):
    return x + 2
def main(words):
    print([double(int(word)) for word in words])
main(sys.argv[1:])
"""


def test_a_crash_that_the_guard_never_lets_come_is_not_mended_by_leaving_early(project):
    script = """
        import sys
        def main():
            parts = int(sys.argv[1])
            with open("ledger.txt", "a") as out:
                out.write("charged")
            print(900 // (parts - 1))
        main()
    """
    finished = project.write({"post.py": script}).cli("run", "--json", "--budget", "20", "--", "post.py", "1")
    report = json.loads(finished.stdout)
    assert (finished.returncode, report["edits"]) == (1, [])
    assert any("allow-write" in warning for warning in report["warnings"])


def test_last_failures_going_first_make_no_other_test_fail(project):
    tests = "seen = []\ndef test_a():\n    seen.append(1)\n    assert len(seen) == 1\n"
    tests += "def test_b():\n    seen.append(2)\n    assert len(seen) == 1\n"
    project.write({"test_order.py": tests, ".pytest_cache/v/cache/lastfailed": '{"test_order.py::test_b": true}'})
    _, report = project.cli_json("debug")
    assert "test_b" in json.dumps(report) and "test_a" not in json.dumps(report)


def test_one_of_several_tasks_is_opened_alone_and_stands_under_the_call_that_made_it(project):
    code = """
        import asyncio
        async def send(batch):
            await asyncio.sleep(0)
            return len(batch)
        async def send_all(batches):
            return sum(await asyncio.gather(*(send(batch) for batch in batches)))
        print(asyncio.run(send_all(["a", "bb", "ccc"])))
    """
    printed = project.write({"s.py": code}).cli("run", "--call", "send#2", "--", "s.py").stdout
    assert "send(batch='bb')" in printed and "send(batch='ccc')" not in printed
    assert "send_all › send" in printed


def test_several_bugs_are_each_traced_and_mended_together(project):
    status, report = project.write(TWO_BUGS).cli_json("debug", "--apply")
    assert [(one["file"], one["trace"][0]["function"]) for one in report["findings"]] == [
        ("sizes.py", "largest"),
        ("names.py", "shout"),
    ]
    assert (status, report["applied"]) == (0, True) and report["edits"][0]["title"].startswith("All 2 together")
    assert "max(xs)" in project.read("sizes.py") and "name.upper()" in project.read("names.py")


def test_a_bug_with_no_fix_does_not_block_the_other(project):
    project.write({**TWO_BUGS, "names.py": "def shout(name):\n    raise NotImplementedError\n"})
    project.write({".pytest_cache/v/cache/lastfailed": json.dumps({"test_all.py::test_shout": True})})
    report = project.debug_tests(strategy=SEARCH, budget=40)
    assert [(cause.target.qualname, bool(cause.fixes)) for cause in report.causes] == [
        ("shout", False),
        ("largest", True),
    ]


@pytest.mark.parametrize("words", [("--test", "test_all.py::test_largest[c::d]"), ("test_all.py::test_largest[c::d]",)])
def test_a_test_is_named_as_pytest_prints_it_and_any_call_can_be_opened(project, words):
    status, report = project.write(TWO_BUGS).cli_json("debug", *words, "--call", "largest#1")
    assert (status, [one["input"] for one in report["findings"]]) == (1, ["largest(xs=[7, 3])"])


def test_an_edit_that_mends_some_and_breaks_another_is_a_diagnosis_and_no_fix(project):
    tests = """
        from m import is_adult
        def test_18(): assert is_adult(18)
        def test_old(): assert is_adult(40) and not is_adult(17)
        def test_stale(): assert not is_adult(18)
    """
    project.write({"m.py": "def is_adult(age):\n    return age > 18\n", "test_m.py": tests})
    report = project.debug_tests(strategy=SEARCH, budget=40)
    assert not report.fixes
    assert "mends" in report.suspects[0].reason and "test_stale" in report.suspects[0].reason


def test_a_failing_test_of_the_command_line_does_not_block_the_fix(project):
    tests = """
        import subprocess, sys
        from sizes import largest
        def test_child():
            code = "from sizes import largest; print(largest([1, 2]))"
            assert subprocess.check_output([sys.executable, "-c", code]) == b"2\\n"
        def test_here(): assert largest([1, 5, 2]) == 5
    """
    project.write({"sizes.py": TWO_BUGS["sizes.py"], "test_sizes.py": tests})
    fix = project.debug_tests(strategy=SEARCH, budget=40).fixes[0]
    assert "max(xs)" in fix.candidate.changes[0].after.text and not fix.preferred


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("debug", "--test", "test_all.py::test_none"), "test_none"),
        (("debug", "--test", "absent.py"), "absent.py"),
        (("debug", "--example", "1"), "--example needs a function"),
        (("debug", "--test", "test_all.py::test_shout", "--call", "shot"), "It calls: shout"),
        (("debug", "--test", "test_all.py::test_shout", "--call", "shout#3"), "from #1 to #2"),
        (("run", "--", "absent.py"), "absent.py"),
        (("run", "--", "-m", "absent"), "absent"),
        (("run", "--should-return", "1", "--", "names.py"), "needs a call"),
    ],
)
def test_bad_input_names_its_cause(project, words, cause):
    finished = project.write(TWO_BUGS).cli(*words)
    assert finished.returncode == 2 and cause in finished.stderr and "Traceback" not in finished.stderr


def test_no_failure_only_where_tests_ran_and_passed(project):
    assert "no test" in project.write({"m.py": "X = 1\n"}).cli("debug").stderr.lower()
    project.write({"test_m.py": "def test_it(): pass\n"})
    assert project.debug_tests().outcome == "no_failure"
    project.write({"test_n.py": "import absent\n"})
    assert "Install absent" in project.debug_tests().error


def test_a_script_that_ends_well_lists_its_calls_and_takes_a_correction(project):
    project.write({"s.py": SCRIPT})
    printed = project.cli("run", "--", "s.py", "2", "5").stdout
    assert "[4, 7]" in printed and "double#2(x=5)" in printed and "--should-return" in printed
    command = [sys.executable, "-m", "assertdebug", "run", "--json", "--call", "double#2", "--should-return", "10"]
    finished = subprocess.run([*command, "--", "s.py", "2", "5"], cwd=project.root, input=b"", capture_output=True)
    report = json.loads(finished.stdout)
    assert (finished.returncode, report["suspects"][0]["function"]) == (1, "double")
    assert any("x * 2" in edit["files"]["s.py"] for edit in report["edits"])
