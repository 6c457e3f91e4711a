"""Writes new code in the user's own layout: what means the same keeps their text, and comments stay."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from assertdebug.source.logical_lines import LogicalLine, Word, meaning_of
from assertdebug.values.text import TextEdit, apply_edits

Pair = tuple[LogicalLine | None, LogicalLine | None]

_SIMILAR = 0.5


def merge(old: Sequence[LogicalLine], new: Sequence[LogicalLine], indent: str, unit: str, newline: str) -> str:
    """The text of `new`, starting at `indent`. Comments come from `old` alone."""
    pieces, indents = [], [indent]
    for was, now in _aligned(old, new):
        if now is None:
            pieces.append(was.above if was is not None and "#" in was.above else "")
            continue
        level = now.depth - new[0].depth
        if level == len(indents):
            stays = was is not None and was.depth - old[0].depth == level and _is_deeper(was.indent, indents[-1])
            indents.append(was.indent if was is not None and stays else indents[-1] + unit)
        del indents[level + 1 :]
        ending = was.after if was is not None else ""
        code = now.code_at(indents[-1]).replace("\n", newline)
        if was is not None:
            pieces.append(re.sub(rf"(?m)^{was.indent}(?=#)", indents[-1], was.above))
            code = _respelled(was, now, indents[-1], newline) or code
        pieces.append(indents[-1] + code + (ending if ending.endswith(("\n", "\r")) else ending + newline))
    return "".join(pieces)


def _is_deeper(indent: str, parent: str) -> bool:
    return indent.startswith(parent) and indent != parent


def _aligned(old: Sequence[LogicalLine], new: Sequence[LogicalLine]) -> Iterator[Pair]:
    matcher = SequenceMatcher(None, [line.meaning for line in old], [line.meaning for line in new], autojunk=False)
    for tag, first, last, start, end in matcher.get_opcodes():
        if tag == "equal":
            yield from zip(old[first:last], new[start:end], strict=True)
        else:
            yield from _paired(old[first:last], new[start:end])


def _paired(old: Sequence[LogicalLine], new: Sequence[LogicalLine]) -> Iterator[Pair]:
    """Pairs the most alike lines first, so that a comment stays with the line that it is about."""
    scores = [(_likeness(was, now), -i, -j) for i, was in enumerate(old) for j, now in enumerate(new)]
    best, i, j = max(scores, default=(0.0, 0, 0))
    if best >= _SIMILAR:
        yield from _paired(old[:-i], new[:-j])
        yield old[-i], new[-j]
        yield from _paired(old[1 - i :], new[1 - j :])
    else:
        shared = min(len(old), len(new))
        yield from zip(old, new, strict=False)
        yield from ((was, None) for was in old[shared:])
        yield from ((None, now) for now in new[shared:])


def _likeness(was: LogicalLine, now: LogicalLine) -> float:
    return SequenceMatcher(None, [word.text for word in was.words], [word.text for word in now.words]).quick_ratio()


def _respelled(was: LogicalLine, now: LogicalLine, indent: str, newline: str) -> str | None:
    """The user's line with only the differing words replaced, if that comes to the same code."""
    if was.meaning == now.meaning:
        return was.code_at(indent)
    if "\n" in was.code and indent != was.indent:
        return None
    changes = _differences(was.words, now.words)
    # A formatter's trailing commas and outer brackets are often missing from a model's copy.
    kept = ((first, last if _bare(was.words[first:last]) else first, start, end) for first, last, start, end in changes)
    needed = [(first, last, start, end) for first, last, start, end in kept if first < last or start < end]
    attempts = [
        _word_for_word(was, now),
        *([_edit(was, now, *one, newline) for one in some] for some in (needed, changes)),
    ]
    return next((code for edits in attempts if meaning_of(code := apply_edits(was.code, edits)) == now.meaning), None)


def _differences(old: Sequence[Word], new: Sequence[Word]) -> list[tuple[int, int, int, int]]:
    matcher = SequenceMatcher(None, [word.meaning for word in old], [word.meaning for word in new], autojunk=False)
    return [(first, last, start, end) for tag, first, last, start, end in matcher.get_opcodes() if tag != "equal"]


def _bare(words: Sequence[Word]) -> list[Word]:
    return [word for word in words if word.text not in ("(", ")", ",")]


def _word_for_word(was: LogicalLine, now: LogicalLine) -> list[TextEdit]:
    """Swaps names, operators and constants, and leaves all spacing and brackets."""
    old, new = _bare(was.words), _bare(now.words)
    return [
        TextEdit(word.start, word.end, other.text)
        for first, last, start, end in _differences(old, new)
        if last - first == end - start
        for word, other in zip(old[first:last], new[start:end], strict=True)
        if "\n" not in other.text
    ]


def _edit(was: LogicalLine, now: LogicalLine, first: int, last: int, start: int, end: int, newline: str) -> TextEdit:
    (left, right), (new_left, new_right) = _between(was, first, last), _between(now, start, end)
    new = now.code[new_left:new_right].replace("\n", newline)
    # The space around the words may hold the user's line breaks and comments.
    if first == last and ("\n" in was.code[left:right] or was.code.startswith(",", right)):
        return TextEdit(left, left, new.rstrip())
    if "\n" in was.code[left:right] and start < end:
        return TextEdit(was.words[first].start, was.words[last - 1].end, new.strip())
    return TextEdit(left, right, new)


def _between(line: LogicalLine, first: int, last: int) -> tuple[int, int]:
    """The offsets of these words, with the space on both sides."""
    left = line.words[first - 1].end if first else 0
    return left, line.words[last].start if last < len(line.words) else len(line.code)
