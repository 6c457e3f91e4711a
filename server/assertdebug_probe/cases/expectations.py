"""What a failed check got and what it expected, for each kind of assertion."""

import ast
import contextlib
import re
import textwrap
from collections.abc import Collection, Sequence
from types import FrameType, FunctionType
from typing import Any, NamedTuple

from assertdebug_probe.host.places import PROBE_FOLDER, is_installed
from assertdebug_probe.host.unpatched import linecache
from assertdebug_probe.rendering.differences import first_difference
from assertdebug_probe.rendering.render import render

Comparison = tuple[str, Any, Any]
"""The operator and the operands of the comparison that made an assert fail."""
Stack = Sequence[tuple[FrameType, int]]

_LARGE = 50
_LONGEST_STATEMENT = 40
_LONGEST = 500
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "in": "contains", "not in": "lacks"}
_WORDS = {
    "==": "{}",
    "is": "{}",
    "!=": "anything but {}",
    "is not": "anything but {}",
    "<": "less than {}",
    "<=": "at most {}",
    ">": "more than {}",
    ">=": "at least {}",
    "in": "one of {}",
    "not in": "none of {}",
    "contains": "it to contain {}",
    "lacks": "it not to contain {}",
    "Regex": "it to match {}",
    "NotRegex": "it not to match {}",
    "CountEqual": "the items of {}",
    "IsInstance": "an instance of {}",
    "NotIsInstance": "no instance of {}",
    "AlmostEqual": "about {}",
    "NotAlmostEqual": "not about {}",
    "StartsWith": "it to start with {}",
    "EndsWith": "it to end with {}",
}
_UNITTEST = {"Equal": "==", "NotEqual": "!=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in"}
_UNITTEST |= {"Less": "<", "LessEqual": "<=", "Greater": ">", "GreaterEqual": ">="}
_OF_ONE = {"True": "True", "False": "False", "IsNone": "None", "IsNotNone": "anything but None"}
_SYMMETRIC = ("==", "is", "!=", "is not", "AlmostEqual", "NotAlmostEqual", "CountEqual")
_IN_MESSAGES = (
    r"(?s)Expected: (?P<expected>.*?)\n *Actual: (?P<actual>.*)",
    r"(?s)(?:Regex|regex): (?P<expected>.*?)\n *(?:Input|Actual message): (?P<actual>[^\n]*)",
    r'(?s)^(?P<expected>".*") does not match (?P<actual>".*")$',
)


class Mismatch(NamedTuple):
    """`is_ordered` is set where the check's text shows which value is the expected one."""

    actual: str | None = None
    expected: str | None = None
    difference: str = ""
    is_ordered: bool = False


def mismatch_of(message: str, stack: Stack, comparison: Comparison | None) -> Mismatch:
    """Where the text does not tell, it goes by the usual order. The server swaps them if the trace says otherwise."""
    for pattern in _IN_MESSAGES:
        if comparison is None and (found := re.search(pattern, message)):
            wanted = found["expected"] if "Expected: " in pattern else f"it to match {found['expected']}"
            return Mismatch(found["actual"].strip()[:_LONGEST], wanted[:_LONGEST], is_ordered=True)
    for at, (frame, _) in enumerate(stack):
        code = frame.f_code
        if code.co_name.startswith("assert") and is_installed(code.co_filename):
            return _of_a_library(frame, _statement(stack[:at]))
    if comparison is None:
        return Mismatch()
    compares = (node for node in ast.walk(_statement(stack)) if isinstance(node, ast.Compare) and len(node.ops) == 1)
    sides = [(node.left, node.comparators[0]) for node in compares]
    return _between(*comparison, sides[0] if len(sides) == 1 else None, _parametrized(stack))


def _of_a_library(frame: FrameType, statement: ast.AST) -> Mismatch:
    """One of unittest's, Django's, numpy's or pandas' functions."""
    name, names = frame.f_code.co_name.removeprefix("assert"), frame.f_code.co_varnames[: frame.f_code.co_argcount]
    left, right, *_ = [*(frame.f_locals.get(one) for one in names if one != "self"), None, None]
    calls = (node.args for node in ast.walk(statement) if isinstance(node, ast.Call) and len(node.args) > 1)
    sides = next(((arguments[0], arguments[1]) for arguments in calls), None)
    if name in _OF_ONE:
        return Mismatch(render(left), _OF_ONE[name], is_ordered=True)
    is_equality = re.fullmatch(r"(MultiLine|Sequence|List|Tuple|Set|Dict)Equal|_(\w+_)?equal", name)
    operator = _UNITTEST.get(name, "==" if is_equality else "AlmostEqual" if name == "_allclose" else name)
    return _between(operator, left, right, sides) if operator in _WORDS else Mismatch()


def _parametrized(stack: Stack) -> set[str]:
    """The names that pytest's table of cases gives to the innermost function."""
    frame = next((one for one, _ in reversed(stack) if not one.f_code.co_filename.startswith(PROBE_FOLDER)), None)
    test = frame.f_globals.get(frame.f_code.co_name) if frame else None
    marks = vars(test).get("pytestmark", ()) if type(test) is FunctionType else ()
    return {name for one in marks if one.name == "parametrize" for name in re.findall(r"\w+", str(one.args[:1]))}


def _between(
    operator: str, left: Any, right: Any, sides: tuple[ast.expr, ast.expr] | None, given: Collection[str] = ()
) -> Mismatch:
    first, second = (_how_expected(one) or int(getattr(one, "id", "") in given) for one in sides) if sides else (0, 0)
    # What is sought in a container is what was expected, unless the container was written out.
    is_reversed = (
        first >= second and not isinstance(sides and sides[0], ast.Call) if "in" in operator else first > second
    )
    if is_reversed and (operator in _MIRRORED or operator in _SYMMETRIC):
        operator, left, right = _MIRRORED.get(operator, operator), right, left
    is_approximate = type(right).__name__.startswith("Approx")
    expected = _WORDS[operator].replace("{}", repr(right)[:_LONGEST] if is_approximate else render(right))
    difference = difference_between(left, right) if operator == "==" else ""
    return Mismatch(render(left), expected, difference, first != second or operator not in ("==", "is"))


def difference_between(actual: Any, expected: Any) -> str:
    """Where they first differ, if they are too large for that to be seen."""
    with contextlib.suppress(Exception):  # Another thread may change them.
        texts = render(actual), render(expected)
        if texts[0] == texts[1] or min(map(len, texts)) > _LARGE:
            return first_difference(actual, expected) or ""
    return ""


def _how_expected(node: ast.expr) -> int:
    """2 for what is written out or named as expected, 1 for what is built of such things, and else 0."""
    names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
    if all(re.search(r"(?i)expect|(?<![a-z])want", name) for name in names):
        return 2
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name == "approx" or name[0].isupper():
            is_a_method = isinstance(node.func, ast.Attribute) and isinstance(node.func.value, ast.Call)
            return int(not is_a_method)
    return 0


def _statement(stack: Stack) -> ast.AST:
    """The one at the innermost line that is not ours. It may go on over several lines."""
    for frame, line in reversed(stack):
        if not frame.f_code.co_filename.startswith(PROBE_FOLDER):
            lines = linecache.getlines(frame.f_code.co_filename)
            for count in range(1, _LONGEST_STATEMENT):
                with contextlib.suppress(SyntaxError, ValueError):
                    return ast.parse(textwrap.dedent("".join(lines[line - 1 : line - 1 + count])).lstrip())
            break
    return ast.Pass()
