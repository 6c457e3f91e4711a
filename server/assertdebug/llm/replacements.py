"""Reads SEARCH and REPLACE blocks, and makes one patch of all of them or none."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from assertdebug.llm.redaction import has_placeholder
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import parse
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText, TextEdit
from assertdebug.values.verdict import Patch

OPENING = re.compile(r"^<{5,9} *SEARCH", re.M)
_BLOCK = re.compile(r"^<{5,9} *SEARCH[^\n]*\n(.*?)^={5,9} *\n(.*?)^>{5,9} *REPLACE[^\n]*", re.M | re.S)
_FILE = re.compile(r"^[\s#*`]*(?:(?i:file|path): *)?[*`]*([^\n*`:]*?[\w-]\.[a-z]\w{0,5})[\s*`:]*$", re.M)
_NUMBER = re.compile(r" *\d+\| ?")


@dataclass(frozen=True)
class Replacement:
    file: str
    old: str
    new: str


def split_off_replacements(reply: str) -> tuple[list[Replacement], str]:
    """Also the rest of the reply. A block with no file's name before it is in the file of the one before."""
    pieces, file, found = _BLOCK.split(reply.replace("\r\n", "\n")), "", []
    for before, old, new in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        heading = [line for line in before.split("\n") if line.strip() and not line.startswith("```")][-1:]
        file = next(iter(_FILE.findall("".join(heading))), file)
        found.append(Replacement(file.strip(), _unnumbered(old), _unnumbered(new)))
    return found, "\n".join(pieces[::3])


def patch_from(replacements: Sequence[Replacement], read: Callable[[str], SourceText]) -> Patch:
    """`read` gives a file by its name, an empty one if it is new, or raises RunError. Raises UnusableCode."""
    texts: dict[Path, tuple[SourceText, SourceText]] = {}
    try:
        for number, one in enumerate(replacements, 1):
            source = read(one.file)
            before, now = texts.get(source.path, (source, source))
            texts[source.path] = before, now.edited([_edit(now, one, f"Block {number}, in {one.file},")])
        for before, after in texts.values():
            parse(after)
            if has_placeholder(after.text) and not has_placeholder(before.text):
                raise UnusableCode("The reply writes a secret value into the code.")
    except RunError as error:
        raise UnusableCode(str(error)) from None
    changes = tuple(minimal_change(before, after.text) for before, after in texts.values() if before != after)
    if not changes:
        raise UnusableCode("The blocks change nothing.")
    return changes


def _unnumbered(text: str) -> str:
    lines = text.split("\n")[:-1]
    is_numbered = lines and all(_NUMBER.match(line) for line in lines)
    return "".join(_NUMBER.sub("", line, 1) + "\n" for line in lines) if is_numbered else text


def _edit(source: SourceText, one: Replacement, where: str) -> TextEdit:
    new = source.with_newlines(one.new)
    if not one.old.strip():
        return _addition(source, new)
    wanted, lines = ([line.rstrip() for line in text] for text in (one.old.split("\n")[:-1], source.lines))
    starts = [at for at, line in enumerate(lines) if line == wanted[0] and lines[at : at + len(wanted)] == wanted]
    if len(starts) > 1:
        places = ", ".join(str(at + 1) for at in starts[:6])
        raise UnusableCode(f"{where} matches at lines {places}. Add lines around it, so that it matches once.")
    if starts:
        edit = TextEdit(source.offset(starts[0] + 1), source.offset(starts[0] + len(wanted) + 1), new)
        return edit if source.text[edit.end - 1] in "\r\n" else replace(edit, text=new.removesuffix(source.newline))
    part = one.old.removesuffix("\n")
    if "\n" not in part and one.new.count("\n") == 1 and source.text.count(part) == 1:
        return TextEdit(at := source.text.index(part), at + len(part), one.new[:-1])
    missing = next((line for line in wanted if line not in lines), None)
    why = f"The file has no line {missing!r}" if missing else "Its lines are not together in that order"
    raise UnusableCode(f"{where} matches nothing. {why}.")


def _addition(source: SourceText, text: str) -> TextEdit:
    at = source.offset(_end_of_the_imports(source) + 1)
    if source.text.startswith(("def ", "class ", "async ", "@"), at):
        text = text.rstrip() + source.newline * 3
    return TextEdit(at, at, source.newline * (at > 0 and source.text[at - 1] not in "\r\n") + text)


def _end_of_the_imports(source: SourceText) -> int:
    """The last line of those at the top, or of the docstring, or of the comments that open the file."""

    def opens(node: ast.stmt) -> bool:
        return isinstance(node, ast.Import | ast.ImportFrom) or isinstance(getattr(node, "value", 0), ast.Constant)

    top = takewhile(lambda node: opens(node) and not isinstance(node, ast.Assign | ast.AnnAssign), parse(source).body)
    comments = sum(1 for _ in takewhile(lambda line: line.startswith("#"), source.lines))
    return max((node.end_lineno or 0 for node in top), default=comments)
