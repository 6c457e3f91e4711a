"""SEARCH and REPLACE blocks."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assertdebug.llm.replacements import patch_from, split_off_replacements
from assertdebug.repair.conversation.reading import read_reply
from assertdebug.source.drafts import UnusableCode
from assertdebug.values.text import SourceText
from tests.support.scripted_model import replacing


def patched(text, reply):
    [change] = patch_from(split_off_replacements(reply)[0], lambda name: SourceText(Path(name), text))
    return change.after.text


@given(st.integers(1, 6), st.data(), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans())
def test_a_block_changes_its_lines_and_nothing_else(count, data, newline, has_last_newline, is_numbered):
    lines = [f"x{number} = 'é'" for number in range(count)]
    first = data.draw(st.integers(0, count - 1))
    last = data.draw(st.integers(first + 1, count))
    old = "\n".join(f"{at + 1}| " * is_numbered + lines[at] for at in range(first, last))
    reply = "So:\n\n**m.py**\n```python\n" + replacing("", old, "y = 1\nz = 2").lstrip() + "```"
    ending = newline * has_last_newline
    wanted = newline.join(["# Top.", *lines[:first], "y = 1", "z = 2", *lines[last:]]) + ending
    assert patched(newline.join(["# Top.", *lines]) + ending, reply) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('#!python\n"""Doc."""\nimport os\nX = 1\n', '#!python\n"""Doc."""\nimport os\nimport re\nX = 1\n'),
        ("# coding: utf-8\nX = 1\n", "# coding: utf-8\nimport re\nX = 1\n"),
        ("", "import re\n"),
        ("def f(): ...\n", "import re\n\n\ndef f(): ...\n"),
    ],
)
def test_an_empty_search_adds_imports(text, wanted):
    assert patched(text, replacing("m.py", "", "import re")) == wanted


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [("a = 1", "a = 2", "matches at lines 1, 3"), ("c = 1", "", "has no line 'c = 1'"), ("b = 1", "b = (", "m.py")],
)
def test_a_block_that_cannot_be_used_says_why(old, new, why):
    with pytest.raises(UnusableCode, match=why):
        patched("a = 1\nb = 1\na = 1\n", replacing("m.py", old, new))


def test_an_untidy_reply_is_read():
    said = read_reply(
        "**CAUSE:** It is\noff by one.\n- **FAULT**: Test.\n* Block B2: Wrong - 3 > 3\nEDIT 1: right or wrong"
    )
    assert (said.cause, said.fault, said.blocks, said.edits) == ("It is off by one.", "test", {2: (False, "3 > 3")}, {})
