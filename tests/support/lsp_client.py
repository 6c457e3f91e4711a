"""An editor, reduced to JSON-RPC over the standard streams of a real server process."""

import asyncio
import itertools
import json
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

PATIENCE = 180
CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8", "utf-16"]},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
    "workspace": {"configuration": True, "applyEdit": True},
}


class LspClient:
    """`choose` answers the server's questions: it maps a message and its options to one of them, or to None."""

    def __init__(self, *folders, settings=None, options=None):
        self.folders = folders
        self.settings = settings or (lambda path: {})
        self.options = options or {}
        self.choose = lambda message, options: None
        self.texts, self.versions, self.diagnostics = {}, {}, {}
        self.messages, self.progress, self.shown = [], [], []
        self._ids = itertools.count(1)
        self._responses = {}
        self._heard = asyncio.Event()

    async def __aenter__(self):
        pipe = asyncio.subprocess.PIPE
        self.process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "assertdebug", "serve", stdin=pipe, stdout=pipe
        )
        self._listening = asyncio.ensure_future(self._listen())
        folders = [{"uri": folder.as_uri(), "name": folder.name} for folder in self.folders]
        params = {"capabilities": CAPABILITIES, "workspaceFolders": folders, "initializationOptions": self.options}
        self.capabilities = (await self.request("initialize", processId=None, **params))["capabilities"]
        self.notify("initialized")
        return self

    async def __aexit__(self, *_):
        self.process.stdin.close()
        await asyncio.wait_for(self.process.wait(), PATIENCE)
        await self._listening

    def notify(self, method, **params):
        self._send(method=method, params=params)

    async def request(self, method, **params):
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        await self.until(lambda: number in self._responses)
        response = self._responses.pop(number)
        assert "error" not in response, response["error"]
        return response["result"]

    async def until(self, condition):
        """Checks `condition` after each message from the server."""
        while not (value := condition()):
            assert not self._listening.done(), self._listening.exception() or "the server has ended"
            self._heard.clear()
            await asyncio.wait_for(self._heard.wait(), PATIENCE)
        return value

    def edit(self, path, text=None):
        """Opens the file if need be, and gives its buffer this text."""
        text = path.read_bytes().decode() if text is None else text
        self.texts[path], self.versions[path] = text, self.versions.get(path, 0) + 1
        document = {"uri": path.as_uri(), "version": self.versions[path]}
        if self.versions[path] == 1:
            self.notify("textDocument/didOpen", textDocument={**document, "languageId": "python", "text": text})
        else:
            self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def line_of(self, path, code):
        return self.texts[path][: self.texts[path].index(code)].count("\n")

    async def execute(self, command, **argument):
        await self.run({"command": f"assertdebug.{command}", "arguments": [argument]})

    async def run(self, command):
        await self.request("workspace/executeCommand", command=command["command"], arguments=command["arguments"])

    async def debug(self, path, code, **more):
        if path not in self.texts:
            self.edit(path)
        await self.execute("debug", uri=path.as_uri(), line=self.line_of(path, code), **more)

    async def private(self, method, **params):
        """A request that only the extension makes."""
        answer = await self.request(f"assertdebug/{method}", **params)
        assert "error" not in answer, answer
        return answer["value"]

    async def ask_at(self, method, path, line=0, **params):
        position = {"line": line, "character": 0}
        params.setdefault("range", {"start": position, "end": position})
        document = {"uri": path.as_uri()}
        return await self.request(f"textDocument/{method}", textDocument=document, position=position, **params)

    async def hover(self, path, line):
        hover = await self.ask_at("hover", path, line)
        return hover and hover["contents"]["value"]

    async def actions(self, path, line, **context):
        return await self.ask_at("codeAction", path, line, context={"diagnostics": [], **context})

    async def action(self, path, code, title):
        actions = await self.actions(path, self.line_of(path, code))
        found = [action["command"] for action in actions if re.search(title, action["title"])]
        assert found, ([action["title"] for action in actions], self.messages)
        return found[0]

    async def lenses(self, path):
        return [lens["command"] for lens in await self.ask_at("codeLens", path)]

    async def lens(self, path, title):
        lenses = await self.lenses(path)
        found = [lens for lens in lenses if re.search(title, lens["title"])]
        assert found, ([lens["title"] for lens in lenses], self.messages)
        return found[0]

    async def hints(self, path):
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 100_000, "character": 0}}
        return await self.ask_at("inlayHint", path, range=whole)

    def failures(self, path):
        return [diagnostic for diagnostic in self.diagnostics.get(path, []) if diagnostic["severity"] <= 2]

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    async def _listen(self):
        try:
            while True:
                header = await self.process.stdout.readuntil(b"\r\n\r\n")
                message = json.loads(await self.process.stdout.readexactly(int(re.search(rb"\d+", header)[0])))
                if "method" not in message:
                    self._responses[message["id"]] = message
                elif "id" in message:
                    self._send(id=message["id"], result=self._handle(message["method"], message.get("params")))
                else:
                    self._handle(message["method"], message["params"])
                self._heard.set()
        except asyncio.IncompleteReadError:
            pass
        finally:
            self._heard.set()

    def _handle(self, method, params):
        match method:
            case "textDocument/publishDiagnostics":
                self.diagnostics[_path(params["uri"])] = params["diagnostics"]
            case "window/showMessage":
                self.messages.append(params["message"])
            case "window/showMessageRequest":
                self.messages.append(params["message"])
                title = self.choose(params["message"], [action["title"] for action in params["actions"]])
                return title and {"title": title}
            case "window/showDocument":
                self.shown.append((_path(params["uri"]), params["selection"]["start"]["line"]))
                return {"success": True}
            case "$/progress":
                self.progress.append(params)
            case "workspace/configuration":
                return [self.settings(_path(item["scopeUri"])) for item in params["items"]]
            case "workspace/applyEdit":
                return {"applied": all(self._apply(change) for change in params["edit"]["documentChanges"])}
        return None

    def _apply(self, change):
        if change.get("kind") == "create":
            _path(change["uri"]).parent.mkdir(exist_ok=True)
            _path(change["uri"]).touch()
            return True
        path = _path(change["textDocument"]["uri"])
        if change["textDocument"]["version"] not in (None, self.versions.get(path)):
            return False
        if path not in self.texts:
            self.edit(path)
        lines = [line.encode("utf-16-le") for line in re.split(r"(?<=\n)", self.texts[path])]
        units = b"".join(lines)
        for edit in reversed(change["edits"]):
            start, end = (
                sum(map(len, lines[: at["line"]])) + 2 * at["character"]
                for at in (edit["range"]["start"], edit["range"]["end"])
            )
            units = units[:start] + edit["newText"].encode("utf-16-le") + units[end:]
        self.edit(path, units.decode("utf-16-le"))
        return True


def _path(uri):
    return Path(url2pathname(urlsplit(uri).path))
