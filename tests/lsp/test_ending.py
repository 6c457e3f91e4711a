"""Nothing outlives a run that is cancelled, or a server that is killed."""

import asyncio
import os

import psutil
import pytest

from tests.support.lsp_client import PATIENCE

WAITS = '''
    import pathlib, subprocess, sys, time

    def wait():
        """
        >>> wait()
        """
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        pathlib.Path({flag!r}).touch()
        time.sleep(600)
'''


async def eventually(condition):
    for _ in range(PATIENCE * 10):
        if condition():
            return
        await asyncio.sleep(0.1)
    pytest.fail("it never came true")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", ["cancel", "kill"])
async def test_no_process_or_file_is_left(project, start, tmp_path, monkeypatch, how):
    flag, scratch = tmp_path / "started", tmp_path / "temporary"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    project.write({"app.py": WAITS.format(flag=str(flag)), "pyproject.toml": "[tool.assertdebug]\ncase-timeout = 500"})
    before, path = project.files(), project.root / "app.py"
    editor = await start(settings=lambda _: {"budget": 900})
    run = asyncio.ensure_future(editor.debug(path, "time.sleep(600)\n"))
    await eventually(flag.exists)
    family = psutil.Process(editor.process.pid).children(recursive=True)
    assert len(family) >= 3 and list(scratch.iterdir())

    if how == "cancel":
        warm = next((one.pid for one in family if "--warm" in one.cmdline()), None)
        family = [one for one in family if os.getpgid(one.pid) != warm]  # Those stay for the next run.
        editor.notify("window/workDoneProgress/cancel", token=editor.progress[0]["token"])
        await run
        assert editor.progress[-1]["value"]["kind"] == "end"
        assert await editor.lenses(path) == [] and editor.messages == []
    else:
        run.cancel()
        editor.process.kill()
    await eventually(lambda: all(map(is_gone, family)))
    assert project.files() == before
    assert list(scratch.iterdir()) == []
