"""Reads what a model wrote. Models are untidy, so nothing here raises."""

import ast
import json
import re
import warnings
from typing import Any

from assertdebug.values.text import split_lines

_TAG = r"(?:think|thinking|reasoning|thought)"
_LEADING_REASONING = re.compile(rf"\A\s*<({_TAG})>.*?(?:</\1>|\Z)", re.S | re.I)
# Some chat templates open the tag themselves, so that the reply has only its end.
_UNOPENED_REASONING = re.compile(rf"\A(?:(?!<{_TAG}>).)*?^</{_TAG}>[ \t]*$", re.S | re.I | re.M)
_OPENING_FENCE = re.compile(r"(?P<before>[^`]*?)(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[\w+-]*)[^`]*")
_PYTHON = ("", "python", "python3", "py")
_CODE_START = re.compile(r"[ \t]*(?:(?:async +)?def \w|class \w|import \w|from [\w.]+ import |@\w|assert )")
_MAX_UNFENCED_LINES = 400


def without_reasoning(reply: str) -> str:
    text = _UNOPENED_REASONING.sub("", reply)
    while match := _LEADING_REASONING.match(text):
        text = text[match.end() :]
    return text.strip("\r\n") if text.strip() else ""


def code_blocks(reply: str) -> list[str]:
    """The Python in a reply, in order: its fenced blocks, or failing those the runs of lines that parse."""
    lines = [line.rstrip("\r\n") for line in split_lines(reply)]
    blocks, index = [], 0
    while index < len(lines):
        opening = _OPENING_FENCE.fullmatch(lines[index])
        index += 1
        if opening:
            code, index = _fenced(lines, index, opening)
            if opening["language"].lower() in _PYTHON and code.strip():
                blocks.append(code)
    return blocks if any(map(_parses, blocks)) else _unfenced(lines) or blocks


def has_closed_block(reply: str) -> bool:
    """Whether a reply that was cut short got to the end of a function first."""
    return any("def " in block for block in reply.split("```")[1:-1:2])


def json_objects(reply: str) -> list[dict[str, Any]]:
    """Every outermost object that can be read: alone, in a list, one a line, or written as a Python dict."""
    objects, start = [], reply.find("{")
    while start >= 0:
        found, end = _object_at(reply, start)
        if found is not None:
            objects.append(found)
        start = reply.find("{", end)
    return objects


def requested_packages(reply: str) -> list[str]:
    """What the reply tells the user to install."""
    commands = re.findall(r"\bpip3? install((?: +[\w.\[\]=<>-]+)+) *(?:`|$)", reply, re.M)
    listed = re.findall(r"^\W*requirements\**:\** *([\w., -]+)$", reply, re.M | re.I)
    words = [word for text in commands for word in text.split()]
    words += [part.strip(" .") for text in listed for part in text.split(",")]
    names = [re.split(r"[\[=<>]", word)[0] for word in words if word[:1].isalpha() and " " not in word]
    return list(dict.fromkeys(name for name in names if name.lower() != "none"))


def _fenced(lines: list[str], start: int, opening: re.Match[str]) -> tuple[str, int]:
    """The block's text, and the index of the line after it."""
    margin = opening["before"] if opening["before"].isspace() else ""
    fence = opening["fence"]
    ends = [index for index in range(start, len(lines)) if lines[index].rstrip().endswith(fence)] or [len(lines)]

    def text(end: int) -> str:
        last = [lines[end].rstrip().rstrip(fence[0])] if end < len(lines) else []
        body = [*lines[start:end], *filter(str.strip, last)]
        return "".join(f"{line.removeprefix(margin)}\n" for line in body)

    # A fence inside a docstring does not end the block.
    in_string = text(ends[0]).count('"""') % 2 or text(ends[0]).count("'''") % 2
    end = next((end for end in ends[:8] if _parses(text(end))), ends[0]) if in_string else ends[0]
    return text(end), end + 1


def _unfenced(lines: list[str]) -> list[str]:
    lines = lines[:_MAX_UNFENCED_LINES]
    blocks, start = [], 0
    while start < len(lines):
        end = _end_of_code(lines, start) if _CODE_START.match(lines[start]) else start
        if end > start:
            blocks.append("\n".join(lines[start:end]).rstrip() + "\n")
        start = max(end, start + 1)
    return blocks


def _end_of_code(lines: list[str], start: int) -> int:
    """Code ends only where the indentation does: the first half of a broken function is not a function."""
    margin = len(lines[start]) - len(lines[start].lstrip())
    stops = [index for index in range(start + 1, len(lines)) if lines[index][: margin + 1].strip()]
    return next((end for end in reversed([*stops, len(lines)]) if _parses("\n".join(lines[start:end]))), start)


def _parses(code: str) -> bool:
    for text in (code, f"if 1:\n{code}"):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                ast.parse(text)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
        return True
    return False


def _object_at(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    try:
        found, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        return found, end
    except (ValueError, RecursionError):
        end = text.find("}", start) + 1
    spelled = re.sub(r"(?<=: )(true|false)\b", lambda word: word[0].title(), text[start:end])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            found = ast.literal_eval(spelled)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return None, start + 1
    return (found, end) if isinstance(found, dict) else (None, start + 1)
