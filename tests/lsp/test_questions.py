"""The editor's questions to a recording, its live sessions, and results that are never stale."""

import asyncio

import pytest

from tests.explain.test_asking import SHOP
from tests.support.lsp_client import PATIENCE


@pytest.fixture
async def shop(project, start):
    """The editor after a run, and what the extension is sent of the failure."""
    editor = await start(settings=lambda _: {"budget": 8})  # No test waits for a fix.
    path = project.write(SHOP).root / "cart.py"
    await editor.debug(path, "total = 0")
    run = (await editor.lens(path, "Run again"))["arguments"][0]["run"]
    finding = (await editor.private("run", run=run))["findings"][0]
    return editor, path, {"run": run, "recording": finding["recording"]}, finding


async def labels(editor, path):
    return {hint["position"]["line"] + 1: hint["label"] for hint in await editor.hints(path)}


async def test_a_value_under_the_cursor_is_followed_into_another_file(shop):
    editor, path, _, _ = shop
    at = {"line": 12, "character": editor.texts[path].split("\n")[12].index("tax")}
    actions = await editor.ask_at("codeAction", path, range={"start": at, "end": at}, context={"diagnostics": []})
    await editor.run(next(one["command"] for one in actions if one["title"] == "Where did self.tax come from?"))
    assert editor.shown[-1] == (path.with_name("rates.py"), 6)
    await editor.until(lambda: "self.tax comes from rates.py:7, in rate: share = 2.0" in editor.messages)


async def test_an_expression_is_evaluated_at_a_step_and_at_the_end(shop):
    editor, _, recording, finding = shop
    passes = [at for at, step in enumerate(finding["steps"]) if step["line"] == 12]

    async def value(expression, **moment):
        answer = await editor.private("evaluate", **recording, **moment, expression=expression)
        return answer["values"][answer["value"]]

    assert [(await value("total + price", position=at))["text"] for at in passes] == ["10", "51.0"]
    assert (await value("self.total() - total", position=len(finding["steps"]) - 1, isEnd=True))["text"] == "0.0"
    assert [label for label, _ in (await value("vars(self)", position=0))["parts"]][:1] == ["['tax']"]
    assert "NameError" in (await editor.request("assertdebug/evaluate", **recording, expression="price"))["error"]


async def test_inline_values_follow_a_replay(shop):
    editor, path, recording, finding = shop
    first = next(at for at, step in enumerate(finding["steps"]) if step["line"] == 12)
    await editor.private("replayAt", **recording, position=first)
    shown = await labels(editor, path)
    assert "price = 10" in shown[12] and 13 not in shown
    await editor.private("replayAt", run=recording["run"])
    assert "price = 21" in (await labels(editor, path))[12]


async def test_the_values_are_those_of_the_call_that_is_named_until_another_is_picked(project, start):
    test = "from m import double\ndef test():\n    both = double(1), double(2)\n    assert both == (2, 5)\n"
    project.write({"m.py": "def double(n):\n    return n * 2\n", "test_m.py": test})
    editor, path = await start(), project.root / "m.py"
    await editor.debug(path, "return")
    assert "double(n=2)" in editor.failures(path)[0]["message"] and (await labels(editor, path))[1] == "→ n = 2"
    editor.choose = lambda _, options: next((one for one in options if one.startswith("Call 1")), None)
    await editor.run(await editor.lens(path, "Call 2 of 2"))
    assert (await labels(editor, path))[1] == "→ n = 1"


class Session:
    def __init__(self, editor, held):
        self.editor, self.hold, self.thread = editor, held["hold"], held["stop"]["threadId"]

    async def dap(self, command, **arguments):
        arguments = {"threadId": self.thread, **arguments}
        return await self.editor.private("dap", hold=self.hold, command=command, arguments=arguments)

    async def event(self, name):
        while (event := await self.editor.private("event", hold=self.hold)) and event["event"] != name:
            pass
        return event and event["body"]

    async def where(self, expression):
        frame = (await self.dap("stackTrace"))["stackFrames"][0]
        value = await self.dap("evaluate", expression=expression, frameId=frame["id"], context="repl")
        return frame["name"], frame["line"], value["result"]

    async def go(self, command):
        await self.dap(command)
        return await self.event("stopped")


