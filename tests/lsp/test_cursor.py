"""The quick scan for the function at the cursor agrees with the parser."""

from pathlib import Path

import pytest

from assertdebug.lsp.cursor import Function, function_at, function_named
from assertdebug.source.targets import all_targets
from assertdebug.values.text import SourceText

AWKWARD = '''\
import os

class Cart:
    rate = 2

    @property
    @cached(
        size=[
            1,
        ],
    )
    # a comment among decorators
    @logged
    async def total(
        self,
    ) -> int:
        text = """
at the margin
def not_a_function():
"""
# a comment at the margin
        if text:
            def inner(): return [
                1,
            ]
        return inner()
    limit = 3

if os.name:
\tdef tabbed():
\t\tpass

@decorated(
    "at length",
)
\fdef last():
    return 1'''


def source(text, name="app.py"):
    return SourceText(Path(name), text)


def test_every_line_is_in_the_function_that_the_parser_says():
    text = source(AWKWARD)
    for line in (number for number in range(1, len(text.lines) + 1) if text.line(number)):
        around = [(t.line, t.qualname) for t in all_targets(text) if t.first_line <= line <= t.last_line]
        found = function_at(text, line)
        assert (found and (found.line, found.qualname)) == (around[-1] if around else None), line


def test_a_function_is_found_while_the_file_has_a_syntax_error():
    text = source("def broken(x):\n    return x +\n\nclass A:\n    def f(self):\n        pass\n")
    assert function_at(text, 2).qualname == "broken"
    assert function_named(text, "A.f", 1).line == 5
    assert function_named(text, "f", 1) is None
    assert function_at(source(""), 1) is None


@pytest.mark.parametrize(
    ("body", "is_stub"),
    [("", True), ("...", True), ("pass", True), ("raise NotImplementedError()", True), ("passes = 1", False)],
)
def test_a_stub_has_only_a_docstring_and_a_placeholder(body, is_stub):
    assert Function(source(f'def f():\n    """Does it."""\n    {body}\n'), 1).is_stub == is_stub
