import ast
from pathlib import Path
from textwrap import dedent

import pytest

from assertdebug.inputs import Domain, call_text, shrink
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case, Input, Seed
from assertdebug.values.text import SourceText


def target_in(text, name="f"):
    return find_target(SourceText(Path("m.py"), dedent(text)), name)


def seeds_of(*calls):
    inputs = [Input({name: repr(value) for name, value in call.items()}) for call in calls]
    return [Seed(given, given.arguments, Case.example("True"), True) for given in inputs]


def generated(text, *calls, wide=False):
    inputs = Domain(target_in(text), seeds_of(*calls)).generate(60, wide=wide)
    assert len(inputs) >= 20
    return [{name: ast.literal_eval(value) for name, value in given.arguments.items()} for given in inputs]


def test_inputs_fit_the_hints_and_reach_their_edges():
    calls = generated("def f(xs: list[int], pair: 'tuple[str, float]', mode: Literal['a', 'b'] | None): ...", wide=True)
    assert all(type(x) is int for call in calls for x in call["xs"])
    assert {tuple(map(type, call["pair"])) for call in calls} == {(str, float)}
    assert {call["mode"] for call in calls} == {"a", "b", None}
    assert [] in [call["xs"] for call in calls]


def test_the_same_random_seed_gives_the_same_inputs():
    target = target_in("def f(names: set[str], table: dict[str, float]): ...")
    assert Domain(target, []).generate(30) == Domain(target, []).generate(30) != Domain(target, []).generate(30, 1)


def test_inputs_keep_what_all_seeds_have_in_common():
    calls = generated(
        "def f(xs, ys, n): ...",
        {"xs": [1, 4, 9], "ys": [5, 2, 2], "n": 7},
        {"xs": [2, 3, 8, 8], "ys": [4, 1, 3, 1], "n": 9},
    )
    assert all(call["xs"] == sorted(call["xs"]) and len(call["xs"]) == len(call["ys"]) > 0 for call in calls)
    assert all(call["n"] > 0 for call in calls)


def test_wide_inputs_leave_the_seeds_domain():
    assert {0, -1} <= {call["n"] for call in generated("def f(n): ...", {"n": 3}, {"n": 8}, wide=True)}


def test_strings_keep_their_format():
    calls = generated("def f(time): ...", {"time": "12:45"}, {"time": "7:30"})
    assert all(part.isdigit() for call in calls for part in call["time"].split(":", 1))
    assert all(":" in call["time"] for call in calls)


def test_rows_of_a_grid_and_keys_of_a_record_stay():
    calls = generated("def f(grid, item): ...", {"grid": [[1, 2, 3], [6, 5, 4]], "item": {"name": "pen", "price": 2}})
    assert all(len(set(map(len, call["grid"]))) == 1 and list(call["item"]) == ["name", "price"] for call in calls)


def test_the_functions_own_constants_are_tried():
    assert {499, 500, 501} & {call["n"] for call in generated("def f(n: int): return n > 500")}


@pytest.mark.parametrize("doc", ["f(['ab', 'c']) gives 2", "For words = ['ab', 'c'] it is 2."])
def test_the_docstring_shows_the_shape(doc):
    calls = generated(f'def f(words):\n    """{doc}"""')
    assert all(type(word) is str for call in calls for word in call["words"])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("def count(xs: list[int]): ...\ncount([1])", "count"),
        ("class C:\n @staticmethod\n def count(xs: list[int]): ...\nC.count([1])", "C.count"),
    ],
)
def test_a_call_of_a_namesake_is_no_example(text, name):
    assert Domain(target_in(f"{text}\nline.count(',')", name), []).written == [Input({"xs": "[1]"})]


def test_objects_are_built_from_the_files_classes():
    text = """
        import dataclasses, enum
        class Size(enum.Enum):
            S = 1
        @dataclasses.dataclass
        class Box:
            size: Size
            count: int
            def f(self, extra: int):
                return self.size.value + self.count + extra
    """
    target, module = target_in(text, "Box.f"), {}
    exec(dedent(text), module)
    assert len({eval(call_text(target, given), module) for given in Domain(target, []).generate(20)}) > 3


def test_a_nested_function_needs_a_seed_for_the_variables_around_it():
    assert Domain(target_in("def g(k):\n def f(n: int): return n + k", "g.f"), []).generate(5) == []


def test_an_object_that_cannot_be_built_comes_from_a_seed():
    target = target_in("def f(db: Database, n: int): ...")
    assert Domain(target, []).unknown == ["db"]
    assert Domain(target, []).generate(5) == []
    inputs = Domain(target, seeds_of({"n": 1})).generate(5)
    assert {(given.seed, *given.arguments, call_text(target, given)) for given in inputs} == {(0, "n", None)}


@pytest.mark.parametrize(
    ("text", "name", "arguments", "call"),
    [
        ("def f(a, b=1, c=2, *, d): ...", "f", {"a": "0", "c": "5", "d": "6"}, "f(0, c=5, d=6)"),
        ("def f(a, *rest, **more): ...", "f", {"a": "0", "rest": "(1, 2)", "more": "{}"}, "f(0, 1, 2)"),
        ("def f(a): yield a", "f", {"a": "0"}, "list(f(0))"),
        ("class C:\n @classmethod\n def f(cls, a): ...", "C.f", {"a": "0"}, "C.f(0)"),
        ("class C:\n @property\n def f(self): ...", "C.f", {"self": "C()"}, "C().f"),
        ("def g():\n def f(a): ...", "g.f", {"a": "0"}, None),
    ],
)
def test_call_text(text, name, arguments, call):
    assert call_text(target_in(text, name), Input(arguments)) == call


async def test_shrinking_finds_the_smallest_input():
    async def has_a_tie_and_a_dash(inputs):
        calls = [[ast.literal_eval(text) for text in given.arguments.values()] for given in inputs]
        return [len(set(xs)) < len(xs) and "-" in text for xs, text in calls]

    smallest = await shrink(Input({"xs": "[40, -7, 913, 5, -7, 12]", "text": "'well-known'"}), has_a_tie_and_a_dash)
    assert smallest.arguments == {"xs": "[0, 0]", "text": "'-'"}


async def test_shrinking_can_stay_in_the_domain():
    async def always(inputs):
        return [True] * len(inputs)

    domain = Domain(target_in("def f(xs): ..."), seeds_of({"xs": [3, 2]}))
    assert (await shrink(Input({"xs": "[9, 14, 6]"}), always, domain.fits)).arguments == {"xs": "[1]"}


def test_a_dataclass_of_decimals_and_dates_gets_inputs():
    text = """
        import datetime as dt
        from dataclasses import dataclass
        from decimal import Decimal
        @dataclass
        class Bill:
            amount: Decimal
            due: dt.date
        def f(bill: Bill, grace: dt.timedelta): ...
    """
    scope = {}
    exec(dedent(text), scope)
    inputs = Domain(target_in(text), []).generate(30, wide=True)
    bills = [eval(given.arguments["bill"], scope) for given in inputs]
    assert {(type(bill.amount).__name__, type(bill.due).__name__) for bill in bills} == {("Decimal", "date")}
    assert 0 in [bill.amount for bill in bills]
