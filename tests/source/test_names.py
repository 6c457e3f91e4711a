"""The analysis of names, against Python's own where it has one."""

import ast
import symtable

import pytest

from assertdebug.source import names


def statement(text):
    return ast.parse(text).body[0]


@pytest.mark.parametrize(
    "text",
    [
        "def f(a, b=default, *c: Hint) -> Result: return a + b + other",
        "def f(xs): return [x + y for x in xs for y in ys if x > limit] + [x]",
        "def f(): return [x for x in x]",
        "def f(): return [last := x for x in xs], last",
        "def f(n):\n global total\n total = n\n def g(): return total + n + m",
        "def f():\n n = 0\n def g():\n  nonlocal n\n  n += step",
        "def f():\n class C(Base):\n  size = 1\n  twice = size * 2\n  def g(self): return size",
        "def f():\n try: import os.path as p, re\n except Error as e: return e, p, re, os",
        "def f(v):\n match v:\n  case Point(x=[a, *b]) | {Key.K: a, **b}: return a, b, x",
        "def f(): return lambda k=k: k + j",
    ],
)
def test_free_names_are_those_that_python_looks_up_in_the_module(text):
    tables = [symtable.symtable(text, "m.py", "exec")]
    for table in tables:
        tables += table.get_children()
    expected = {one.get_name() for table in tables for one in table.get_symbols() if one.is_global()} - {"f"}
    assert set(names.free_names(statement(text))) == expected


def test_free_names_keep_the_order_of_the_text():
    assert names.free_names(ast.parse("b[a] < sum(x for x in c if x > a)")) == ["b", "a", "sum", "c"]


def test_what_a_module_leaves_bound():
    module = ast.parse(
        "import os.path\ntry: from a import b as c\nexcept E as e: d = [x for x in y]\n"
        "def f(p): inner = 1\nclass K: member = 1"
    )
    assert names.bound_in(module) == {"os", "c", "d", "f", "K"}
    assert names.bound_anywhere(module) - names.bound_in(module) == {"e", "x", "p", "inner", "member"}


@pytest.mark.parametrize(
    ("text", "read", "written"),
    [
        ("a, b.c[i] = f(x)", "b i f x", "a b"),
        ("n += step", "n step", "n"),
        ("for k, v in pairs(t): out = k", "pairs t", "k v"),
        ("while lo < hi: lo += step", "lo hi", ""),
        ("self.items.append(x)", "self x", "self"),
    ],
)
def test_what_one_statement_reads_and_writes(text, read, written):
    assert names.read_by(statement(text)) == set(read.split())
    assert names.written_by(statement(text)) == set(written.split())


def test_data_leaves_out_what_is_only_called():
    assert names.data_names(statement("self.check(cart.total(), f(self.limit))")) == {"cart", "self.limit"}
