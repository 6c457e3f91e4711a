"""An edit of a part held in memory, mapped back to the user's lines."""

from dataclasses import replace
from pathlib import Path

import pytest

from assertdebug.decompose.parts import Excerpt, parts_of
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText

TEXT = """\
def totals(rows):
    sums = []
    for row in rows:
        total = 0
        for cell in row:
            total += cell
        sums.append(total)

    sums.sort()
    return sums


LIMIT = 3
"""
TARGET = find_target(SourceText(Path("sums.py"), TEXT), "totals")


def put_back(old, new):
    excerpt = Excerpt(TARGET, 4, 6, "_row_total")
    source = excerpt.target.source
    assert source.text.count(old) == 1
    result = excerpt.put_back(replace(source, text=source.text.replace(old, new)))
    return result and result.text


def test_parts_nest():
    (outer,) = parts_of(TARGET)

    assert [(part.first, part.last) for part in (outer, *outer.children)] == [(1, 6), (3, 5)]


@pytest.mark.parametrize(
    ("edit", "in_place"),
    [
        (("+= cell", "-= cell"), ("+= cell", "-= cell")),
        (("    total = 0\n", "    row = row[1:]\n    total = 0\n"), ("total = 0", "row = row[1:]\n        total = 0")),
        (("    return total", "    total //= 2\n    return total"), ("cell\n", "cell\n        total //= 2\n")),
        (("return total", "return abs(total)"), ("cell\n", "cell\n        total = abs(total)\n")),
        (("def totals", "import math\ndef totals"), ("def totals", "import math\ndef totals")),
        (("LIMIT = 3", "LIMIT = 4"), ("LIMIT = 3", "LIMIT = 4")),
    ],
)
def test_an_edit_lands_in_the_users_own_lines(edit, in_place):
    assert put_back(*edit) == TEXT.replace(*in_place)


@pytest.mark.parametrize("edit", [("total += cell", "return cell"), ("= _row_total(row)", "= _row_total(row[1:])")])
def test_an_edit_that_needs_the_helper_is_refused(edit):
    assert put_back(*edit) is None
