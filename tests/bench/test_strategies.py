"""The engine under the benchmark. Only the model is scripted, so these say nothing of how well it repairs."""

import pytest

from assertdebug.bench.experiment import STRATEGIES, SWITCHES, Experiment, Strategy
from tests.bench import rows
from tests.support.scripted_model import ScriptedModel, fenced

QUICK = ["--without=debugpy", "--without=assertions"]
SOUND = fenced(rows.DECLARATION + rows.SOUND)
BUGGY = fenced(rows.DECLARATION + rows.BUGGY)
LUCKY = fenced(rows.DECLARATION + "    return length - gap + 1\n")
MARKER = "marker_731"


def marked(row):
    """The marker is in the hidden test and in the reference, as a name, a text and a number."""
    secret = f"    {MARKER} = '{MARKER}' and 731731\n"
    return row | {"test": row["test"] + secret, "canonical_solution": secret + row["canonical_solution"]}


def test_search_mends_a_slip_and_the_row_says_how(bench):
    summary = bench.run([rows.human_eval_fix()], "--strategy=search", *QUICK, "--html=page.html")
    [result] = bench.results
    assert (summary["tasks"], summary["right"], summary["wrong"], summary["detected"]) == (1, 1, 0, 1)
    assert (result["version"], result["origin"], result["faulty_lines"]) == (1, "search", [3])
    assert result["fault_rank"] and result["screened"] and 0 < result["first_fix_seconds"] <= result["seconds"]
    assert result["finding"]["trace"][-1]["values"]["spans"] == "2"
    assert "-    return spans - 1" in bench.project.read("page.html")
    again = bench.project.cli_json("bench", "run.jsonl", "--compare=run.jsonl")[1]
    assert again["right"] == again["compared"][0]["right"] == 1


def test_a_row_runs_as_a_project_with_one_pytest_test(bench):
    assert bench.run([rows.human_eval_fix()], "--strategy=search", "--as-project")["right"] == 1
    assert bench.results[0]["finding"]["case"] == "test_program.py::test_program"


def test_a_fix_that_only_passes_the_examples_is_wrong_and_a_second_run_asks_nothing(bench):
    with ScriptedModel(LUCKY) as server:
        options = ["--strategy=feedback", *server.arguments]
        first = bench.run([rows.ldb()], *options)
        bench.output.unlink()
        second = bench.run([rows.ldb()], *options)
    assert (first["right"], first["wrong"], first["model_calls"], first["tokens"]) == (0, 1, 1, 120)
    assert list(first["by_attempt"]) == ["model, round 1"]
    assert (second["wrong"], second["cached_calls"], len(server.requests)) == (1, 1, 1)


def test_generation_scores_the_first_draft_as_before(bench):
    draft, mended = (fenced(f"def widen(items, item):\n    return items{tail}") for tail in ("", " + (item,)"))
    with ScriptedModel(draft, mended) as server:
        summary = bench.run([rows.mbpp_plus()], "--strategy=pycapsule", *server.arguments)
    assert (summary["before"]["count"], summary["after"]["count"], summary["model_calls"]) == (0, 1, 2)
    assert "def widen(arg1: tuple, arg2: int)" in server.prompts[0] and "Add an item" in server.prompts[0]


def test_search_mends_a_generated_program_without_the_model(bench):
    with ScriptedModel(lambda _: BUGGY) as server:
        summary = bench.run([rows.human_eval()], "--mode=generate", "--strategy=search", *server.arguments)
    assert (summary["before"]["count"], summary["detected"], len(server.requests)) == (0, 1, 1)


def test_generation_by_agents_scores_the_debugged_code(bench):
    with ScriptedModel(lambda prompt: SOUND if "has a bug" in prompt else BUGGY) as server:
        summary = bench.run([rows.human_eval_plus()], "--strategy=assertions", "--without=tester", *server.arguments)
    assert (summary["before"]["count"], summary["right"], summary["detected"]) == (0, 1, 1)
    assert "Split this" in server.prompts[0] and "+    return spans + 1" in bench.results[0]["diff"]


@pytest.mark.parametrize(
    "options", [["--strategy=default", "--without=search"], ["--strategy=assertions", "--mode=generate"]], ids=str
)
def test_hidden_tests_and_the_reference_never_reach_a_prompt_or_the_engines_folder(
    bench, tmp_path, monkeypatch, options
):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    files = {}

    def reply(prompt):
        files.update({path.name: path.read_text() for path in temporary.glob("assertdebug-bench-*/*.*")})
        return BUGGY

    with ScriptedModel(reply) as server:
        bench.run([marked(rows.ldb())], *options, "--rounds=1", "--without=debugpy", *server.arguments)
    seen = "\n".join([*server.prompts, *files.values()])
    assert "program.py" in files and "fence_posts(4, 2)" in seen and "How many posts" in seen
    assert MARKER not in seen and "731731" not in seen and "(9, 3)" not in seen


def test_the_marker_does_show_once_the_full_tests_are_visible(bench):
    row = rows.ldb(test=f"def check(candidate):\n    assert candidate(9, 3) == len('{MARKER}') - 6\n")
    with ScriptedModel(SOUND) as server:
        assert bench.run([row], "--strategy=feedback", "--tests=full", *server.arguments)["right"] == 1
    assert MARKER in server.prompts[0]


def test_the_reference_answers_questions_only_when_asked_to(bench):
    row = rows.ldb(
        solution="def area(width: int, height: int) -> int:\n    return width - height\n",
        entry_point="area",
        canonical_solution="def area(width, height):\n    return width * height\n",
        given_tests=["assert area(2, 2) == 4"],
        test="assert area(3, 5) == 15",
    )
    alone = bench.run([row], "--strategy=search", *QUICK)
    bench.output.unlink()
    helped = bench.run([row], "--strategy=search", "--questions=3", *QUICK)
    assert (alone["questions"], alone["preferred"]) == (0, 0)
    assert helped["right"] == 1 and 1 <= helped["questions"] <= 3


def test_each_switch_turns_off_one_part_of_the_editors_strategy():
    assert STRATEGIES["default"] == Strategy()
    for switch in SWITCHES:
        varied = vars(Experiment("", "", without=(switch,)).engine_strategy)
        assert varied.items() - vars(Strategy()).items() == {(switch.replace("-", "_"), False)}
