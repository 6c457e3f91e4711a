"""Whatever a value holds, it stays text in a hover."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assertdebug.present.markdown import heading_markdown, trace_markdown
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion
from assertdebug.values.report import Finding, Opinion
from assertdebug.values.text import SourceText
from assertdebug.values.trace import Call, Frame, Step, Trace

PATH = Path("app.py")
PIECES = [
    "`",
    "```",
    "\n",
    "\n\n",
    "\r",
    "\\",
    " ",
    "<img src=x>",
    "[go](command:quit)",
    "<http://a.invalid>",
    "# ",
    "|",
]


def markdown(text, blocks=1):
    source = SourceText(PATH, f"x = {text!r}\n")
    steps = tuple(Step(index, 0, 1, 1, {}, {"x": text, "i": str(index)}, text) for index in range(blocks))
    finding = Finding(
        *(PATH, source.line_span(1), "error", "assertion", text, Case.example(text), text, text, text),
        trace=Trace(steps, (Call("f", PATH, {"x": text}),), blocks),
        stack=(Frame(PATH, 1, text),),
        opinions=(Opinion(0, 1, 1, False, text), Opinion(0, 1, 1, False, text, simulated=True)),
        assertion=Assertion("invariant", text),
    )
    return heading_markdown(finding) + "\n\n" + trace_markdown(finding, {PATH: source}, lambda _, line: line)


def shape(text):
    return [(token.type, [child.type for child in token.children or ()]) for token in MarkdownIt().parse(text)]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join))
def test_no_value_changes_the_markup(text):
    assert shape(markdown(text)) == shape(markdown("plain"))


def test_a_long_trace_shows_its_first_five_and_last_five_blocks():
    text = markdown("0", blocks=30)
    assert [index for index in range(30) if f"i = {index}," in text] == [0, 1, 2, 3, 4, 25, 26, 27, 28, 29]
    assert "20 more blocks" in text


@given(st.integers(0, 400))
def test_no_value_makes_a_line_of_the_trace_wrap(length):
    lines = markdown("v" * length + " → end").split("```")[1].splitlines()
    assert max(len(line) for line in lines if "opinion" not in line) <= 84
    assert any(line.endswith("end") and "returned" in line for line in lines)
