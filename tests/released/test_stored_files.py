"""What the release wrote is still understood: marked assertions, benchmark results and caches."""

import json
import sys

from tests.released.shapes import NULL, NUMBER, check_shape
from tests.released.stored_files import SCORE, ask, bench, reply_entry, score_entry, stored_text
from tests.support.scripted_model import ScriptedModel, error

EXPERIMENT = {
    **dict.fromkeys(["dataset", "data_digest", "mode", "tests", "strategy", "granularity", "density"], str),
    **dict.fromkeys(["plus", "model", "python"], (str, NULL)),
    "without": [str],
    "rounds": int,
    "budget": NUMBER,
    "questions": int,
    "as_project": bool,
}
COUNTS = """tasks not_run crashed engine_errors bugs detected warned right wrong preferred preferred_right
preferred_wrong broken false_alarms sound_warned known_faults fault_ranked_first fault_in_top_three questions
model_tasks model_calls cached_calls tokens"""
MEDIANS = "median_fault_rank median_seconds median_first_fix_seconds median_screened_per_second"
RATE = {"count": int, "total": int, "rate": NUMBER, "low": NUMBER, "high": NUMBER}
GROUPS = {"*": dict.fromkeys(["tasks", "before", "after", "right", "wrong"], int)}
SUMMARY = {
    "experiment": EXPERIMENT,
    "seconds": NUMBER,
    **dict.fromkeys(COUNTS.split(), int),
    **dict.fromkeys(MEDIANS.split(), (*NUMBER, NULL)),
    **dict.fromkeys(["before", "after", "after_preferred"], RATE),
    **dict.fromkeys(["by_attempt", "by_bug_kind", "by_difficulty"], GROUPS),
}
ROW_TEXTS = """task status note bug_kind difficulty failure_before failure_after outcome origin specification program
title diff"""
ROW_COUNTS = """version error_findings warning_findings fixes attempt questions screened model_calls cached_calls
prompt_tokens completion_tokens"""
STEP = {"line": int, "end_line": int, "values": {"*": str}}
FINDING = {"line": int, "severity": str, "message": str, "case": str, "trace": [STEP], "omitted_steps": int}
ROW = {
    "experiment": EXPERIMENT,
    **dict.fromkeys(ROW_TEXTS.split(), str),
    **dict.fromkeys(ROW_COUNTS.split(), int),
    **dict.fromkeys(["before", "after", "preferred"], bool),
    **dict.fromkeys(["seconds", "screening_seconds"], NUMBER),
    "first_fix_seconds": (*NUMBER, NULL),
    "faulty_lines": [int],
    "fault_rank": (int, NULL),
    "finding": (FINDING, NULL),
    "warnings": list,
}


def test_assertions_that_the_release_added_are_removed(project):
    project.write({"app.py": stored_text("asserted.py.txt")})
    for function in ("total", "larger", "ends", "drain", "spread"):
        assert project.cli("assert", f"app.py::{function}", "--remove", "--apply", "--json").returncode == 0
    assert project.read("app.py") == stored_text("plain.py.txt")


def test_stored_results_open_and_the_summary_keeps_its_keys(project):
    varied = json.loads(stored_text("results.jsonl"))
    varied["experiment"] |= {"plus": "more", "model": "m", "python": "python3", "without": ["tester"]}
    project.write({"run.jsonl": stored_text("results.jsonl"), "varied.jsonl": json.dumps(varied)})
    runs = [
        project.cli_json("bench", one, f"--compare={other}", "--html=page.html")
        for one, other in (("run.jsonl", "varied.jsonl"), ("varied.jsonl", "run.jsonl"))
    ]
    check_shape([summary for _, summary in runs], {"version": int, **SUMMARY, "compared": [SUMMARY]})
    assert [(status, summary["right"], summary["compared"][0]["right"]) for status, summary in runs] == [(0, 1, 1)] * 2
    assert "width // size - 1" in project.read("page.html")


def test_stored_results_resume_and_a_new_row_keeps_its_keys(project):
    project.write({"run.jsonl": stored_text("results.jsonl")})
    summary = bench(project, "--limit=2", "--strategy=search", "--output=run.jsonl")
    old, new = map(json.loads, project.read("run.jsonl").splitlines())
    stored = json.loads(stored_text("results.jsonl"))
    assert (summary["right"], old["seconds"], new["task"]) == (2, stored["seconds"], "Tiles/1")
    assert new["experiment"].items() >= stored["experiment"].items()
    check_shape([new], ROW | {"experiment": dict})


def test_a_stored_score_is_found_again(project):
    project.write({score_entry(sys.executable): stored_text("score.json")})
    bench(project, *SCORE, "--output=run.jsonl", SCORED_BY="a new run")
    assert "the release" in json.loads(project.read("run.jsonl"))["failure_before"]


def test_a_stored_reply_is_found_again(project):
    with ScriptedModel(error(401, "No key")) as server:
        # A prompt's wording may change, so the first run only shows what is asked now.
        ask(project, server)
        project.write({reply_entry(server.requests[0].body): stored_text("reply.json")})
        server.requests.clear()
        summary = ask(project, server)
    assert (summary["right"], summary["cached_calls"], summary["tokens"], server.requests) == (1, 1, 120, [])
