"""Writes `stored/` with whichever release is on the path. See the README."""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from tests.released.stored_files import SCORE, SEARCH, STORED, ask, bench, reply_entry, score_entry, stored_text
from tests.support.lsp_client import LspClient
from tests.support.projects import ProjectFolder
from tests.support.scripted_model import ScriptedModel, fenced


def assertions(project: ProjectFolder) -> dict[str, str]:
    project.write({"app.py": stored_text("plain.py.txt")})
    for function in ("total", "larger", "ends", "drain", "spread"):
        assert project.cli_json("assert", f"app.py::{function}", "--apply")[1]["applied"], function
    return {"asserted.py.txt": project.read("app.py")}


def benchmark(project: ProjectFolder) -> dict[str, str]:
    bench(project, *SEARCH, "--output=results.jsonl")
    bench(project, *SCORE, SCORED_BY="the release")
    with ScriptedModel(fenced("def tiles(width, size):\n    return width // size + 1")) as server:
        ask(project, server)
    return {
        "results.jsonl": project.read("results.jsonl"),
        "score.json": project.read(score_entry(sys.executable)),
        "reply.json": project.read(reply_entry(server.requests[0].body)),
    }


async def dismissals(project: ProjectFolder) -> dict[str, str]:
    path = project.write({"app.py": stored_text("crashing.py.txt")}).root / "app.py"
    async with LspClient(project.root, options={"storage": str(project.root)}) as editor:
        await editor.debug(path, "return")
        await editor.run(await editor.action(path, "return", "^Dismiss"))
    return {"dismissed.json": project.read("dismissed.json").replace(json.dumps(str(path))[1:-1], "FILE")}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        one, two, three = (ProjectFolder(Path(folder) / name) for name in "abc")
        for name, text in (assertions(one) | benchmark(two) | asyncio.run(dismissals(three))).items():
            (STORED / name).write_bytes(text.encode())


if __name__ == "__main__":
    main()
