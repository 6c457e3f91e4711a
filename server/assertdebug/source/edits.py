"""Reduces a new text to the smallest edits that make it."""

import difflib

from assertdebug.values.text import FileChange, SourceText, TextEdit, split_lines


def minimal_change(before: SourceText, text: str) -> FileChange:
    lines = split_lines(text)
    matcher = difflib.SequenceMatcher(None, before.lines, lines, autojunk=len(lines) > 2000)
    edits = [
        _trimmed(before, TextEdit(before.offset(first + 1), before.offset(last + 1), "".join(lines[start:end])))
        for tag, first, last, start, end in matcher.get_opcodes()
        if tag != "equal"
    ]
    return FileChange(before, tuple(edits))


def _trimmed(source: SourceText, edit: TextEdit) -> TextEdit:
    old, new = source.text[edit.start : edit.end], edit.text
    # Editors cannot address the middle of a CRLF.
    head = len(old[: _shared_length(old, new)].removesuffix("\r"))
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    if tail and old[len(old) - tail - 1 :].startswith("\r\n"):
        tail -= 1
    return TextEdit(edit.start + head, edit.end - tail, new[head : len(new) - tail])


def _shared_length(one: str, other: str) -> int:
    differences = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differences, min(len(one), len(other)))
