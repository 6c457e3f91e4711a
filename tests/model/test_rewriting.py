import ast
from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assertdebug.llm.reply_edits import edit_from_reply, edits_from_reply
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.rewriting import rewrite_function
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText
from tests.support.scripted_model import fenced

DOUBLE = "def double(number):\n    return number + 2\n"
FIXED = "def double(number):\n    return number * 2\n"


def target_in(text, name="double"):
    return find_target(SourceText(Path("shop.py"), dedent(text).lstrip("\n")), name)


def rewritten(text, name, code):
    return rewrite_function(target_in(text, name), dedent(code)).after.text


def test_only_the_changed_word_is_edited():
    before = """
        class Cart:
          @traced  # for the audit
          def total(self, rate: float=0.2) -> float:
            '''The price with tax.'''
            # Free items count too.
            prices = [ item['price']
                       for item in self.items ]

            return round(
              sum(prices) * (1-rate),  # tax is added last
              0x2,
            )
    """
    code = """
        def total(self, rate=0.2):
            "Fixed version."
            prices = [item["price"] for item in self.items]
            # Fixed: add the tax
            return round(sum(prices) * (1 + rate), 2)
    """
    assert rewritten(before, "Cart.total", code) == dedent(before).lstrip().replace("1-rate", "1+rate")


def test_moved_lines_keep_their_comments_and_strings():
    before = 'def f(x):\n\ttext = """a\n\tb"""  # two lines\n\t# Done.\n\treturn text\n'
    code = 'def f(x):\n  text = ""\n  if x:\n    text = """a\n\tb"""\n  return text\n'
    assert rewrite_function(target_in(before, "f"), code).after.text == (
        'def f(x):\n\ttext = ""\n\tif x:\n\t\ttext = """a\n\tb"""  # two lines\n\t# Done.\n\treturn text\n'
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def double(number):\r\n    return 0\r\n", "def double(number):\r\n    n = 2\r\n    return number * n\r\n"),
        ("def double(number):\n    return 0", "def double(number):\n    n = 2\n    return number * n"),
        ("def double(number): return 0\n", "def double(number):\n    n = 2\n    return number * n\n"),
        ('def double(number):\n    "é"', 'def double(number):\n    "é"\n    n = 2\n    return number * n'),
        ('def double(number): "é"; pass\n', 'def double(number):\n    "é"\n    n = 2\n    return number * n\n'),
    ],
)
def test_line_endings_and_short_forms(before, after):
    target = find_target(SourceText(Path("shop.py"), before), "double")
    assert rewrite_function(target, "def double(number): n = 2; return 1").edits
    assert rewrite_function(target, "def double(number):\n  n = 2\n  return number * n").after.text == after


def test_needed_imports_and_helpers_are_placed_and_example_calls_are_dropped():
    before = '''
        """Shapes."""

        import os

        LIMIT = 3


        # Used by the report.
        def area(radius):
            return radius
    '''
    code = """
        import math, os, sys
        from typing import Optional
        LIMIT = 9
        POWER = 2
        def square(x):
          return math.pow(x, POWER)
        def unused(): return sys.argv
        def area(radius: Optional[float]):
          return math.pi * square(min(radius, LIMIT))
        radius = input()
        print(area(radius))
        if __name__ == "__main__":
          area(2)
    """
    assert rewritten(before, "area", code) == (
        '"""Shapes."""\n\nimport os\nimport math\n\nLIMIT = 3\n\n\nPOWER = 2\n\n\n'
        "def square(x):\n    return math.pow(x, POWER)\n\n\n"
        "# Used by the report.\ndef area(radius):\n    return math.pi * square(min(radius, LIMIT))\n"
    )


def test_a_first_import_goes_below_the_shebang():
    code = "import operator\ndef double(number):\n    return operator.mul(number, 2)"
    after = rewritten(f"#!/usr/bin/env python\n{DOUBLE}", "double", code)
    assert after.startswith("#!/usr/bin/env python\nimport operator\n\n\ndef double")


