"""Wide inputs take every branch of a function, at its boundary and beyond."""

import ast
from pathlib import Path

import pytest

from assertdebug.inputs import Domain, call_text
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText

HEAD = """
import dataclasses, re
LIMIT = 60 * 60
WIDTH = 2 * 60
UNITS = {"kilogram": 1000, "milligram": 0.001}
DATE = re.compile(r"\\d{4}-(0[1-9]|1[0-2])$")

@dataclasses.dataclass
class Order:
    weight: int
    code: str

def is_long(text):
    return len(text) > 200
"""


def inputs_of(text, name="f", count=120, random_seed=0):
    target = find_target(SourceText(Path("m.py"), text), name)
    return target, Domain(target, []).generate(count, random_seed, wide=True)


def values_of(text, name):
    return [ast.literal_eval(given.arguments[name]) for given in inputs_of(text)[1]]


def results_of(text, name="f", random_seed=0):
    (target, inputs), module, results = inputs_of(HEAD + text, name, random_seed=random_seed), {}, set()
    exec(HEAD + text, module)
    for given in inputs:
        try:
            results.add(eval(call_text(target, given), module))
        except (LookupError, ValueError):
            continue
    return results


def test_a_length_is_tried_on_both_sides_of_its_limit_and_far_beyond():
    texts = values_of("def f(text: str):\n if len(text) <= 80: return text", "text")
    assert {79, 80, 81} <= set(map(len, texts)) and max(map(len, texts)) > 800
    assert max(len(text.split()) for text in texts) > 80


@pytest.mark.parametrize(
    ("parameters", "condition"),
    [
        ("n: int", "n > 1_000_000"),
        ("n: int", "n == LIMIT * 24"),
        ("n: int", "-50_000 < n < -49_990"),
        ("n: int", "n and n % 40_000 == 0"),
        ("n: int", "n % 100 == 0 and n % 400 != 0 and n > 20_000"),
        ("n: int", "n & 0x8000 and n > 0"),
        ("n: int", "len(str(n)) == 11"),
        ("n: int | None", "n is not None and 3 * n - 1 == 299_999"),
        ("a: int, b: int", "a - b == 54_321"),
        ("x: float", "0 < abs(x) < 1e-12"),
        ("x: float", "99.5 < x <= 99.6"),
        ("s: str", "s in ('north by north-west', 'south by south-east')"),
        ("s: str", "s.strip().lower() in UNITS"),
        ("s: str", "s.startswith(('http://', 'https://')) and s.endswith('.html')"),
        ("s: str", "'-->' in s and len(s) > WIDTH"),
        ("s: str", "len(s.split()) > 30"),
        ("s: str", "len(s.splitlines()) == 25"),
        ("s: str", "s.count(';') == 15"),
        ("s: str", "s[:5] == '%PDF-'"),
        ("s: str", "len(s) == 16 and s.isdigit()"),
        ("s: str", "DATE.match(s)"),
        ("s: str", "re.fullmatch(r'[a-z]+@[^@ ]+\\.org', s, re.I) is not None"),
        ("s: str", "is_long(s)"),
        ("data: bytes", "len(data) > 1024"),
        ("xs: list[int]", "len(xs) > 1000"),
        ("xs: list[int]", "len(set(xs)) > 60"),
        ("xs: list[float]", "sum(xs) > 1e20"),
        ("xs: list[int]", "xs and max(xs) == 777_777"),
        ("xs: list[int]", "any(x == 123_456 for x in xs)"),
        ("rows: list[list[int]]", "rows and len(rows[0]) > 40"),
        ("names: set[str]", "len(names) == 70"),
        ("table: dict[str, int]", "len(table) > 20"),
        ("table: dict[str, int]", "table.get('retries of the upload') == 50_000"),
        ("order: Order", "order.weight > 70_000 and order.code == 'overnight express'"),
    ],
)
@pytest.mark.parametrize("random_seed", range(2))
def test_a_condition_comes_out_both_ways(parameters, condition, random_seed):
    text = f"def f({parameters}):\n if {condition}:\n  return 1\n return 0"
    assert results_of(text, random_seed=random_seed) == {0, 1}


@pytest.mark.parametrize(
    "text",
    [
        "def f(s: str):\n size = len(s.strip())\n room = WIDTH - size\n return 1 if room < -900 else 0",
        "def f(a: int, s: str):\n if a < 50_000: return 0\n if len(s) != 33: return 0\n return 1",
        "def f(xs: list[str]):\n for i, x in enumerate(xs):\n  if i > 600 and x == 'the end': return 1\n return 0",
        "def f(t: dict[str, int]):\n for k, v in t.items():\n  if k.startswith('x-') and v > 1e6: return 1\n return 0",
        "def f(xs: list[int]):\n seen = 0\n for x in xs:\n  seen += 1\n return int(seen > 40)",
        "def f(s: str):\n match s.split():\n  case ['go', 'north' | 'south', _]: return 1\n return 0",
        "def f(s: str):\n return int(s[:1000] != s)",
        "def f(n: int):\n return int(str(min(n, 250_000)) != str(n))",
        "def f(s: str, width: int = 150):\n return len(s) // 151 and 1",
    ],
)
def test_a_branch_is_reached_by_the_way_that_leads_to_it(text):
    assert results_of(text) == {0, 1}


def test_a_constant_of_the_class_is_followed():
    text = "class C:\n MOST = 700\n def f(self, s: str):\n  return int(len(s) == self.MOST)"
    assert results_of(text, "C.f") == {0, 1}


def test_floats_have_many_decimals_and_all_sizes():
    floats = [x for xs in values_of("def f(xs: list[float]): ...", "xs") for x in xs]
    assert {0.1 + 0.2, 3 * 1.1, 1.459} <= set(floats)
    assert any(0 < x < 1e-6 for x in floats) and max(floats) > 1e9


@pytest.mark.parametrize(
    "condition",
    [
        "len(s) > 10**12",
        "n > 9**9**9**9",
        "s == 'x' * 10**11",
        "re.match('((a{9999}){9999}){9999}', s)",
        "re.match('(', s)",
    ],
)
def test_no_condition_makes_a_huge_input(condition):
    _, inputs = inputs_of(f"def f(n: int, s: str):\n if {condition}: return 1")
    assert len(inputs) == 120 and max(len(text) for given in inputs for text in given.arguments.values()) < 50_000


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        (
            "def f(text: str) -> str:\n    if len(text) <= 50:\n        return text\n    return text[:49] + '~'\n",
            "f('x' * 51), f('ab ' * 99)",
        ),
        (
            "def f(net: float, rate: int) -> float:\n    return round(net * (100 + rate) / 100, 2)\n",
            "f(3 * 1.1, 0), f(7.777, 0)",
        ),
    ],
)
def test_added_assertions_let_valid_calls_through(project, code, calls):
    assert project.write({"m.py": code}).cli_json("assert", "m.py::f", "--apply", "--density=dense")[1]["applied"]
    exec(f"{project.read('m.py')}\n{calls}", {})
