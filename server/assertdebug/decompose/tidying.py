"""Makes a helper read as if it had been written as one."""

import ast
import re

from assertdebug.decompose.outline import Outline
from assertdebug.decompose.words import words_of
from assertdebug.source.layout import line_length
from assertdebug.source.syntax import extent
from assertdebug.values.code import Target
from assertdebug.values.text import TextEdit


def tidying_edits(helper: Target) -> list[TextEdit]:
    outline = Outline(helper)
    return [*_heading_as_docstring(outline), *_direct_return(outline)]


def _heading_as_docstring(outline: Outline) -> list[TextEdit]:
    """The one-line comment that gave the helper its name."""
    source, first = outline.source, outline.body[0].lineno
    if ast.get_docstring(outline.function) or outline.heading_start(first) != first - 1:
        return []
    comment, indent = outline.comments[first - 1], source.indent(first)
    sentence = comment[:1].upper() + comment[1:].rstrip(":") + "." * (comment.rstrip(":")[-1:] not in ".?!")
    docstring = f'{indent}"""{sentence}"""'
    gave_the_name = set(words_of(outline.target.name)) - {"handle"} <= set(words_of(comment))
    if not gave_the_name or re.search(r'["\\]|noqa|pragma|type:', comment) or len(docstring) > line_length(source):
        return []
    return [TextEdit(source.offset(first - 1), source.offset(first - 1, len(source.line(first - 1))), docstring)]


def _direct_return(outline: Outline) -> list[TextEdit]:
    """`return value`, in place of `name = value` and `return name`."""
    source = outline.source
    match outline.body[-2:]:
        case ast.Assign([ast.Name(id=name)], value) as assignment, ast.Return(ast.Name(id=returned)) as last:
            if name != returned or last.lineno - 1 != assignment.end_lineno or not _is_only_returned(outline, name):
                return []
        case _:
            return []
    start, end = extent(source, assignment)
    opening = re.match(rf"{re.escape(name)} *= *", source.text[start:end])
    # The later lines of a value may be aligned with its first.
    is_movable = assignment.lineno == assignment.end_lineno or source.line(assignment.lineno)[-1] in "([{"
    if not opening or not is_movable or isinstance(value, ast.Yield | ast.YieldFrom):
        return []
    line_end = source.offset(last.lineno - 1, len(source.line(last.lineno - 1)))
    return [TextEdit(start, start + opening.end(), "return "), TextEdit(line_end, extent(source, last)[1], "")]


def _is_only_returned(outline: Outline, name: str) -> bool:
    is_captured = any(name in usage.captures for usage in outline.flow.usage.values())
    return name in outline.flow.variables and not is_captured