def test_a_helper_method_joins_the_class_and_other_methods_are_left():
    before = "class A:\n    def f(self):\n        return 1\n\n    def g(self):\n        return 2\n"
    code = "class A:\n  def g(self): ...\n  def _h(self):\n    return 3\n  def f(self):\n    return self._h()\n"
    assert rewritten(before, "A.f", code) == before.replace(
        "return 1\n", "return self._h()\n\n    def _h(self):\n        return 3\n"
    )


@pytest.mark.parametrize(
    ("before", "name", "result", "beside"),
    [
        ("def f(x):\n    return 0\n", "f", "sum(n for n in x)", "n = int(input())"),
        ("def f(x):\n    return 0\n", "f", "max(x, key=lambda s: -s)", "s = 'example'"),
        ("def g(k):\n    def f(x):\n        return 0\n", "g.f", "x * k", "k = 3"),
        ("import tax\nclass A:\n    def f(x):\n        return 0\n", "A.f", "tax.rate()", "def rate(): ..."),
        ("class B:\n  def g(x): 1\nclass A(B):\n  def f(x):\n    return 0\n", "A.f", "x.g()", "def g(x): 1"),
    ],
)
def test_what_only_shares_a_name_with_something_in_the_function_is_not_added(before, name, result, beside):
    code = f"def f(x):\n    return {result}\n{beside}\n"
    assert rewritten(before, name, code) == before.replace("0", result)


def test_a_helper_method_gets_the_import_of_its_own_name():
    code = "from math import sqrt\nclass A:\n def sqrt(self): return sqrt(4)\n def f(self): return self.sqrt()\n"
    after = rewritten("class A:\n    def f(self):\n        return 0\n", "A.f", code)
    assert after.startswith("from math import sqrt\n")


def test_a_nested_function_gets_what_its_inner_scopes_need():
    before = "def g():\n    k = 1\n    def f():\n        return 0\n"
    body = "nonlocal k\n        return [pi * k for _ in 'ab']"
    code = f"from math import pi\ndef f():\n        {body}\n"
    assert rewritten(before, "g.f", code) == "from math import pi\n\n\n" + before.replace("return 0", body)


def test_a_callee_changes_only_when_allowed():
    before = "def half(x):\n    return x / 3\n\ndef f(x):\n    return half(x)\n"
    target, code = target_in(before, "f"), before.replace("3", "2")
    assert not rewrite_function(target, code).edits
    assert rewrite_function(target, code, [find_target(target.source, "half")]).after.text == code


def test_a_getter_is_not_confused_with_its_setter():
    before = "class A:\n  @property\n  def x(self):\n    return 1\n  @x.setter\n  def x(self, v):\n    self.v = v\n"
    assert rewritten(before, "A.x", before.replace("1", "2")) == before.replace("1", "2")


def test_a_wrong_default_is_mended():
    code = "def add(item, into=None):\n    into = into or []\n    return [*into, item]"
    after = rewritten("def add(item, into: list = []):\n    return [*into, item]\n", "add", code)
    assert after == "def add(item, into: list = None):\n    into = into or []\n    return [*into, item]\n"


def test_a_renamed_function_and_parameter_get_their_names_back():
    before = "def total(items):\n    return items[0] + total(items[1:])\n"
    code = "def total_fixed(xs):\n    return xs[0] + total_fixed(xs[1:]) if xs else 0\n"
    assert rewritten(before, "total", code) == before.replace("[1:])", "[1:]) if items else 0")


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def double(number):\n    ...", "leaves out part"),
        ("def double(number):\n    pass", "leaves out part"),
        ("def double(number):\n    # ... existing code ...\n    return twice", "leaves out part"),
        ("def double(number):\n    ...\n    return twice", "leaves out part"),
        ("def double(number, factor):\n    return number * factor", "changes the signature"),
        ("async def double(number):\n    return number * 2", "changes the signature"),
        ("def double(number):\n    return (number", "Syntax error"),
        ("def double(number):\n    break", "not valid Python"),
        ("print(double(2))", "no function named double"),
        ("def double(number):\n    return '<secret-1>'", "secret"),
        ("def double(number):\n    twice = (number+2)  # fixed\n    return twice", "as it is"),
    ],
)
def test_unusable_code_is_refused_with_a_reason(code, reason):
    target = target_in("def double(number):\n    twice = number + 2\n    return twice\n")
    with pytest.raises(UnusableCode, match=reason):
        edit_from_reply(target, fenced(code))


