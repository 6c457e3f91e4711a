"""Whatever a value holds, it stays text in a hover."""

import ast
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assertdebug.present.markdown import (
    circumstances_markdown,
    ending_markdown,
    escaped,
    heading_markdown,
    path_markdown,
    trace_markdown,
)
from assertdebug.present.story import story_of_finding
from assertdebug.values.calls import CallTree, Code, TreeCall
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion
from assertdebug.values.report import EndedWell, Finding, Opinion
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


def markdown(text):
    source = SourceText(PATH, f"def f():\n    return (x := {text!r})\n")
    steps = (Step(0, 0, 2, 2, {}, {"x": text}, text),)
    finding = Finding(
        *(PATH, source.line_span(1), "error", "assertion", text, Case.example(text), text, text, text),
        trace=Trace(steps, (Call("f", PATH, {"x": text}),), 1),
        stack=(Frame(PATH, 1, text),),
        opinions=(Opinion(0, 2, 2, False, text), Opinion(0, 2, 2, False, text, simulated=True)),
        assertion=Assertion("invariant", text),
    )
    story = story_of_finding(finding, ast.parse(source.text).body[0], ())
    trace = trace_markdown(finding, story, source, lambda _, line: line)
    return "\n\n".join([heading_markdown(finding), trace, circumstances_markdown(finding, story, lambda _, line: line)])


def shape(text):
    return [(token.type, [child.type for child in token.children or ()]) for token in MarkdownIt().parse(text)]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join))
def test_no_value_changes_the_markup(text):
    assert shape(markdown(text)) == shape(markdown("plain"))


@given(st.lists(st.sampled_from([*PIECES, "*a*", "_a_", "word", "a.com", "1."]), min_size=1).map("".join))
def test_no_reason_path_or_output_makes_markup(text):
    outer = TreeCall(0, Code(PATH, "f", 1), text, 0, None, 0, None, {"x": text}, {}, text, None, ())
    tree = CallTree((outer, replace(outer, number=1, parent=0)), {}, 2)
    finding = Finding(PATH, None, "error", "assertion", text, Case.example(text), calls=tree, shown_call=1)
    kinds = {kind for _, children in shape(path_markdown(finding, f"it gives {text}")) for kind in children}
    assert kinds <= {"text", "code_inline", "hardbreak"}
    endings = [EndedWell(Case.example(one), tree, one) for one in (text, "plain")]
    assert shape(ending_markdown(endings[0])) == shape(ending_markdown(endings[1]))


def test_a_reason_keeps_its_own_code_spans():
    assert escaped("it comes from `total`, set here") == "it comes from ` total `, set here"


@given(st.integers(0, 400))
def test_no_value_makes_a_line_of_the_trace_wrap(length):
    lines = markdown("v" * length + " → end").split("```")[1].splitlines()
    assert max(len(line) for line in lines) <= 78
    assert any(line.endswith("end") for line in lines)
