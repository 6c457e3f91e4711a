"""The language server's public commands and options, and the dismissals that the release stored."""

import json

from tests.released.stored_files import stored_text
from tests.support.lsp_client import LspClient
from tests.support.scripted_model import ScriptedModel

COMMANDS = ["debug", "addAssertions", "removeAssertions", "decompose", "implement", "restoreDismissed", "clear"]


async def test_a_stored_dismissal_holds_until_it_is_restored(project, monkeypatch):
    path = project.write({"app.py": stored_text("crashing.py.txt")}).root / "app.py"
    dismissed = stored_text("dismissed.json").replace("FILE", json.dumps(str(path))[1:-1])
    project.write({"state/assertdebug/dismissed.json": dismissed})
    monkeypatch.setenv("XDG_STATE_HOME", str(project.root / "state"))
    async with LspClient(project.root) as editor:
        await editor.debug(path, "return")
        assert editor.failures(path) == []
        await editor.execute("restoreDismissed", uri=path.as_uri(), line=0)
        assert "IndexError" in editor.failures(path)[0]["message"]
        await editor.run({"command": "assertdebug.clear", "arguments": []})
        assert editor.failures(path) == []


async def test_the_commands_take_their_arguments_settings_and_options(project, monkeypatch):
    project.write({"app.py": stored_text("asserted.py.txt"), "new.py": 'def third(n):\n    """A third."""\n'})
    path, new = project.root / "app.py", project.root / "new.py"
    settings = {"python": "no-such-python", "budget": 120, "assertionDensity": "sparse", "runOnSave": False}
    monkeypatch.setenv("ASSERTDEBUG_API_KEY", "chosen")
    with ScriptedModel("Nothing to say.") as server:
        model = {"name": "named", "baseUrl": server.url, "provider": "azure", "apiVersion": "2024-10-21"}
        options = {"model": model | {"contextWindow": 8000, "timeout": 100}, "storage": str(project.root / "state")}
        async with LspClient(project.root, settings=lambda _: settings, options=options) as editor:
            offered = editor.capabilities["executeCommandProvider"]["commands"]
            assert {f"assertdebug.{name}" for name in COMMANDS} <= set(offered)
            await editor.debug(new, "def")
            assert "no-such-python" in editor.messages[-1]

            del settings["python"]
            editor.edit(path)
            editor.choose = lambda message, options: options[0]
            await editor.execute("removeAssertions", uri=path.as_uri(), line=0)
            assert editor.texts[path].startswith(stored_text("plain.py.txt").partition("def larger")[0])

            editor.edit(new, "import no_such_package\ndef third(n):\n    return n // 2\n")
            await editor.debug(new, "return", example="third(39) == 13", expect="Thirds its argument.")
    request = server.requests[0]
    assert "third(39) == 13" in request.prompt and "Thirds its argument." in request.prompt
    assert (request.body["model"], request.headers["api-key"]) == ("named", "chosen") and "2024-10-21" in request.path
