"""Questions, dismissals, preconditions and previews, over real LSP."""

import subprocess
import sys

FIRST = "def first(items: list[int]) -> int:\n    return items[0]\n"


async def test_a_dismissed_finding_stays_dismissed_in_the_next_session(project, start):
    path = project.write({"app.py": FIRST}).root / "app.py"
    editor = await start()
    await editor.debug(path, "return")
    await editor.run(await editor.action(path, "return", "^Dismiss"))
    assert editor.failures(path) == []

    editor = await start()
    await editor.debug(path, "return")
    assert editor.messages[-1].startswith("No failure in first")
    await editor.execute("restoreDismissed", uri=path.as_uri(), line=0)
    assert "IndexError" in editor.failures(path)[0]["message"]


async def test_a_crash_is_saved_as_a_test_and_ruled_out_by_a_precondition(project, start):
    path = project.write({"app.py": FIRST}).root / "app.py"
    editor = await start()
    await editor.debug(path, "return")
    assert [failure["severity"] for failure in editor.failures(path)] == [2]

    await editor.run(await editor.action(path, "return", "^Save as a test"))
    assert "first([])" in editor.texts[project.root / "test_app.py"].replace("items=", "")
    editor.edit(project.root / "test_app.py", "")
    await editor.run(await editor.action(path, "return", "^State the precondition"))
    assert editor.texts[path].splitlines()[1].startswith("    assert ")
    assert editor.failures(path) == []


async def test_the_answer_to_a_question_picks_the_fix_and_becomes_a_regression_test(project, start):
    code = 'def combine(a: int, b: int) -> int:\n    """\n    >>> combine(2, 2)\n    4\n    """\n    return a - b\n'
    path = project.write({"app.py": code}).root / "app.py"
    editor = await start()
    editor.choose = lambda message, options: options[0]
    await editor.debug(path, "return")
    test = project.root / "test_app.py"
    await editor.until(lambda: editor.texts.get(test))
    assert any("is the answer" in message for message in editor.messages)

    editor.choose = lambda message, options: None
    await editor.run(await editor.action(path, "return", r"\(passes 2"))
    project.write({"app.py": editor.texts[path], "test_app.py": editor.texts[test]})
    finished = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=project.root, capture_output=True, text=True)
    assert "1 passed" in finished.stdout


async def test_assertions_change_nothing_until_the_preview_is_accepted_and_can_be_removed(project, start):
    code = (
        "def double(n: int) -> int:\n    '''\n    >>> double(2)\n    4\n    '''\n    twice = n * 2\n    return twice\n"
    )
    dense = '[tool.assertdebug]\nassertion-density = "dense"\n'
    path = project.write({"app.py": code, "pyproject.toml": dense}).root / "app.py"
    editor = await start()
    editor.edit(path)
    add = await editor.action(path, "twice", "^Add assertions")
    await editor.run(add)
    assert "+    assert " in editor.messages[-1] and editor.texts[path] == code

    editor.choose = lambda message, options: options[0]
    await editor.run(add)
    assert "    assert " in editor.texts[path]
    await editor.run(await editor.action(path, "twice", "^Remove added assertions"))
    assert editor.texts[path] == code


async def test_a_run_that_starts_in_a_test_blames_the_function(project, start):
    test = "from app import half\n\ndef test_half():\n    assert half(6) == 3\n"
    project.write({"app.py": "def half(n):\n    return n // 3\n", "test_app.py": test})
    path = project.root / "test_app.py"
    editor = await start()
    editor.edit(path)
    await editor.run(await editor.action(path, "assert", "function that fails this test"))

    assert "half(n=6) returned 2, expected 3" in editor.failures(project.root / "app.py")[0]["message"]
    assert editor.shown == [(project.root / "app.py", 1)]
    assert "returned 2" in await editor.hover(path, editor.line_of(path, "assert"))
    await editor.run(await editor.action(path, "assert", "passes 1 test"))
    assert editor.failures(project.root / "app.py") == []


async def test_a_long_title_keeps_its_evidence(project, start):
    name = "the_number_of_parcels_that_are_waiting_in_the_depot"
    project.write({"app.py": f"def left({name}, sent):\n    return {name} + sent\n"})
    path = project.root / "app.py"
    editor = await start()
    await editor.debug(path, "def left", example="left(70, 23) == 47")
    assert await editor.action(path, "return", r"^Change .* \(passes 1 case\)$")
