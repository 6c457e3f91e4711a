"""Chooses the code that the first message shows."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from assertdebug.repair.conversation.files import Files
from assertdebug.source.definitions import Lines, lines_of, outline_of
from assertdebug.source.names import bound_in, names_used
from assertdebug.source.syntax import FunctionNode, parse
from assertdebug.values.text import Location, SourceText

_SMALL_FILE, _SMALL_DEFINITION = 60, 30
_MOST_NEIGHBOURS = 3


def excerpts(files: Files, places: Sequence[Location], nearby: Sequence[Location], characters: int) -> str:
    """The code at the places, the likeliest first; then what the first ones name; then that `nearby`."""
    chosen: dict[SourceText, set[int]] = {}
    room = characters
    for source, lines in _wanted(files, places, nearby, characters // 100):
        new = set(lines) - chosen.get(source, set())
        size = sum(len(source.line(line)) + 5 for line in new if line <= len(source.lines))
        if size <= room or not chosen:
            chosen.setdefault(source, set()).update(new)
            room -= size
    return "\n\n".join(files.shown(source, lines) for source, lines in chosen.items() if lines)


def _wanted(files: Files, places: Sequence[Location], nearby: Sequence[Location], most: int) -> Iterator[Lines]:
    found = [(source, place.line) for place in places if (source := files.at(place.path))]
    for rank, (source, line) in enumerate(found):
        yield source, around(source, line, most if rank == 0 else most // 2)
    for source, line in found[:_MOST_NEIGHBOURS]:
        yield from ((source, lines) for lines in _named_at(source, line))
    for place in nearby:
        if near := files.at(place.path):
            yield near, around(near, place.line, _SMALL_DEFINITION)
    for own in dict.fromkeys([*(source for source, _ in found), *(files.at(place.path) for place in nearby)]):
        if own and len(own.lines) <= _SMALL_FILE:
            yield own, range(1, len(own.lines) + 1)


def around(source: SourceText, line: int, most: int) -> list[int]:
    """The function or statement at a line, under the headings of what it is in. A long one is cut around the line."""
    nest = _nest(source, line)
    if not nest:
        return [line]
    whole = list(outline_of(nest[-1]))
    start = max(0, min(line - whole[0] - most * 2 // 3, len(whole) - most))
    return [*(node.lineno for node in nest), *whole[start : start + most]]


def _nest(source: SourceText, line: int) -> list[ast.stmt]:
    """The definitions around a line, outermost first. Outside functions, the last is the statement there."""
    scopes = (node for node in ast.walk(parse(source)) if isinstance(node, FunctionNode | ast.ClassDef))
    nest: list[ast.stmt] = [node for node in scopes if line in lines_of(node)]
    if nest and isinstance(nest[-1], FunctionNode):
        return nest
    body = nest[-1].body if nest and isinstance(nest[-1], ast.ClassDef) else parse(source).body
    return [*nest, *(node for node in body if line in lines_of(node))]


def _named_at(source: SourceText, line: int) -> Iterator[Iterable[int]]:
    """The imports and constants that the code there uses, and then its short helpers."""
    nest = _nest(source, line)
    words = {getattr(node, "attr", "") for one in nest[-1:] for node in ast.walk(one)}
    words.update(*map(names_used, nest[-1:]))
    members = [member for node in nest if isinstance(node, ast.ClassDef) for member in node.body]
    used = [node for node in (*parse(source).body, *members) if node not in nest and words & bound_in(node)]
    for node in sorted(used, key=lambda node: isinstance(node, FunctionNode | ast.ClassDef)):
        yield lines_of(node)[: _SMALL_DEFINITION if len(lines_of(node)) <= _SMALL_DEFINITION else 4]
