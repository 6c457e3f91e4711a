"""One cut at a time. The lines to move run from `# <` to `# >`."""

import re
import sys
import textwrap
from pathlib import Path

import pytest

from assertdebug.decompose.cuts import Uncuttable, cut_at
from assertdebug.decompose.extraction import extract
from assertdebug.decompose.outline import Outline
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText


def tidy(text):
    return textwrap.dedent(text).lstrip("\n")


def moved(marked, respell=lambda text: text):
    lines = tidy(marked).split("\n")
    first, last = (next(n for n, line in enumerate(lines, 1) if re.search(mark, line)) for mark in ("# <", "# <?>"))
    text = respell(re.sub(r"  # [<>]+", "", tidy(marked)))
    outline = Outline(find_target(SourceText(Path("code.py"), text), first))
    return extract(outline, cut_at(outline, first, last), "_part").source.text


def test_comments_strings_and_hints_move_unchanged():
    before = '''
        def f(rows: "list[Row]", *widths: int) -> str:
            if rows:
                # Héading 😀
                seen: Seen = {0x10, 1_000}  # <
                text = f"""a
            {widths}"""  # trailing
                count = len(rows)  # >
                return text * count + seen
    '''
    assert moved(before) == tidy('''
        def f(rows: "list[Row]", *widths: int) -> str:
            if rows:
                seen, text, count = _part(rows, widths)
                return text * count + seen


        def _part(rows: "list[Row]", widths: tuple[int, ...]) -> tuple["Seen", str, int]:
            # Héading 😀
            seen: Seen = {0x10, 1_000}
            text = f"""a
            {widths}"""  # trailing
            count = len(rows)
            return seen, text, count
    ''')


def test_tabs_and_line_endings_are_the_files_own():
    before = "def f(a):\n    b = a  # <>\n    return b"

    after = moved(before, lambda text: text.replace("    ", "\t").replace("\n", "\r\n"))

    assert after == "def f(a):\r\n\tb = _part(a)\r\n\treturn b\r\n\r\n\r\ndef _part(a):\r\n\tb = a\r\n\treturn b\r\n"


@pytest.mark.parametrize(
    ("body", "call", "helper"),
    [
        ("if a: continue  # <\nb += a  # >", "b = _part(b, a)", "if a: return b\nb += a\nreturn b"),
        ("if a: break  # <>\nb += a", "if _part(a):\n    break", "if a: return True\nreturn False"),
        ("if a: return None  # <>", "if not _part(a):\n    return None", "if a: return False\nreturn True"),
        ("if a: return [a]  # <>", "result = _part(a)\nif result is not None:", "if a: return [a]\nreturn None"),
        ("if a: return a  # <\nreturn b  # >", "return _part(a, b)", "if a: return a\nreturn b"),
        ("b = yield a  # <>", "b = yield from _part(a)", "b = yield a\nreturn b"),
    ],
)
def test_jumps_and_yields(body, call, helper):
    after = moved(f"def f(a, b):\n    while b:\n{textwrap.indent(body, ' ' * 8)}\n")

    assert textwrap.indent(call, " " * 8) in after
    assert after.endswith(f"):\n{textwrap.indent(helper, ' ' * 4)}\n")


def test_a_class_method_that_awaits():
    before = """
        class A(B):
            @classmethod
            async def make(cls, x):
                y = await super().make(cls.__size)  # <>
                return x + y
    """
    assert moved(before).endswith(
        "        y = await cls._part()\n        return x + y\n\n    @classmethod\n    async def _part(cls):\n"
        "        y = await super().make(cls.__size)\n        return y\n"
    )


def test_a_helper_does_not_part_a_getter_from_its_setter():
    before = """
        class A:
            @property
            def x(self):
                return self._x  # <>

            @x.setter
            def x(self, value): ...
    """
    assert moved(before).endswith("def x(self, value): ...\n\n    def _part(self):\n        return self._x\n")


@pytest.mark.parametrize(
    "before",
    [
        "@(lambda f: f())\ndef value():\n    a = 2  # <>\n    return a\n",
        "class A:\n    @staticmethod\n    def f():\n        a = 2  # <>\n        return a\n    b = f()\nvalue = A.b\n",
        "class A:\n    def __getattribute__(self, name):\n        a = 2  # <>\n        return a\nvalue = A().b\n",
        "class A:\n    @(lambda f: classmethod(f))\n    def f(cls):\n        a = 2  # <>\n        return a\n"
        "value = A.f()\n",
        "class A:\n    def twice(n):\n        a = 2 * n  # <>\n        return a\n    b = twice(1)\nvalue = A.b\n",
        "class A:\n    def list(self, b: list[int]):\n        a = b[0]  # <>\n        return a\n"
        "value = A().list([2])\n",
    ],
)
def test_a_helper_can_be_reached_whenever_the_function_runs(before):
    names = {}
    exec(moved(before), names)

    assert names["value"] == 2


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if a:  # <\n    c = 1  # >\nprint(c)", "set `c` on only some paths"),
        ("if a: c = 1\nprint(c)  # <>", "`c` is set on only some paths before"),
        ("try:\n    a = 1  # <\n    b()  # >\nexcept E: print(a)", "after an exception reads `a`"),
        ("g = lambda: a\na = 2  # <>\nreturn g", "a closure sees `a` change"),
        ("g = (x + a for x in b)  # <>\na = 2\nreturn g", "a closure sees `a` change"),
        ("def g():\n    nonlocal a\n    a = 1\nprint(g(), a)  # <>", "a closure rebinds `a`"),
        ("warn('old', stacklevel=2)  # <>", "depth of the call stack"),
        ("try: b()\nexcept E:\n    raise  # <>", "re-raise"),
        ("try:\n    yield next(a)  # <>\nexcept StopIteration: pass", "second generator"),
        ("await a\nyield b  # <>", "asynchronous generator"),
        ("for x in a:\n    if x: break  # <\n    if b: return x  # >", "too many different ways"),
        ("if a: b()\nelif b:  # <\n    a()  # >", "share a line"),
        ("if a:  # <\n    b()  # >\nelse: a()", "not whole statements"),
    ],
)
def test_unsafe_cuts_are_refused(body, reason):
    with pytest.raises(Uncuttable, match=reason):
        moved(f"{'async ' * ('await' in body)}def f(a, b):\n{textwrap.indent(body, '    ')}\n")


@pytest.mark.skipif(sys.version_info < (3, 12), reason="type parameters")
def test_a_hint_that_names_a_type_parameter_is_left_out():
    assert "def _part(a):" in moved("def f[T](a: T) -> T:\n    b = a  # <>\n    return b\n")
