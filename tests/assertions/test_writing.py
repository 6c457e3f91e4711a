import ast
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assertdebug.assertions.removing import strip_assertions
from assertdebug.assertions.side_effects import objection_to
from assertdebug.assertions.writing import state_precondition, write_assertions
from assertdebug.source.syntax import loops
from assertdebug.source.targets import find_target, function_node
from assertdebug.values.code import Assertion
from assertdebug.values.text import SourceText


def target_in(text):
    return find_target(SourceText(Path("m.py"), text), "f")


def written(text, *assertions):
    return write_assertions(target_in(dedent(text)), assertions).after.text


def test_each_kind_goes_in_its_place():
    before = '''\
        def f(xs):
            """Doc."""
            total = 0
            for x in xs:
                total += x
            return total * 2  # doubled
    '''
    assert written(
        before,
        Assertion("input", "xs", reason="empty"),
        Assertion("invariant", "total >= x", 4),
        Assertion("output", "result >= 0", reason="negative"),
    ) == dedent('''\
        def f(xs):
            """Doc."""
            assert xs, f"empty: {xs=}"  # assertdebug
            total = 0
            for x in xs:
                total += x
                assert total >= x, f"{total=}, {x=}"  # assertdebug
            result = total * 2  # doubled
            assert result >= 0, f"negative: {result=}"  # assertdebug
            return result  # assertdebug
    ''')


def test_one_assertion_at_the_main_return_will_do():
    before = "def f(s):\r\n\tif s == 'x': return s\r\n\trest = s[1:]\r\n\treturn rest"
    assert written(before, Assertion("output", 'result != "y"')).split("\r\n")[1:] == [
        "\tif s == 'x': return s",
        "\trest = s[1:]",
        "\tassert rest != 'y', f'{rest=}'  # assertdebug",
        "\treturn rest",
    ]


def test_a_message_gives_way_to_the_projects_line_length(project):
    project.write({"pyproject.toml": "[tool.ruff]\nline-length = 50\n", "m.py": "def f(n):\n    return n\n"})
    function = project.request("m.py::f").function
    after = write_assertions(function, [Assertion("output", "result >= 0", reason="negative")]).after
    assert after.line(2) == '    assert n >= 0, "negative"  # assertdebug'


def test_a_function_on_one_line_comes_back_on_one():
    text = "def f(n): return n + 1  # next\n"
    assert strip_assertions(target_in(written(text, Assertion("output", "result > n")))).after.text == text


def test_removing_takes_the_blank_lines_that_a_formatter_put_round_a_helper():
    text = 'def f(n):\n    """Doc."""\n    n += 1\n    return n\n'
    added = written(text, Assertion("output", "is_fine(result)", helpers="def is_fine(value):\n    return value"))
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "-"]
    formatted = subprocess.run(command, input=added, capture_output=True, text=True, check=True).stdout
    assert formatted != added and strip_assertions(target_in(formatted)).after.text == text


def test_removing_reaches_the_helpers_that_only_this_function_uses():
    helper = "def {}(n):\n    assert n  # assertdebug\n    return n\n"
    text = helper.format("own") + helper.format("shared") + "def f(n):\n    return own(shared(n))\nshared(1)\n"
    assert strip_assertions(target_in(text)).after.text == text.replace("    assert n  # assertdebug\n", "", 1)


def test_what_is_already_asserted_is_not_added():
    text = "def f(n):\n    total = n\n    assert total>=0\n    return total\n"
    assert written(text, Assertion("output", "result >= 0")) == text


def test_a_precondition_is_the_users_own():
    text = state_precondition(target_in("def f(xs): return xs[0]\n"), "xs").after.text
    assert text == 'def f(xs):\n    assert xs, f"{xs=}"\n    return xs[0]\n'
    assert not strip_assertions(target_in(text)).edits


def test_an_assertion_whose_mark_was_deleted_stays_with_what_it_needs():
    text = written("def f(n):\n    n += 1\n    return n\n", Assertion("output", "result > old_n", helpers="old_n = n"))
    text = text.replace('"  # assertdebug', '"')
    assert strip_assertions(target_in(text)).after.text == text


def test_a_result_that_was_respaced_is_still_returned():
    text = written("def f(n):\n    return n + 1\n", Assertion("output", "result > n")).replace("result = ", "result=")
    assert strip_assertions(target_in(text)).after.text == "def f(n):\n    return n + 1\n"


SIMPLE = [
    "n += 1",
    "return n",
    "return n, 'é'",
    "return (n, 1)",
    "return (n), (2)",
    "return",
    "return [\n n,\n]  # why",
]
SIMPLE += ["if n > 2: return -n", "result = n; n += 2", "return (x for x in 'ab') and n", "assert n < 99"]
HEADERS = ["if n % 2:", "for i in range(2):", "for j in (1, 2):  # twice"]
BLOCKS = st.recursive(
    st.sampled_from(SIMPLE).map(lambda line: [line]),
    lambda inner: (
        st.tuples(inner, inner).map(lambda pair: pair[0] + pair[1])
        | st.tuples(st.sampled_from(HEADERS), inner).map(lambda pair: [pair[0], *(f"\t{line}" for line in pair[1])])
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(BLOCKS, st.sampled_from(["\t", "  ", "    "]), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.booleans())
def test_writing_keeps_the_result_and_removing_restores_every_byte(lines, step, newline, has_docstring, has_ending):
    body = ['"""Doc."""'] * has_docstring + ["# first", *lines]
    text = "def f(n):\n" + "\n".join(f"\t{line}" for line in body) + "\n" * has_ending
    text = text.replace("\t", step).replace("\n", newline)
    assertions = [
        Assertion("input", "n >= 0"),
        Assertion("output", "is_fine(n)", helpers="def is_fine(value):\n    return value != 'no'"),
        *(
            Assertion("invariant", "n >= old_n", loop.lineno, helpers="old_n = n")
            for loop in loops(function_node(target_in(text)))
        ),
    ]
    after = write_assertions(target_in(text), assertions).after.text
    old, new = {}, {}
    exec(text, old)
    exec(after, new)
    assert [new["f"](n) for n in range(5)] == [old["f"](n) for n in range(5)]
    assert sum(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(after))) == len(assertions) + text.count(
        "assert"
    )
    assert not write_assertions(target_in(after), assertions[:2]).edits
    assert strip_assertions(target_in(after)).after.text == text


@pytest.mark.parametrize(
    ("expression", "helpers"),
    [
        ("xs.pop() == 1", ""),
        ("next(items) > 0", ""),
        ("print(xs) is None", ""),
        ("(n := 3) > 0", ""),
        ("all(map(print, xs))", ""),
        ("sorted(xs, key=log)", ""),
        ("xs.__setitem__(0, 1) is None", ""),
        ("result ==", ""),
        ("True", ""),
        ("(n > 0, 'message')", ""),
        ("ok(xs)", "def ok(xs):\n    xs.sort()\n    return True"),
        ("ok(xs)", "def ok(xs):\n    xs[0] = 1\n    return True"),
        ("ok(xs)", "def ok(xs):\n    global seen\n    seen = 1\n    return True"),
        ("ok(xs)", "import os"),
    ],
)
def test_vetting_refuses(expression, helpers):
    assert objection_to(expression, helpers)


def test_vetting_accepts_pure_checks():
    helper = "def is_sorted(xs):\n    return all(a <= b for a, b in zip(xs, xs[1:]))"
    assert objection_to("is_sorted(result) and text.lower().count('a') <= max(xs, key=abs)", helper) is None
