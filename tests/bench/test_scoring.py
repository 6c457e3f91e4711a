"""Scores come from real, guarded processes."""

import sys
from dataclasses import replace

import pytest

from assertdebug.bench.cache import Cache
from assertdebug.bench.datasets import dataset_from, judged_with, plus_file_beside
from assertdebug.bench.examiner import Examiner
from assertdebug.bench.rows import read_rows
from assertdebug.bench.scoring import Scorer
from assertdebug.bench.tasks import AnswerKey
from tests.bench import rows

SOUND = rows.DECLARATION + rows.SOUND
KEY = AnswerKey("fence_posts", SOUND, "assert fence_posts(4, 2) == 3")


@pytest.fixture
def scorer(tmp_path):
    return lambda key, python=sys.executable: Scorer(key, Examiner(python), Cache(tmp_path / "cache"))


def load(path, row):
    return dataset_from(read_rows(rows.write_rows(path, row)))


@pytest.mark.parametrize(
    ("name", "row", "sound", "slip"),
    [
        ("HumanEval", rows.human_eval(), "spans + 1", "3"),
        ("HumanEval-ET", rows.human_eval(test_case_list=["assert fence_posts(7, 2) == 4"]), "// gap", "/ gap"),
        ("HumanEval+", rows.human_eval_plus(), "// gap", "/ gap"),
        ("MBPP", rows.mbpp(), "spans + 1", "3"),
        ("MBPP+", rows.mbpp_plus(), "items + (item,)", "(1, 2, item)"),
        ("BigCodeBench", rows.big_code_bench(), "spans + 1", "3"),
        ("BigCodeBench", rows.big_code_bench(prompt_field="complete_prompt"), "spans + 1", "3"),
    ],
)
async def test_the_reference_passes_and_a_slip_that_fits_the_example_fails(tmp_path, scorer, name, row, sound, slip):
    dataset = load(tmp_path / "set.jsonl", row)
    [task] = dataset.tasks("reference", "examples")
    assert dataset.format.name == name
    assert len(task.problem.checks) == 1
    assert (await scorer(task.key).score(task.untouched)).passed
    assert (await scorer(task.key).score(task.untouched.replace(sound, slip))).kind == "wrong result"


async def test_the_plus_inputs_beside_a_set_expose_a_lucky_fix(tmp_path, scorer):
    dataset = load(tmp_path / "fixes.jsonl", rows.human_eval_fix(5))
    assert plus_file_beside(dataset) is None
    rows.write_rows(tmp_path / "HumanEvalPlus.jsonl.gz", rows.human_eval_plus(task_id="Other/5"))
    [task] = judged_with(dataset, plus_file_beside(dataset)).tasks("repair", "full")
    assert (await scorer(task.key).score(SOUND.replace("//", "/"))).message == "fence_posts(7, 2) gives 4.5, not 4"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("while True: pass", "timeout"),
        ("import os; os._exit(0)", "crash"),
        ("raise SystemExit(0)", "exception"),
        ("return (", "syntax error"),
    ],
)
async def test_a_program_that_never_finishes_the_test_fails(scorer, body, kind):
    assert (await scorer(replace(KEY, cpu_seconds=0.3)).score(f"{rows.DECLARATION}    {body}\n")).kind == kind


async def test_scoring_is_guarded(tmp_path, scorer):
    precious = tmp_path / "precious"
    precious.write_text("kept")
    judgement = await scorer(KEY).score(f"import os\nos.remove({str(precious)!r})\n{SOUND}")
    assert "guard refused" in judgement.message and precious.read_text() == "kept"


async def test_floats_may_differ_by_the_tolerance_and_slow_inputs_judge_nothing(scorer):
    reference = "def half(x):\n    while x < 0: pass\n    return [x / 2]\n"
    key = AnswerKey("half", reference, "", ("(1,)", "(-1,)", "(inf,)"), tolerance=0.01)
    assert (await scorer(key).score("def half(x): return [x / 2 + 0.005]")).passed
    assert not (await scorer(key).score("def half(x): return [x / 2 + 0.05]")).passed


async def test_a_reference_that_answers_nothing_passes_nothing(scorer):
    key = AnswerKey("f", "def f(x): raise ValueError", "", ("(1,)",))
    assert (await scorer(key).score(key.reference)).kind == "no answers"


async def test_no_text_is_run_twice(tmp_path, scorer):
    switch = tmp_path / "switch"
    program = f"import os\nassert not os.path.exists({str(switch)!r})\n{SOUND}"
    assert (await scorer(KEY).score(program)).passed
    switch.touch()
    assert (await scorer(KEY).score(program)).passed
    assert not (await scorer(KEY).score(program + "\n")).passed
