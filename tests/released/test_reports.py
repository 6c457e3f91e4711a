"""The keys of `--json`, the exit statuses that go with them, and the prompt templates. They share their runs."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.released.shapes import NULL, NUMBER, check_shape
from tests.support.projects import ProjectFolder
from tests.support.scripted_model import ScriptedModel, fenced

TEXT = (str, NULL)
VALUES = {"*": str}
STEP = {"line": int, "end_line": int, "values": VALUES, "calls?": [str], "returned?": str, "raised?": str}
FINDING = {
    **dict.fromkeys(["file", "severity", "message", "case"], str),
    **dict.fromkeys(["input", "expected", "actual", "precondition"], TEXT),
    "line": int,
    "test": ({"file": str, "line": int}, NULL),
    "trace": [STEP],
    "blocks": int,
    "replayed": bool,
    "stack": [{"file": str, "line": int, "function": str, "values": VALUES}],
    "opinions": [{"line": int, "end_line": int, "correct": bool, "reason": str, "simulated": bool}],
}
EDIT = {"title": str, "origin": str, "preferred": bool, "checks": [str], "attempt": int, "diff": str, "files": VALUES}
NODE = {"name": str, "file": str, "line": int, "state": str, "children": list}
REPORT = {
    "version": int,
    "outcome": str,
    "error": TEXT,
    "debugger": str,
    "root": TEXT,
    "findings": [FINDING],
    "suspects": [{"file": str, "line": int, "end_line": int, "reason": str}],
    "edits": [EDIT],
    "applied": bool,
    "question": ({"call": str, "options": [str]}, NULL),
    "tree": (NODE | {"children": [NODE]}, NULL),
    "checked": [str],
    "warnings": [str],
    "usage": {"calls": int, "prompt_tokens": int, "completion_tokens": int, "estimated": bool},
    "screened": int,
    "screening_seconds": NUMBER,
}

TEMPLATES = {
    "assertions": "code count expect loops",
    "decompose": "code form",
    "implement_divide": "code context expect name",
    "implement_program": "asserted_name code context expect name rejection required whole",
    "node_cases": "calls code expect failure name parent root sound",
    "repair": "code context expect failure inspected name rejection trace verdicts",
    "simulate": "code example expect",
    "tester": "count expect name specification",
    "triage": "claim evidence examples expect specification",
    "verdicts": "code context count expect failure inspected name questions trace",
}
# The benchmark alone uses these, and it has no project to override them.
BENCHMARK_TEMPLATES = {
    "fix": "code context expect failure name rejection",
    "generate": "call code context expect name rejection",
}
REPLIES = {
    "verdicts": '{"block": 1, "correct": false, "explanation": "It is too short."}',
    "tester": fenced("assert double(4) == 9"),
    "triage": "VERDICT: guess",
    "implement_program": fenced("def unwritten(n):\n    return n + n"),
}
FILES = {
    "pyproject.toml": '[tool.assertdebug]\nprompts = "ours"\nbudget = 120\nmodel-rounds = 1\nworkers = 1\n',
    "app.py": '''
        def combine(a: int, b: int) -> int:
            return a - b

        def last(items: list[int]) -> int:
            return items[-1]

        def greeting(name):
            return name

        def greet(name):
            return greeting(name)

        def double(n: int) -> int:
            """Twice the number."""
            return n * 2

        def unwritten(n):
            """Twice the number."""

        def summary(words):
            # Count long words.
            long = 0
            for word in words:
                if len(word) >= 3:
                    long += 1
                    print(word)

            # Collect initials.
            initials = ""
            for word in words:
                if word:
                    initials += word[0]
                    print(word)
            return f"{long}:{initials}"
    ''',
    "rest.py": "def rest(a, b):\n    return a + b\n",
    "test_rest.py": """
        from rest import rest

        def test_rest():
            assert rest(470, 13) == 457
            assert rest(5, 9) == -4
    """,
    "broken.py": "import no_such_package\n\ndef half(n):\n    return n // 2\n",
}
ALONE = {
    "question": ["debug", "app.py::combine", "--example=combine(2, 2) == 4"],
    "warning": ["debug", "app.py::last"],
    "mended": ["debug", "test_rest.py::test_rest", "--from-test", "--apply"],
}
WITH_A_MODEL = {
    "unmended": ["debug", "app.py::greet", "--example=greet('Ada') == 'Good morning, Ada!'"],
    "sound": ["debug", "app.py::double", "--example=double(3) == 6", "--density=sparse"],
    "unrunnable": ["debug", "broken.py::half"],
    "assert": ["assert", "app.py::double", "--density=dense"],
    "decompose": ["decompose", "app.py::summary"],
    "implement": ["implement", "app.py::unwritten", "--example=unwritten(3) == 6"],
}


def template_of(prompt: str) -> str:
    found = re.search(r"Our own (\w+)", prompt)
    return found[1] if found else ""


def run(name: str, folder: Path) -> tuple[int, dict, set[str]]:
    project = ProjectFolder(folder).write(FILES)
    for template, variables in TEMPLATES.items():
        project.write({f"ours/{template}.md": f"Our own {template}\n\n${' $'.join(variables.split())}"})
    with ScriptedModel(lambda prompt: REPLIES.get(template_of(prompt), "Nothing to say.")) as server:
        status, report = project.cli_json(*ALONE.get(name) or (*WITH_A_MODEL[name], *server.arguments))
    return status, report, set(map(template_of, server.prompts))


@pytest.fixture(scope="module")
def made():
    return {}


@pytest.fixture
def runs(made, tmp_path):
    """Each run's status, its report and the templates that it used. They are made once, in plain surroundings."""
    if not made:
        names = [*WITH_A_MODEL, *ALONE]
        with ThreadPoolExecutor(2) as pool:
            made.update(zip(names, pool.map(lambda name: run(name, tmp_path / name), names), strict=True))
    return made


def test_the_report_keeps_its_keys_and_their_types(runs):
    check_shape([report for _, report, _ in runs.values()], REPORT)


def test_the_exit_status_follows_the_outcome(runs):
    seen = {name: (status, report["outcome"], report["applied"]) for name, (status, report, _) in runs.items()}
    assert seen["sound"] == seen["assert"] == seen["decompose"] == seen["implement"] == (0, "no_failure", False)
    assert seen["question"] == seen["unmended"] == (1, "failure", False)
    assert (seen["mended"], seen["unrunnable"]) == ((0, "no_failure", True), (2, "error", False))


def test_the_report_keeps_its_words(runs):
    reports = [report for _, report, _ in runs.values()]
    assert {report["version"] for report in reports} == {1}
    assert {report["debugger"] for report in reports} >= {"debugpy", "none"}
    assert {finding["severity"] for report in reports for finding in report["findings"]} >= {"error", "warning"}
    origins = {edit["origin"] for report in reports for edit in report["edits"]}
    assert origins >= {"search", "model", "assertions", "decomposition"}


def test_each_template_can_be_overridden_with_all_its_variables(runs):
    # A template with an unknown variable is never sent.
    assert set().union(*(used for _, _, used in runs.values())) >= set(TEMPLATES)


@pytest.mark.parametrize("name", BENCHMARK_TEMPLATES)
def test_the_benchmarks_templates_keep_their_variables(name):
    text = (Path(__file__).parents[2] / "prompts" / f"{name}.md").read_text("utf-8")
    assert set(re.findall(r"\$\{?(\w+)", text)) >= set(BENCHMARK_TEMPLATES[name].split())
