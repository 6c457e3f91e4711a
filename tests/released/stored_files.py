"""The files in `stored/`, and the runs that make and read them."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from tests.support.projects import ProjectFolder
from tests.support.scripted_model import ScriptedModel

STORED = Path(__file__).with_name("stored")
SEARCH = ["--tasks=0", "--strategy=search"]
SCORE = ["--tasks=2", "--strategy=none"]
ASK = ["--tasks=0", "--strategy=feedback", "--model=scripted"]


def stored_text(name: str) -> str:
    return (STORED / name).read_text("utf-8")


def bench(project: ProjectFolder, *options: str, **variables: str) -> dict:
    shutil.copy(STORED / "tasks.jsonl", project.root)
    usual = ["--cache=cache", "--workers=1", "--budget=120"]
    status, summary = project.cli_json("bench", "tasks.jsonl", *usual, *options, env=os.environ | variables)
    assert status == 0
    return summary


def ask(project: ProjectFolder, server: ScriptedModel) -> dict:
    """An address in the environment is no part of a reply's key, so the server's port does not matter."""
    return bench(project, *ASK, OPENAI_BASE_URL=server.url)


def reply_entry(request: dict) -> str:
    """Where the release keeps the reply to a request."""
    limit = request.get("max_completion_tokens") or request["max_tokens"]
    prompt = _digest([["scripted", "--model=scripted", "--model-timeout=300.0"], request["messages"], limit])
    return f"cache/bench-1/replies/{_digest([prompt, 0])}.json"


def score_entry(python: str) -> str:
    """Where the release keeps the score of the last task. It depends on the interpreter's path."""
    row = json.loads(stored_text("tasks.jsonl").splitlines()[-1])
    reference, program = (row["declaration"] + row[part] for part in ("canonical_solution", "buggy_solution"))
    key = [row["entry_point"], reference, f"{row['test']}\ncheck({row['entry_point']})\n", [], 0.0, "", 5.0]
    return f"cache/bench-1/scores/{_digest([_digest([os.path.realpath(python), key]), program])}.json"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
