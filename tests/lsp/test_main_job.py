"""The way from a click to a mended function, over real LSP."""

import asyncio
import sys
import venv

import pytest

from tests.support.projects import REPOSITORY

STREAK = (REPOSITORY / "tests/samples/scores/scores.py").read_text()
MENDED = STREAK.replace("score > passing", "score >= passing")


async def test_an_unsaved_bug_is_shown_followed_and_mended(project, start):
    path = project.write({"scores.py": MENDED}).root / "scores.py"
    editor = await start()
    editor.edit(path, STREAK)
    await editor.run(await editor.action(path, "streak += 1", "Debug with assertions"))

    [failure] = editor.failures(path)
    assert "scores=[55, 50, 65, 20, 70]" in failure["message"]
    assert "returned 1, expected 3" in failure["message"]
    assert failure["relatedInformation"][0]["location"]["range"]["start"]["line"] == editor.line_of(path, "[55,")
    trace = await editor.hover(path, failure["range"]["start"]["line"])
    assert "score = 55" in trace and "folded" in trace and "returned 1" in trace and "from debugpy" in trace
    first, _, run = trace.partition("The run:")
    assert "return best" in first and "for score" not in first and "for score" in run
    in_the_test = await editor.hover(path, editor.line_of(path, "[55,"))
    assert failure["message"] in in_the_test and in_the_test.endswith(trace)
    fix = await editor.action(path, "return best", ">=")

    editor.edit(path, f"# A remark.\n\n{STREAK}")
    await editor.until(lambda: editor.failures(path) != [failure])
    assert editor.failures(path)[0]["range"]["start"]["line"] == failure["range"]["start"]["line"] + 2
    assert not [a for a in await editor.actions(path, editor.line_of(path, "return best")) if a["kind"] == "quickfix"]
    await editor.run(fix)
    assert "has changed since" in editor.messages[-1]
    assert editor.texts[path] == f"# A remark.\n\n{STREAK}"

    editor.edit(path, STREAK.replace("streak += 1", "streak += 2"))
    await editor.until(lambda: not editor.diagnostics[path])
    assert await editor.hints(path) == []
    assert await editor.hover(path, failure["range"]["start"]["line"]) is None
    assert [lens["title"] for lens in await editor.lenses(path)] == ["Edited since the last run · Run again"]

    editor.edit(path, STREAK)
    await editor.run(fix)
    assert editor.texts[path] == MENDED
    assert editor.diagnostics[path] == []
    assert editor.messages[-1].startswith("No failure in longest_streak")


async def test_positions_and_edits_hold_with_emoji_crlf_and_form_feeds(project, start):
    lines = ["\f", "# a\u2028b", "def tag(n):", '\t"""', "\t>>> tag(2)", "\t3", '\t"""', '\tsign = "😀é"; return n - 1']
    text = "\r\n".join(lines)
    path = project.write({"é dir/tags.py": text.encode()}).root / "é dir/tags.py"
    editor = await start()
    assert editor.capabilities["positionEncoding"] == "utf-16"
    await editor.debug(path, "sign =")

    end = {"line": 7, "character": len(lines[7]) + 1}
    assert editor.failures(path)[0]["range"] == {"start": {"line": 7, "character": 1}, "end": end}
    assert [hint["position"] for hint in await editor.hints(path) if "returned 1" in hint["label"]] == [end]
    await editor.run(await editor.action(path, "sign =", r"\+"))
    assert editor.texts[path] == text.replace("n - 1", "n + 1")


async def test_each_folder_of_a_workspace_has_its_own_interpreter_and_modules(tmp_path, start):
    code = "import sys, marker\ndef where():\n    raise KeyError(marker.NAME + ' ' + sys.prefix[-9:])\n"
    folders = [tmp_path.resolve() / name for name in ("one", "two")]
    for folder in folders:
        venv.create(folder / f"{folder.name}-venv", symlinks=sys.platform != "win32")
        (folder / "marker.py").write_text("NAME = 'saved'\n")
        (folder / "app.py").write_text(code)
    editor = await start(folders[0], settings=lambda path: {"selectedPython": f"{path.parent}/{path.parent.name}-venv"})
    added = [{"uri": folders[1].as_uri(), "name": "two"}]
    editor.notify("workspace/didChangeWorkspaceFolders", event={"added": added, "removed": []})
    editor.edit(folders[1] / "marker.py", "NAME = 'unsaved'\n")
    for folder in folders:
        await editor.debug(folder / "app.py", "raise", example="where()")

    assert not [message for message in editor.messages if "Error in server" in message]
    assert "'saved /one-venv" in editor.failures(folders[0] / "app.py")[0]["message"].replace("\\\\", "/")
    assert "'unsaved /two-venv" in editor.failures(folders[1] / "app.py")[0]["message"].replace("\\\\", "/")


async def test_saving_runs_again_only_when_the_setting_says_so(project, start):
    path = project.write({"scores.py": MENDED}).root / "scores.py"
    settings = {"budget": 150}
    editor = await start(settings=lambda _: settings)
    await editor.debug(path, "best =")
    editor.edit(path, STREAK)
    editor.notify("textDocument/didSave", textDocument={"uri": path.as_uri()})
    for _ in range(3):
        assert (await editor.lenses(path))[0]["title"].startswith("Edited")
    assert [event["value"]["kind"] for event in editor.progress].count("begin") == 1

    settings["runOnSave"] = True
    editor.notify("textDocument/didSave", textDocument={"uri": path.as_uri()})
    await editor.until(lambda: editor.failures(path))


async def test_what_cannot_be_run_is_refused_with_the_next_step(project, start):
    path = project.write({"app.py": "x = 1\ndef f(:\n    pass\n"}).root / "app.py"
    editor = await start()
    await editor.debug(path, "x = 1")
    await editor.debug(path, "pass")
    await editor.execute("debug", uri="untitled:Untitled-1", line=0)
    await editor.execute("debug", uri=path.as_uri())
    await editor.execute("applyFix", run=7, fix="0")

    expected = ["Put the cursor inside", "Syntax error in app.py, line 2", "Save it once", "needs `line`", "again"]
    assert [words in message for words, message in zip(expected, editor.messages, strict=True)] == [True] * 5
    assert await editor.lenses(path) == []


@pytest.mark.parametrize("during_the_run", [False, True])
async def test_a_test_that_is_added_counts_in_the_next_run(project, start, during_the_run):
    test = "from app import half\n\ndef test_six():\n    assert half(6) == 3\n"
    project.write({"app.py": "def half(n):\n    return n // 3\n", "test_app.py": test})
    path, tests = project.root / "app.py", project.root / "test_app.py"
    editor = await start()
    editor.edit(tests)
    run = asyncio.ensure_future(editor.debug(path, "return"))
    await (editor.until(lambda: editor.progress) if during_the_run else run)
    editor.edit(tests, f"{test}\ndef test_zero():\n    assert half(0) == 0\n")
    await run
    await editor.debug(path, "return")
    assert await editor.action(path, "return", "passes 2 tests")
