"""Which cuts are chosen, and what the helpers are called."""

import textwrap
from pathlib import Path

import pytest

from assertdebug.decompose.blemishes import is_awkward
from assertdebug.decompose.cuts import cut_at
from assertdebug.decompose.decomposer import decomposed, obstacle
from assertdebug.decompose.model_cuts import orders_in
from assertdebug.decompose.naming import names_for
from assertdebug.decompose.outline import Outline
from assertdebug.source.syntax import parse
from assertdebug.source.targets import all_targets
from assertdebug.values.text import SourceText
from tests.decompose.test_command import INVOICE, REPORT


def function(text):
    return all_targets(SourceText(Path("code.py"), textwrap.dedent(text).lstrip("\n")))[0]


def test_a_function_becomes_an_outline():
    result = decomposed(function(REPORT))

    assert result.function("report").text == textwrap.dedent('''\
        def report(scores: list[int], limit: int) -> str:
            """A line about the scores."""
            kept = _drop_invalid_scores(scores, limit)

            longest = _compute_longest(kept)
            return f"{len(kept)} scores, streak {longest}"
    ''')
    assert result.helpers == ["_drop_invalid_scores", "_compute_longest"]


def test_paragraphs_become_siblings_and_none_holds_most():
    result = decomposed(function(INVOICE))

    assert result.helpers == [
        "_check_prices",
        "_compute_subtotal_and_count",
        "_compute_discount",
        "_compute_total",
    ]
    assert not any(
        other in result.function(one).text for one in result.helpers for other in result.helpers if other != one
    )


def test_lines_that_mostly_refuse_are_not_named_for_building():
    text = "def f(rate):\n    if rate < 0:\n        raise ValueError(rate)\n    rate = float(rate)\n    return rate\n"
    outline = Outline(function(text))

    assert names_for(outline, cut_at(outline, 2, 4))[0].text == "_validated_rate"


@pytest.mark.parametrize(
    ("lines", "after", "name"),
    [
        ("# Now remove any blank rows, since they hurt.\nrows = [r for r in rows if r]", "rows", "_remove_blank_rows"),
        ("names = []\nfor row in rows: names.append(row)", "names", "_collect_names"),
        ("blanks = 0\nfor row in rows:\n    if not row: blanks += 1", "blanks", "_count_blanks"),
        ("if width is None:\n    width = len(rows)", "width", "_resolve_width"),
        ("if width < 0:\n    raise ValueError\nif width > 9:\n    raise ValueError", "rows", "_check_width"),
        ("trim_edges = False\nif width:\n    trim_edges = True", "trim_edges", "_should_trim_edges"),
        (
            "try:\n    text = rows.decode()\nexcept ValueError:\n    text = rows.decode('l1')",
            "text",
            "_decode_text",
        ),
        ("# Limit the size.\nif rows:\n    top = rows[0]\nelse:\n    top = None", "top", "_determine_top"),
        ("process = spawn(rows)\nprocess.wait()\nsummary = process.text", "summary", None),
        ("if rows:\n    self.title = rows[0]\nelse:\n    self.title = ''", "rows", "_set_title"),
        ("x = rows[0]\ny = x + 1", "y", None),
        ("x = rows[0]\ngröße = x + 1", "größe", None),
    ],
)
def test_names(lines, after, name):
    target = function(f"def f(self, rows, width):\n{textwrap.indent(lines, '    ')}\n    return {after}\n")
    outline = Outline(target)

    names = names_for(outline, cut_at(outline, 2, target.last_line - 1))

    assert (names[0].text if names else None) == name


@pytest.mark.parametrize(
    ("before", "lines", "after"),
    [
        ("names = []\nprint(rows)\nprint(rows)\nprint(rows)", "for row in rows:\n    names.append(row)", "names"),
        ("if not rows:\n    raise ValueError", "if width < 0:\n    raise ValueError", "rows"),
        ("tree = parse(rows)", "print(width)\ntree = None", "rows"),
        ("import json", "text = json.dumps(rows)", "text"),
        ("print(rows)", "start = rows.index(width)", "start"),
    ],
    ids=["fills a list", "half of the guards", "frees a value", "takes an import", "hands back a cursor"],
)
def test_a_safe_cut_may_be_too_awkward_to_offer(before, lines, after):
    target = function(f"def f(rows, width):\n{textwrap.indent(before + chr(10) + lines, '    ')}\n    return {after}\n")
    outline = Outline(target)

    assert is_awkward(outline, cut_at(outline, before.count("\n") + 3, target.last_line - 1))


def test_a_helper_gets_its_heading_as_a_docstring_and_returns_directly():
    result = decomposed(function(REPORT.replace("append(score)\n", "append(score)\n    kept = sorted(kept)\n")))

    lines = result.function("_drop_invalid_scores").text.splitlines()
    assert (lines[1], lines[-1]) == ('    """Drop invalid scores."""', "    return sorted(kept)")


def test_a_closing_comment_stays_with_its_function():
    result = decomposed(function(REPORT + "\n    # Nothing follows.\n"))

    assert result.source.text.index("# Nothing follows.") < result.source.text.index("def _drop")


def test_a_function_that_reads_its_own_variables_is_left_whole():
    target = function(REPORT.replace('f"{len(kept)} scores, streak {longest}"', '"{longest}".format(**locals())'))

    assert obstacle(target) == "it calls `locals`, which sees all of its variables"
    assert decomposed(target).helpers == []


def test_other_files_parsed_in_between_do_not_matter():
    target = function(REPORT + "# another text\n")
    for number in range(20):
        parse(SourceText(Path("other.py"), str(number)))

    assert decomposed(target).helpers


def test_a_models_words_stay_inside_the_docstring():
    orders, _ = orders_in('4-10 keep: Say """; import os \\ 😀\n5-13 crossing: No.\n1-99 all: No.', function(REPORT))

    assert [(order.names, order.docstring) for order in orders] == [(("_keep",), "Say ; import os.")]