def test_helpers_may_come_in_blocks_of_their_own():
    blocks = ["from operator import mul", "def double(number):\n    return mul(number, 2)", ">>> double(3)\n6"]
    change = edit_from_reply(target_in(DOUBLE), "\nThen:\n".join(map(fenced, blocks)))
    assert change.after.text == "from operator import mul\n\n\ndef double(number):\n    return mul(number, 2)\n"


def test_each_version_in_a_reply_is_an_edit_and_the_faulty_copy_is_none():
    other = DOUBLE.replace("+ 2", "<< 1")
    changes = edits_from_reply(target_in(DOUBLE), "\n".join(map(fenced, [DOUBLE, FIXED, other])))
    assert [change.after.text for change in changes] == [other, FIXED]


SIMPLE = st.sampled_from(
    [
        "a = b + 1",
        "a = b+2  # note",
        "a = (b,)",
        "a = (b)",
        "a = not b",
        "a = f'{b!r:>{a}} é😀'",
        'a = """x\n  y"""',
        "a = g(\n  b,  # why\n  1,\n)",
        "a = g(b, 1, k=-2)",
        "a = b \\\n  or 'x'",
        "a += 1; b -= 1",
        "if a: return b",
        "return a if b else 0",
    ]
).map(lambda text: [(0, text)])
HEADERS = [
    ("if a:",),
    ("if a < b:", "else:"),
    ("for a in b:",),
    ("try:", "except E:"),
    ("def g():",),
    ("with a as b:",),
]


@st.composite
def compound(draw, blocks):
    headers = draw(st.sampled_from(HEADERS))
    return [line for header in headers for line in [(0, header), *((d + 1, text) for d, text in draw(blocks))]]


def blocks_of(statements):
    return st.lists(statements, min_size=1, max_size=3).map(lambda parts: [line for part in parts for line in part])


BODIES = blocks_of(st.recursive(SIMPLE, lambda inner: compound(blocks_of(inner)), max_leaves=5))
UNITS = st.sampled_from(["  ", "    ", "\t"])


def function(body, unit, remark=""):
    return "def f(a, b):\n" + "".join(f"{remark}{unit * (depth + 1)}{text}\n" for depth, text in body)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(BODIES, BODIES, UNITS, UNITS, st.sampled_from(["\n", "\r\n"]))
def test_the_edit_means_what_the_model_wrote_and_keeps_every_comment_line(old, new, unit, model_unit, newline):
    before = (function(old, unit, "# remark\n") + "\nlast = 1\n").replace("\n", newline)
    code = function(new, model_unit)
    after = rewrite_function(find_target(SourceText(Path("a.py"), before), "f"), code).after.text
    assert ast.dump(ast.parse(after)) == ast.dump(ast.parse(code + "last = 1"))
    assert after.count("# remark") == len(old)
    assert after.count("\n") == after.count(newline)


@pytest.mark.parametrize(
    ("was", "written", "merged"),
    [
        ("(a+b) >> 1", "a + c >> 1", "(a+c) >> 1"),
        ("a, b[i+1]", "(a, b[j + 1])", "a, b[j+1]"),
        ("a<b", "a in b", "a in b"),
        ("g(a)", "g(a, 'x')", "g(a, 'x')"),
        ("(a + b) * c", "a + b * c", "a + b * c"),
        ("g(\n        a,  # one\n        b,\n    )", "g(a, b + 1)", "g(\n        a,  # one\n        b + 1,\n    )"),
    ],
)
def test_a_changed_line_keeps_its_spelling(was, written, merged):
    function = "def f():\n    return {}\n".format
    assert rewritten(function(was), "f", function(written)) == function(merged)
