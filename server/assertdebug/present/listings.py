"""Code, traces and calls as plain text, for a reader that is a model."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from assertdebug.present.call_trees import line_of, nearest, outlined
from assertdebug.present.story import FOLD, Story, code_lines
from assertdebug.present.wording import relative_name, shortened
from assertdebug.values.calls import CallTree
from assertdebug.values.text import SourceText

_LONGEST_LINE = 400
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def clipped(text: str, most: int) -> str:
    """Lines stay, and memory addresses go, since they would make equal prompts differ."""
    text = _ADDRESS.sub("", text)
    return text if len(text) <= most else f"{text[:most]}..."


def listing(source: SourceText, lines: Iterable[int], root: Path | None) -> str:
    """The file's name, and those of its lines with their numbers."""
    rows, last = [relative_name(source.path, root)], 0
    for number in sorted({line for line in lines if 1 <= line <= len(source.lines)}):
        between = range(last + 1, number if last else 0)
        rows += ["…"] * any(source.line(line).strip() for line in between)
        rows.append(f"{number}| {clipped(source.line(number), _LONGEST_LINE)}".rstrip())
        last = number
    return "\n".join(rows)


def story_lines(story: Story, source: SourceText, width: int, with_blocks: bool = False) -> Iterator[str]:
    """`width` is the most for one value."""
    for told in story.told:
        yield from [FOLD.strip()] * bool(told.skipped)
        yield from [clipped(told.heading, 2 * width)] * bool(told.heading)
        code, block = code_lines(source, told.row), f"B{told.row.step.index + 1} " * with_blocks
        values = ", ".join(clipped(one, width) for one in (*told.values, *told.remarks))
        text = shortened(code[0] + " …" * (len(code) > 1), width)
        yield f"{block}{told.row.statement.line}| {text}" + f"  # {values}" * bool(values)


def call_lines(tree: CallTree, shown: int | None, count: int, width: int) -> Iterator[str]:
    return (
        " " * depth + clipped(line_of(call, width), 2 * width)
        for depth, call in outlined(tree, nearest(tree, shown, count))
    )
