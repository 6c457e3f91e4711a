"""What each tool does and takes. package.json repeats it for VS Code, and a test keeps the two alike."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from assertdebug.values.errors import RunError

DEFAULT_SECONDS, MOST_SECONDS = 50, 3600
"""Many clients give a tool a minute."""
INSTRUCTIONS = (
    "When a Python test fails or a script crashes, call explain_failure before you add prints or guess. "
    "Look closer with trace_call and evaluate. After you have edited code, call verify_patch. No tool changes a file."
)
_TYPES: Mapping[str, tuple[type, str]] = {
    "string": (str, "a text"),
    "integer": (int, "a whole number"),
    "boolean": (bool, "true or false"),
}
_PARAMETERS: Mapping[str, tuple[str, str]] = {
    "test": ("string", "A test, file or folder, as pytest takes it: tests/test_cart.py::test_total[3-6]"),
    "command": ("string", "A script or module of the project, with its arguments: report.py data.csv, or -m app.cli"),
    "function": ("string", "A function to look at first: shop/cart.py::Cart.total"),
    "example": ("string", "With function: an expression that should be true in its module, such as total([]) == 0"),
    "call": ("string", "A function and which of its calls, from 1: Cart.total#2. With no number, its last call"),
    "at": ("string", "FILE:LINE of a statement in a function: shop/cart.py:42"),
    "expression": ("string", "A Python expression. It sees that line's variables, and may not change them"),
    "patch": ("string", "A unified diff with paths from the project's root, tried in memory on top of the files"),
    "base": ("string", "The git revision to compare with. The default is HEAD"),
    "seconds": ("integer", f"The most time to take. The default is {DEFAULT_SECONDS}"),
    "fresh": ("boolean", "Run again although no file has changed"),
    "page": ("integer", "Of a long answer. Repeat the other arguments"),
}
_STARTS = ("test", "command", "function", "example")
_OF_THE_RUN = " The run is that of the failure last explained, unless test, command or function names another."


@dataclass(frozen=True)
class AgentTool:
    name: str
    title: str
    description: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def schema(self) -> dict[str, Any]:
        names = (*self.required, *self.optional, "page")
        properties = {name: {"type": _PARAMETERS[name][0], "description": _PARAMETERS[name][1]} for name in names}
        return {"type": "object", "properties": properties, "required": list(self.required)}


TOOLS = (
    AgentTool(
        "explain_failure",
        "Explain a Python failure",
        "Runs a Python project's tests, and says why they fail: the likeliest faulty lines in any file, and a trace of "
        "the first with real values. It needs no argument. Start here when a test fails or a script crashes. "
        "It also reruns one test after an edit.",
        (),
        (*_STARTS, "seconds", "fresh"),
    ),
    AgentTool(
        "trace_call",
        "Trace a Python call",
        "Shows one call of a function line by line: the values that each line read and set, and how each condition "
        f"came out. Use it in place of adding prints.{_OF_THE_RUN}",
        ("call",),
        (*_STARTS, "fresh"),
    ),
    AgentTool(
        "evaluate",
        "Evaluate at a Python line",
        "Evaluates an expression just before a line runs, each time that it does, or only in one call. "
        f"The expression may not read or write files.{_OF_THE_RUN}",
        ("at", "expression"),
        ("call", *_STARTS, "fresh"),
    ),
    AgentTool(
        "verify_patch",
        "Verify a Python change",
        "Checks your uncommitted edits, or a patch without applying it. It gives the tests that are mended and broken, "
        "the smallest call on which each changed function now behaves differently, and changed lines that nothing ran.",
        (),
        ("patch", "base", "seconds"),
    ),
    AgentTool(
        "find_fix",
        "Find a small Python fix",
        "Tries thousands of small edits on a failure, and gives as diffs those that pass the tests. It finds slips "
        "such as a wrong operator or bound, and no new logic. It applies nothing, and may take all its time.",
        (),
        (*_STARTS, "seconds", "fresh"),
    ),
)


@dataclass(frozen=True)
class Asked:
    """A call of a tool, whose arguments have the right types."""

    tool: str
    test: str = ""
    command: str = ""
    function: str = ""
    example: str = ""
    call: str = ""
    at: str = ""
    expression: str = ""
    patch: str = ""
    base: str = ""
    seconds: int | None = None
    fresh: bool = False
    page: int = 1

    @property
    def has_a_start(self) -> bool:
        return bool(self.test or self.command or self.function or self.example)


def asked(name: str, arguments: object) -> Asked:
    """Raises RunError."""
    tool = next((one for one in TOOLS if one.name == name), None)
    if tool is None:
        raise RunError(f"There is no tool {name[:100]}.", f"Use one of {', '.join(one.name for one in TOOLS)}.")
    if not isinstance(arguments, dict):
        raise RunError(f"The arguments of {name} are not an object.", "Give each by its name.")
    given, known = (
        {key: value for key, value in arguments.items() if value not in (None, "")},
        tool.schema["properties"],
    )
    for key, value in given.items():
        if key not in known:
            raise RunError(f"{name} has no argument {key[:100]}.", f"It takes {', '.join(known)}.")
        kind, words = _TYPES[known[key]["type"]]
        if type(value) is not kind or (isinstance(value, str) and "\0" in value):
            raise RunError(f"The argument {key} must be {words}.", f"{known[key]['description']}.")
    if missing := next((key for key in tool.required if key not in given), None):
        raise RunError(f"{name} needs the argument {missing}.", f"{known[missing]['description']}.")
    if given.get("page", 1) < 1 or not 1 <= given.get("seconds", 1) <= MOST_SECONDS:
        raise RunError("A number is out of range.", f"Pages count from 1, and seconds go from 1 to {MOST_SECONDS}.")
    return Asked(name, **given)
