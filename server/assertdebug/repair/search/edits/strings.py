"""The wrong text in a string: a character too many or too few, a slip in a pattern, or other words than expected.

Edits work on the literal as it is written, so that its quotes, prefix and escapes stay.
"""

import ast
import re
import string
from collections.abc import Iterator, Sequence
from itertools import pairwise

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.values.text import TextEdit

_MAX_CHANGES = 500
_LITERAL = re.compile(r"""(?is)([rbuf]*)('''|\"\"\"|'|")(.*)\2""")
_CHARACTER = re.compile(r"(?s)\\.|.")
_SEPARATORS = ("", " ", ",", ", ", ".", "-", "_", "/", ":", "\\n")
_ALPHABETS: tuple[str, ...] = (
    "aeiou",
    "AEIOU",
    "aeiouAEIOU",
    string.digits,
    string.ascii_lowercase,
    string.ascii_uppercase,
)
_ALPHABETS += ("0123456789abcdef", "0123456789ABCDEF", string.hexdigits, "([{", ")]}", ".!?", "+-*/")
_PATTERN_SLIPS = [
    (r"(?<!\\)\*", ("+", "*?", "?", "")),
    (r"(?<!\\)\+", ("*", "+?", "")),
    (r"(?<![\\(])\?", ("", "*")),
    (r"(?<!\\)\.", (r"\.",)),
    (r"(?<!\\)\$", (r"\Z", "")),
    (r"(?<!\\)\^|\\b", ("",)),
    (r"\\[dws]", (r"\d", r"\w", r"\s", r"\S", ".")),
    (r"(?<=\\[dwsDWS])(?![*+?{])|(?<=[\])])(?![*+?{])", ("+", "*", "?")),
    (r"(?<!\\)\((?!\?)", ("(?:",)),
    (r"a-z|A-Z", ("a-zA-Z",)),
    (r"1-9", ("0-9",)),
    (r"(?<!\\)(?=\])", ("-", "_", ".", "+", " ", r"\d", "A-Z", "a-z")),
    (r" ", (r"\s", r"\s+", r"\s*")),
    (r"\A", ("^", r"\b", "-?")),
    (r"\Z", ("$", r"\b")),
]


def strings(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.Constant, ast.JoinedStr):
        assert isinstance(node, ast.expr)
        written = _LITERAL.fullmatch(code.text(node))
        if written is None:
            continue
        prefix, body = written[1].lower(), written[3]
        start = code.extent(node)[0] + written.start(3)
        changes = list(_rewordings(code, body))
        if not isinstance(code.statement_of(node), ast.Raise):
            if _is_pattern(code, node, prefix):
                changes += _pattern_changes(body, "r" in prefix, code.hints.marks)
            changes += _small_changes(body, "f" in prefix)
            if isinstance(node, ast.Constant) and len(body) <= 30 and "\n" not in body:
                yield from (code.replace(node, other, 3.0) for other in code.scope.strings)
        for first, last, text, cost in changes[:_MAX_CHANGES]:
            yield code.rewrite(node, [TextEdit(start + first, start + last, text)], cost)
        variables = code.scope.variables(node)
        if body in variables:
            yield code.replace(node, body, 2.0)
        if not prefix and any(name in variables for name in re.findall(r"\{(\w+)", body)):
            yield code.replace(node, f"f{written[0]}", 1.0)


_Change = tuple[int, int, str, float]


def _rewordings(code: EditableFunction, body: str) -> Iterator[_Change]:
    for old, new in code.hints.rewordings:
        old, new = (repr(text)[1:-1] for text in (old, new))
        if old:
            places = [(match.start(), match.end()) for match in re.finditer(re.escape(old), body)][:6]
        else:
            places = [(0, 0), (len(body), len(body))]
        yield from ((first, last, new, 3.0 if old else 3.6) for first, last in places)


def _small_changes(body: str, is_formatted: bool) -> Iterator[_Change]:
    size = len(body)
    for digits in re.finditer(r"\d+(?=[a-z%]?\}|[dfgesx]\b)", body) if "{" in body or "%" in body else ():
        yield from ((*digits.span(), str(int(digits[0]) + step), 2.6) for step in (1, -1) if int(digits[0]) + step >= 0)
    for conversion in re.finditer(r"%[sr]|![sr]", body):
        yield conversion.start() + 1, conversion.end(), "r" if conversion[0][1] == "s" else "s", 2.8
    for field in re.finditer(r"\{[\w.]*(?=\})", body):
        yield field.end(), field.end(), "!r", 3.4
    fields = list(re.finditer(r"%[A-Za-z]|\{[^{}]+\}", body))
    for first, second in pairwise(fields):
        yield first.start(), second.end(), second[0] + body[first.end() : second.start()] + first[0], 2.8
    if size > 64 or "\n" in body:
        return
    if size <= 2:
        yield from ((0, size, text, 2.6 if text in ("", " ") else 3.4) for text in _SEPARATORS)
    characters = list(_CHARACTER.finditer(body))
    for character in characters if len(characters) > 1 else ():
        yield *character.span(), "", 4.4 if character[0].isalpha() and size > 2 else 2.6 if size <= 16 else 3.4
    yield from ((at, at, " ", 3.6) for at in (0, size) if size)
    if is_formatted or "\\" in body:
        return
    yield from ((0, size, text, 2.8) for text in (body.lower(), body.upper(), body.capitalize()))
    if body.isalpha() and (body.islower() or body.isupper()):
        yield size, size, body.swapcase(), 2.8
    if size == 1 and (body.isalnum() or body in "()[]{}<>"):
        neighbours = [chr(ord(body) + step) for step in (1, -1)] if body.isalnum() else "()[]{}<>"
        yield from ((0, 1, other, 3.0) for other in neighbours if other.isalnum() == body.isalnum())
    for alphabet in _ALPHABETS:
        missing = "".join(character for character in alphabet if character not in body)
        if missing and set(body) <= set(alphabet) and len(missing) <= size:
            yield 0, size, alphabet, 2.4
    if 1 < size <= 12 and not any(character.isalnum() for character in body):
        yield from ((size, size, mark, 4.4) for mark in " .,;:!?-_/+" if mark not in body)


def _is_pattern(code: EditableFunction, node: ast.expr, prefix: str) -> bool:
    call = code.parents[node]
    is_given_to_re = isinstance(call, ast.Call) and code.text(call.func).startswith("re.") and call.args[:1] == [node]
    return is_given_to_re or "r" in prefix


def _pattern_changes(body: str, is_raw: bool, marks: Sequence[str]) -> Iterator[_Change]:
    """A class of characters may lack one of the `marks`."""
    for members in re.finditer(r"(?<!\\)\[\^?\]?(?:\\.|[^]\\])*?(?=-?\])", body):
        for mark in marks:
            text = f"\\{mark}" if mark in "\\]^-" else repr(mark)[1:-1]
            yield members.end(), members.end(), text if is_raw else text.replace("\\", "\\\\"), 2.6
    for slip, replacements in _PATTERN_SLIPS:
        for match in re.finditer(slip, body):
            for text in replacements:
                yield *match.span(), text if is_raw else text.replace("\\", "\\\\"), 3.2
    for count in re.finditer(r"(?<=[{,])\d+(?=[,}])", body):
        yield from ((*count.span(), str(int(count[0]) + step), 2.8) for step in (1, -1))
