"""Implement, with a scripted model and real runs."""

import asyncio
import subprocess
import sys
from dataclasses import replace

import pytest

from assertdebug.api import implement
from assertdebug.bench.experiment import Strategy
from assertdebug.bench.strategies import agents_of
from assertdebug.source.files import write_changes
from tests.support.scripted_model import ScriptedModel, fenced

STUB = '''
import math  # Stays as it is.


def spread(readings):
    """The gap between the largest and the smallest of the readings that are not None."""
    raise NotImplementedError
'''
EXAMPLE = "spread([3, None, 10]) == 7"
PLAN = '''
def known(readings):
    """The readings that are not None."""
    assert len(readings) > 0
    result = ...
    assert None not in result
    return result

def spread(readings):
    values = known(readings)
    return max(values) - min(values)
'''
KNOWN = """
def known(readings):
    kept = []
    for reading in readings:
        if reading is not None:
            kept.append(reading)
        assert len(kept) <= len(readings)
    return kept
"""
WHOLE = """
def spread(readings):
    values = [reading for reading in readings if reading is not None]
    result = max(values) - min(values)
    assert result >= 0
    return result
"""
MARKS = {
    "divide": "Split this",
    "program": "Write the Python function",
    "repair": "has a bug",
    "dispute": "Someone guessed",
}
NO_TESTER = Strategy(tester=False, search=False, repair="feedback")
WITH_TESTER = replace(NO_TESTER, tester=True, divide=False)


def role(prompt):
    return next((name for name, mark in MARKS.items() if mark in prompt), "tester")


@pytest.fixture
def run(project):
    """Gives the report, and the roles in which the model was asked."""

    def run(strategy=NO_TESTER, examples=(EXAMPLE,), stub=STUB, function="spread", **replies):
        project.write({"gauge.py": stub})

        def reply(prompt):
            text = replies.get(role(prompt), "I cannot say.")
            return fenced(text) if "def " in text or "assert " in text else text

        with ScriptedModel(reply) as server:
            request = project.request(f"gauge.py::{function}", *examples, model=server.model())
            report = asyncio.run(implement(request, agents=agents_of(strategy)))
        run.prompts = server.prompts
        assert project.read("gauge.py") == stub.lstrip("\n")
        return report, [role(prompt) for prompt in server.prompts]

    return run


def texts(report):
    return [fix.candidate.changes[0].after.text for fix in report.fixes]


def test_the_function_comes_with_and_without_assertions_and_with_tests_that_pass(run, project):
    report, roles = run(divide=PLAN, program=KNOWN)
    asserted, plain = texts(report)
    assert roles == ["divide", "program"] and "None not in result" in run.prompts[1]
    for claim in ("len(readings) > 0", "len(kept) <= len(readings)", "None not in kept"):
        assert f"assert {claim}" in asserted
    assert "assert" not in plain and plain.startswith("import math  # Stays as it is.") and "The gap between" in plain
    assert [fix.preferred for fix in report.fixes] == [True, False] and report.usage.calls == 2
    write_changes(report.fixes[0].candidate.changes)
    tests = subprocess.run([sys.executable, "-m", "pytest"], cwd=project.root, capture_output=True, text=True)
    assert "1 passed" in tests.stdout


@pytest.mark.parametrize("wrong", ["len(result) == len(readings)", "len(result) < limit"])
def test_a_wrong_subtask_assertion_is_withdrawn_and_the_code_is_left_alone(run, wrong):
    report, roles = run(divide=PLAN.replace("    assert None", f"    assert {wrong}\n    assert None"), program=KNOWN)
    asserted, _ = texts(report)
    assert roles == ["divide", "program"]
    assert wrong.replace("result", "kept") not in asserted and "assert None not in kept" in asserted
    assert any(f"Withdrew the assertion `{wrong}` in known" in line for line in report.checked)


def test_an_assertion_with_a_side_effect_never_reaches_the_file_and_a_checker_goes_with_its_assertion(run):
    checker = "def is_gap(value):\n    return value >= 0\n"
    program = checker + WHOLE.replace("assert result >= 0", "assert values.pop()\n    assert is_gap(result)")
    asserted, plain = texts(run(replace(NO_TESTER, divide=False), program=program)[0])
    assert "assert is_gap(result)" in asserted and "pop" not in asserted and "is_gap" not in plain


