"""An OpenAI-compatible server on loopback that answers from a script."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assertdebug.llm.endpoint import Endpoint
from assertdebug.llm.http_model import HttpModel

HANG = object()
DROP = object()


@dataclass
class Response:
    """A whole HTTP response. A body that is not text is sent as JSON."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


def completion(text, finish_reason="stop", usage=True, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish_reason}
    counts = {"usage": {"prompt_tokens": 100, "completion_tokens": 20}} if usage else {}
    return Response(200, {"object": "chat.completion", "choices": [choice], **counts})


def calling(*calls):
    """Each is a tool's name and its arguments."""
    wire = [
        {"id": f"id{at}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for at, (name, arguments) in enumerate(calls)
    ]
    return completion(None, "tool_calls", tool_calls=wire)


def replacing(file, old, new):
    return f"{file}\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


def error(status, message, headers=None, **fields):
    return Response(status, {"error": {"message": message, **fields}}, headers or {})


def fenced(code):
    return f"```python\n{code.strip(chr(10))}\n```"


class ScriptedModel:
    """Gives its answers in order, and repeats the last.

    An answer is a reply's text, a Response, HANG, DROP, or a function from the prompt to one of those.
    """

    def __init__(self, *answers):
        self.requests = []
        self.closing = threading.Event()
        self._answers = list(answers)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.arguments = ["--model", "scripted", "--base-url", self.url]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def model(self, **endpoint):
        return HttpModel(Endpoint("scripted", self.url, **endpoint))

    def answer(self, request):
        self.requests.append(request)
        answer = self._answers.pop(0) if len(self._answers) > 1 else self._answers[0]
        answer = answer(request.prompt) if callable(answer) else answer
        return completion(answer) if isinstance(answer, str) else answer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listing = Response(200, {"object": "list", "data": [{"id": "scripted"}, {"id": "another"}]})
        self._send(listing if self.path == "/v1/models" else error(404, "Not found"))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        answer = self.server.script.answer(Received(self.path, headers, body))
        if answer is HANG:
            self.server.script.closing.wait()
        elif answer is not DROP:
            self._send(answer)

    def _send(self, response):
        is_text = isinstance(response.body, str)
        content = (response.body if is_text else json.dumps(response.body)).encode()
        self.send_response(response.status)
        usual = {"Content-Type": "text/html" if is_text else "application/json", "Content-Length": len(content)}
        for name, value in (usual | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
