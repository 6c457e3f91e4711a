"""What a model may ask of the project. All that runs is guarded, and all that is read is the project's source."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

from assertdebug.llm.expressions import REFUSED, objection_to_running
from assertdebug.llm.model import Tool
from assertdebug.present.answers import labelled
from assertdebug.present.listings import story_lines
from assertdebug.present.story import story_of_finding
from assertdebug.present.wording import both_ends, relative_name, shortened
from assertdebug.repair.conversation.files import Files
from assertdebug.repair.model.failure_text import outcome_text
from assertdebug.run import Run
from assertdebug.source.definitions import definitions_of, uses_of
from assertdebug.source.targets import function_node
from assertdebug.trace.asking import evaluate_at_line
from assertdebug.trace.opening import open_call
from assertdebug.values.cases import Case
from assertdebug.values.conversation import ToolCall
from assertdebug.values.errors import RunError
from assertdebug.values.spots import CallChoice
from assertdebug.values.text import Location

MOST_AT_ONCE = 6
_MOST_LINES, _MOST_DEFINITIONS, _MOST_USES, _MOST_PASSES, _MOST_ROWS = 200, 4, 30, 12, 30
_MOST_SECONDS = 30.0

_BY_WORD = {
    "READ": Tool(
        "read",
        "Show a definition or lines. A long class comes as an outline.",
        {"what": "A name such as Cart.total, or FILE:FIRST-LAST"},
    ),
    "USES": Tool("find_uses", "List the lines that have a name.", {"name": "A name"}),
    "TRACE": Tool("trace_call", "Trace a call of the failing run.", {"call": "Such as Cart.total#2"}),
    "EVAL": Tool(
        "evaluate",
        "Evaluate before a line, each time that the failing run comes to it.",
        {"at": "FILE:LINE", "expression": "An expression"},
    ),
    "TRY": Tool("try_assertion", "Run an expression that should be true, in the module.", {"code": "An expression"}),
}
VERIFY = Tool("verify_patch", "Run the tests on a fix.", {"title": "As for TITLE", "edits": "Files and their blocks"})
TOOLS = (*_BY_WORD.values(), VERIFY)
_RULES = f"Expressions may not use {', '.join(REFUSED)} or __import__."
AS_CALLS = f"Where you need more, call the tools, several at once. {_RULES}"
AS_LINES = f"""Where you need more, reply with only lines of these forms. {_RULES}
READ Cart.total, or READ FILE:FIRST-LAST
USES name
TRACE Cart.total#2
EVAL FILE:LINE expression
TRY expression that should be true"""
_LINE = re.compile(rf"^[ \t`*>-]*({'|'.join(_BY_WORD)}):? +([^\r\n]+?)[ \t`]*\r?$", re.M)


def calls_in(reply: str) -> list[ToolCall]:
    """Those written as plain lines. Each has its line for an id."""
    calls = []
    for word, rest in dict.fromkeys(_LINE.findall(reply)):
        tool = _BY_WORD[word]
        arguments = dict(zip(tool.parameters, rest.split(None, len(tool.parameters) - 1), strict=False))
        calls += [ToolCall(f"{word} {rest}", tool.name, json.dumps(arguments))] * (f"{word} {rest}" not in AS_LINES)
    return calls


def arguments_of(call: ToolCall) -> Mapping[str, str]:
    """Raises RunError."""
    tool, given = next((one for one in TOOLS if one.name == call.name), None), json.loads(call.arguments)
    if tool is None:
        raise RunError(f"There is no tool {call.name}.", f"Use one of {', '.join(one.name for one in TOOLS)}.")
    if missing := [name for name in tool.parameters if not given.get(name, "").strip()]:
        raise RunError(f"{call.name} needs {' and '.join(missing)}.", "")
    return {name: given[name].strip() for name in tool.parameters}


class Tools:
    """Each method has the name of its tool, and raises RunError. `home` is where an assertion runs."""

    def __init__(self, run: Run, files: Files, case: Case, home: Location) -> None:
        self._guarded, self._files, self._case, self._home = run.aside(run.workspace.guarded()), files, case, home

    @property
    def _run(self) -> Run:
        return self._guarded.share(0.4, _MOST_SECONDS)

    async def answer(self, call: ToolCall) -> str:
        arguments = arguments_of(call)
        return self._files.unrooted(await getattr(self, call.name)(**arguments))

    async def read(self, what: str) -> str:
        files, (file, _, name) = self._files, what.removesuffix("()").rpartition("::")
        if lines := re.fullmatch(r"(.+\.\w+):(\d+)(?: *- *(\d+))?|(.+\.py)", what):
            first = int(lines[2] or 1)
            last = min(int(lines[3] or first + _MOST_LINES), first + _MOST_LINES)
            return files.shown(files.named(lines[1] or lines[4]), range(first, last + 1))
        found = islice(definitions_of(name, [files.named(file)] if file else files.every()), _MOST_DEFINITIONS)
        texts = (files.shown(source, islice(own, _MOST_LINES)) for source, own in found)
        return "\n\n".join(texts) or f"The project defines no {name}."

    async def find_uses(self, name: str) -> str:
        files, uses = self._files, list(islice(uses_of(name, self._files.every()), _MOST_USES + 1))
        lines = [
            f"{relative_name(source.path, files.root)}:{line}| {files.note(source).line(line).strip()[:200]}"
            for source, line in uses[:_MOST_USES]
        ]
        return "\n".join([*lines, *["…"] * (len(uses) > _MOST_USES)]) or f"The project has no {name}."

    async def trace_call(self, call: str) -> str:
        function, finding = await open_call(self._run, self._case, CallChoice.named(call, self._files.root), False)
        story = story_of_finding(finding, function_node(function), (), _MOST_ROWS)
        source = self._files.note(function.source)
        heading = f"{relative_name(source.path, self._files.root)}: {shortened(finding.message, 400)}"
        return "\n".join([heading, *story_lines(story, source, 110)])

    async def evaluate(self, at: str, expression: str) -> str:
        file, _, line = at.rpartition(":")
        if not line.isdigit():
            raise RunError(f"{at} is no place.", "Write FILE:LINE.")
        place = Location(self._files.named(file).path, int(line))
        answers = labelled(await evaluate_at_line(self._run, self._case, place, None, _runnable(expression)))
        # Beside its expression, a value such as that of `user.password` is known for a secret.
        return "\n".join(both_ends([f"{label}: {expression} = {value}" for label, value in answers], _MOST_PASSES))

    async def try_assertion(self, code: str) -> str:
        run, case = self._run, replace(Case.example(_runnable(code), "model"), location=self._home)
        for result in await run.workspace.run([case], run.budget):
            return f"It fails. {outcome_text(result.failure)}" if result.failure else "It holds."
        return "It did not run in time."


def _runnable(code: str) -> str:
    if objection := objection_to_running(code):
        raise RunError(objection, "")
    return code
