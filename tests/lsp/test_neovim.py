"""The set-up in the docs mends the example in a real Neovim."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support.projects import REPOSITORY


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_the_documented_setup_mends_the_example(project, tmp_path):
    buggy = (REPOSITORY / "tests/samples/scores/scores.py").read_text()
    project.write({"scores.py": buggy})
    setup, seen = tmp_path / "init.lua", tmp_path / "seen.json"
    setup.write_text(re.search(r"```lua\n(.*?)```", (REPOSITORY / "docs/guide.md").read_text(), re.S)[1])
    folders = {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "CACHE", "DATA", "STATE")}
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    session = f"luafile {Path(__file__).with_name('neovim_session.lua')}"
    subprocess.run(
        ["nvim", "--headless", "-n", "-u", setup, "scores.py", "-c", session],
        cwd=project.root,
        env={**os.environ, **folders, "PATH": path, "SEEN": str(seen)},
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=600,
    )

    shown = json.loads(seen.read_text())
    assert "error" not in shown
    assert "returned 1, expected 3" in shown["diagnostic"]
    assert "score = 55" in shown["hover"]
    assert shown["text"] == buggy.replace("score > passing", "score >= passing")
