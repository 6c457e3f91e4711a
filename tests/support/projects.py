"""A project on disk, and the ways to run the product on it."""

import asyncio
import json
import subprocess
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

from assertdebug.api import debug
from assertdebug.bench.experiment import Strategy
from assertdebug.bench.strategies import stages_of
from assertdebug.request import Request, StartAtFunction, StartAtTests
from assertdebug.source.files import read_source
from assertdebug.source.starting_files import file_of_tests
from assertdebug.values.cases import Case
from assertdebug.values.settings import Settings

REPOSITORY = Path(__file__).parents[2]
TRACE_ONLY = Strategy(debugpy=False, search=False, assertions=False, hierarchy=False, repair="none")


class ProjectFolder:
    def __init__(self, root):
        self.root = root.resolve()
        self.write({"pyproject.toml": ""})

    def write(self, files):
        """Text is dedented, and bytes are written as they are."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def files(self):
        return {path: path.read_bytes() if path.is_file() else None for path in self.root.rglob("*")}

    def request(self, function, *examples, text=None, start=StartAtFunction, **fields):
        """`function` is FILE::QUALNAME, and `text` its unsaved buffer. Fields of Settings may be among `fields`."""
        file, qualname = function.split("::")
        source = read_source(self.root / file)
        chosen = {name: fields.pop(name) for name in list(fields) if name in Settings.__dataclass_fields__}
        fields.setdefault("settings", Settings(**{"python": sys.executable, "budget": 120, **chosen}))
        source = source if text is None else replace(source, text=textwrap.dedent(text).lstrip("\n"))
        fields.setdefault("examples", tuple(map(Case.example, examples)))
        return Request(start(source, qualname), **fields)

    def debug(self, function, *examples, strategy=None, listener=None, **fields):
        stages = stages_of(strategy) if strategy else None
        return asyncio.run(debug(self.request(function, *examples, **fields), listener, stages))

    def debug_tests(self, *selected, strategy=TRACE_ONLY, listener=None, buffers=(), **settings):
        """With no function named. `selected` are pytest arguments."""
        start = StartAtTests(read_source(file_of_tests(self.root, [])))
        settings = Settings(**{"python": sys.executable, "budget": 120, **settings})
        request = Request(start, settings, tests=tuple(str(self.root / one) for one in selected), buffers=buffers)
        return asyncio.run(debug(request, listener, stages_of(strategy)))

    def trace(self, function, *examples, **fields):
        """Runs the cases and traces a failure, and no more."""
        return self.debug(function, *examples, strategy=TRACE_ONLY, **fields)

    def cli(self, *arguments, **options):
        command = [sys.executable, "-m", "assertdebug", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.root, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options
        )

    def cli_json(self, *arguments, **options):
        """The exit status and the JSON object."""
        finished = self.cli(*arguments, "--json", **options)
        assert "Traceback" not in finished.stderr, finished.stderr
        return finished.returncode, json.loads(finished.stdout)

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *identity, *words], cwd=self.root, check=True, capture_output=True
        ).stdout.decode()

    def commit(self, files=None):
        self.write(files or {})
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "step", "--allow-empty"]):
            self.git(*words)
        return self
