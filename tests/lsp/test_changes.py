"""Check My Changes, over real LSP."""

OLD = "def fee(weight):\n    if weight >= 10:\n        return 50\n    return 5 * weight - 1\n"
NEW = OLD.replace(">=", ">")
TEST = "from fees import fee\n\n\ndef test_fee():\n    assert fee(2) == 9\n"


def messages(editor, path):
    return [one["message"] for one in editor.diagnostics.get(path, [])]


async def test_a_difference_in_unsaved_text_has_both_traces_and_stays_accepted(project, start):
    path = project.commit({"fees.py": OLD, "test_fees.py": TEST}).root / "fees.py"
    editor = await start()
    editor.edit(path, NEW)
    await editor.execute("checkChanges")
    assert messages(editor, path) == ["fee(10) returned 50 before, and now returned 49"]
    before, _, now = (await editor.hover(path, 0)).partition("Now:")
    assert "returned 50" in before and "returned 49" in now

    editor.edit(path, NEW + "\n")
    await editor.until(lambda: not messages(editor, path))
    editor.edit(path, NEW)
    await editor.run(await editor.action(path, "return 50", "^Accept"))
    await editor.execute("checkChanges")
    await editor.until(lambda: any("You have accepted 1" in message for message in editor.messages))
    assert not messages(editor, path)

    editor.edit(path, OLD.replace("10", "12"))
    await editor.execute("checkChanges")
    await editor.run(await editor.action(path, "def fee", "^Save the old behaviour as a test: fee"))
    await editor.execute("checkChanges")
    [broken] = editor.failures(project.root / "test_fees.py")
    assert "test_fee_of_10_is_50" in broken["message"]
