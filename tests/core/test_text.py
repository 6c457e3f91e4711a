"""Positions are right, and an edit keeps every other byte."""

import ast
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source, write_changes
from assertdebug.source.syntax import text_of
from assertdebug.values.errors import RunError
from assertdebug.values.text import Position, SourceText

TEXT = st.lists(st.sampled_from(["a", "b", " ", "é", "😀", "\n", "\r\n", "\r", "\f", "\u2028"])).map("".join)


def source(text):
    return SourceText(Path("/m.py"), text)


@given(TEXT)
def test_offsets_and_positions_agree(text):
    for offset in range(len(text) + 1):
        position = source(text).position(offset)
        assert source(text).offset(position.line, position.column) == offset


@given(st.text("aé😀\f\u2028"), st.sampled_from(["\n", "\r\n", "\r"]))
def test_nodes_map_to_their_text(inside, newline):
    text = f"# {inside}{newline}a = '{inside}'; wanted{newline}"
    assert text_of(source(text), ast.parse(text).body[1]) == "wanted"


def test_lsp_counts_utf16():
    assert source('a="😀é"; x').utf16_column(Position(1, 8)) == 9


@given(TEXT, TEXT)
def test_a_minimal_change_makes_the_new_text_and_splits_no_crlf(old, new):
    change = minimal_change(source(old), new)
    assert change.after.text == new
    assert not any(at and old[at - 1 : at + 1] == "\r\n" for edit in change.edits for at in (edit.start, edit.end))


def test_a_changed_file_is_left_alone(tmp_path):
    path = tmp_path / "m.py"
    path.write_text("a = 1\n")
    change = minimal_change(read_source(path), "a = 2\n")
    path.write_text("a = 3\n")
    with pytest.raises(RunError, match="has changed"):
        write_changes([change])
    assert path.read_text() == "a = 3\n"