def test_the_debugger_starts_in_the_subtask_whose_assertion_broke(run):
    mended = KNOWN.replace("        assert len(kept) <= len(readings)\n", "")
    report, roles = run(divide=PLAN, program=KNOWN.replace("is not None", "!= 0"), repair=mended)
    assert roles == ["divide", "program", "repair"] and report.usage.calls == 3
    assert "`known` has a bug" in run.prompts[2] and "None not in result" in run.prompts[2]
    assert "is not None" in texts(report)[0] and "assert None not in kept" in texts(report)[0]


def test_code_that_fails_the_users_case_is_not_offered(run):
    report, roles = run(replace(NO_TESTER, debugger=False, divide=False), program=WHOLE.replace(" - ", " + "))
    assert (report.outcome, report.fixes, roles) == ("failure", (), ["program"])
    assert "not offered" in report.findings[0].message


def test_a_wrong_test_is_left_out_and_a_right_one_is_kept(run):
    tests = "assert spread([1, 1]) == 0\nassert spread([2, 4]) == 6"
    report, roles = run(WITH_TESTER, program=WHOLE, tester=tests, dispute="VERDICT: guess")
    saved = report.fixes[0].candidate.changes[1].after.text
    assert roles == ["program", "tester", "dispute"] and "max(values)" not in run.prompts[1]
    assert "[1, 1]" in saved and "[2, 4]" not in saved and "[2, 4]" in report.warnings[0]
    assert report.fixes[0].checks == ("passes 2 cases, 1 written by the model",)


def test_the_code_is_mended_for_a_test_that_is_upheld(run):
    slip = WHOLE.replace("reading is not None", "reading")
    replies = {"program": slip, "tester": "assert spread([0, 4]) == 4", "dispute": "VERDICT: code", "repair": WHOLE}
    report, roles = run(WITH_TESTER, **replies)
    assert roles == ["program", "tester", "dispute", "repair"] and "is not None" in texts(report)[0].split('"""')[2]


def test_without_the_programmers_assertions_none_are_asked_for_or_kept(run):
    report, _ = run(replace(NO_TESTER, divide=False, programmer_assertions=False), program=WHOLE)
    assert "assert" not in run.prompts[0]
    assert [fix.candidate.title for fix in report.fixes] == ["Implement spread without assertions"]


def test_a_method_is_written_against_its_doctest_when_the_split_is_of_no_use(run):
    stub = (
        'class Gauge:\n    def double(self, x):\n        """\n        >>> Gauge().double(2)\n        4\n        """\n'
    )
    report, roles = run(examples=(), stub=stub, function="Gauge.double", program="def double(self, x): return 2 * x")
    assert roles == ["divide", "program"] and texts(report) == [stub + "        return 2 * x\n"]


def test_the_models_code_runs_guarded_even_while_it_is_debugged(run, project):
    project.write({"precious.txt": "kept"})
    report, roles = run(program="import os\ndef spread(readings):\n    os.remove('precious.txt')\n    return 7")
    assert project.read("precious.txt") == "kept" and not report.fixes and "repair" in roles


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stub": "def spread(readings):\n    return 7\n"}, "spread has a body already."),
        ({"stub": "def spread(readings): ...\n"}, "Nothing says what spread should do."),
        ({}, "The model wrote no usable code for spread."),
        ({"examples": (), "program": WHOLE}, "No case was seen to pass"),
    ],
)
def test_what_cannot_be_implemented_says_why(run, options, message):
    report, _ = run(**options)
    assert report.outcome == "error" and report.error.startswith(message) and not report.fixes


def test_with_no_model_it_says_that_it_needs_one(project):
    status, report = project.write({"gauge.py": STUB}).cli_json("implement", "gauge.py::spread")
    assert status == 2 and report["error"].startswith("Implementing spread needs a model.")


def test_the_projects_own_tests_count_and_search_mends_a_slip_with_no_further_call(run, project):
    project.write({"test_gauge.py": f"from gauge import spread\n\ndef test_spread():\n    assert {EXAMPLE}\n"})
    report, roles = run(Strategy(tester=False, divide=False), (), program=WHOLE.replace(" - ", " + "))
    assert roles == ["program"] and "max(values) - min(values)" in texts(report)[0]
    assert report.fixes[0].checks == ("passes 1 test",) and len(report.fixes[0].candidate.changes) == 1