async def test_a_live_session_starts_at_a_step_and_steps_on(shop):
    editor, _, recording, finding = shop
    second = [at for at, step in enumerate(finding["steps"]) if step["line"] == 12][1]
    live = Session(editor, await editor.private("hold", **recording, position=second))
    assert await live.where("total, price") == ("total", 13, "(30.0, 21)")
    await live.go("next")
    assert await live.where("total") == ("total", 12, "93.0")
    await live.go("stepIn")
    assert (await live.where("print('said')"))[:2] == ("total", 14)
    assert "said" in (await live.event("output"))["output"]
    assert (await live.go("continue"))["reason"] == "exception"
    assert await live.go("continue") is None
    await editor.private("release", hold=live.hold)


async def test_a_live_session_honours_breakpoints(shop):
    editor, path, recording, _ = shop
    breakpoints = [{"uri": path.as_uri(), "breakpoints": [{"line": 8, "condition": "price > 10"}]}]
    live = Session(editor, await editor.private("hold", run=recording["run"], breakpoints=breakpoints))
    assert await live.where("price") == ("add", 8, "21")
    await live.go("stepOut")
    assert (await live.where("1"))[0] == "test_total"
    await editor.private("release", hold=live.hold)


@pytest.mark.parametrize("is_open", [True, False])
async def test_an_edit_of_any_file_that_the_run_loaded_hides_the_result(project, start, is_open):
    fixture = "import pytest\n@pytest.fixture\ndef number():\n    return int('''\n1\n'''.split('#')[0])\n"
    test = "from m import double\ndef test(number):\n    assert double(number) == 4\n"
    project.write({"m.py": "def double(n):\n    return n * 2\n", "test_m.py": test, "conftest.py": fixture})
    editor, path, other = await start(), project.root / "m.py", project.root / "conftest.py"
    await editor.debug(path, "return")

    async def is_shown_with(text):
        if is_open:
            editor.edit(other, text)
        else:
            other.write_text(text)
            editor.notify("workspace/didChangeWatchedFiles", changes=[{"uri": other.as_uri(), "type": 2}])
        return bool(await editor.hover(path, 1))

    assert await is_shown_with(f"# remark\n{fixture}")
    assert not await is_shown_with(fixture.replace("1\n", "2\n")) and not editor.failures(path)
    assert not await is_shown_with(fixture.replace("1\n", "# in a string\n1\n"))
    assert await is_shown_with(fixture)


@pytest.mark.parametrize("edited", ["m.py", "test_m.py"])
async def test_a_run_that_an_edit_overtakes_gives_no_all_clear(project, start, tmp_path, edited):
    began, go = tmp_path / "began", tmp_path / "go"
    test = f"""
        import os, time
        from m import double
        def test():
            os.path.exists({str(began)!r}) or open({str(began)!r}, "w").close()
            while not os.path.exists({str(go)!r}):
                time.sleep(0.01)
            assert double(2) == 4
    """
    project.write({"m.py": "def double(n):\n    return n * 2\n", "test_m.py": test})
    editor, path = await start(), project.root / "m.py"
    run = asyncio.ensure_future(editor.debug(path, "return"))
    await asyncio.wait_for(appearance_of(began), PATIENCE)
    if edited == "m.py":
        editor.edit(path, "def double(n):\n    return n * 3\n")
    else:
        project.write({edited: test.replace("== 4", "== 5")})
    go.touch()
    await run
    assert (await editor.lens(path, "Run again"))["title"].startswith("Edited since")
    assert not any("No failure" in message for message in editor.messages)


async def appearance_of(path):
    while not path.exists():
        await asyncio.sleep(0.01)


async def test_an_unrelated_red_test_is_mentioned_once(project, start):
    test = "from m import double\ndef test(): assert double(2) == 4\ndef test_other(): assert 0\n"
    project.write({"m.py": "def double(n):\n    return n * 2\n", "test_m.py": test})
    editor = await start()
    for _ in range(2):
        await editor.debug(project.root / "m.py", "return")
    assert sum("Set aside" in message for message in editor.messages) == 1


async def test_a_budget_that_is_no_number_is_named(project, start):
    editor = await start(settings=lambda _: {"budget": "abc"})
    await editor.debug(project.write({"m.py": "def f():\n    return 1\n"}).root / "m.py", "return")
    assert editor.messages == ["The setting budget is 'abc'. Make it a number of seconds above 0."]
    assert "quickfix" in editor.capabilities["codeActionProvider"]["codeActionKinds"]
