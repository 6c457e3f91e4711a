"""Values are bounded, taken at the moment, and never run the user's code."""

import collections
import dataclasses
import datetime
import decimal
import enum
import io
import itertools
import pathlib

import attrs
import httpx2
import numpy
import pandas
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assertdebug.present.wording import call_text
from assertdebug.values.trace import Call
from assertdebug_probe.rendering.differences import first_difference
from assertdebug_probe.rendering.render import MAX_TEXT, render
from assertdebug_probe.rendering.trees import USUAL_ROOM, Table, freeze


@dataclasses.dataclass(slots=True)
class Point:
    x: int
    y: list


class Colour(enum.Enum):
    RED = 1


class Name(str):
    pass


class Day(datetime.date):
    def __repr__(self):
        raise AssertionError


class Order(pydantic.BaseModel, extra="allow"):
    number: int


@attrs.frozen(cache_hash=True)
class Parcel:
    _secret: int
    weight: int


def cycle():
    items = [1]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Point(1, [2]), "Point(x=1, y=[2])"),
        (Colour.RED, "Colour.RED"),
        (Name("a"), "Name('a')"),
        (cycle(), "[1, <cycle>]"),
        ({"b": 1, "a": (2,)}, "{'b': 1, 'a': (2,)}"),
        (set(), "set()"),
        (collections.deque([1]), "deque([1])"),
        (collections.Counter("aa"), "Counter({'a': 2})"),
        (collections.namedtuple("Pair", "a b")(1, 2), "Pair(a=1, b=2)"),
        (datetime.date(2020, 1, 2), "datetime.date(2020, 1, 2)"),
        (KeyError("k"), "KeyError('k')"),
        ([10**5000], "[<int of 16,610 bits>]"),
        (numpy.eye(2), "array([[1.0, 0.0], [0.0, 1.0]], shape=(2, 2), dtype=float64)"),
        (numpy.arange(10**6), "array([0, 1, 2, 3, 4, 5, 6, 7, …], shape=(1000000,), dtype=int64)"),
        (pandas.DataFrame({"a": range(10**5)}), "DataFrame(shape=(100000, 1), 'a': [0, 1, 2, 3, 4, …])"),
        (
            pandas.DataFrame({"a": [*range(6), None]}),
            "DataFrame(shape=(7, 1), 'a': [0.0, 1.0, 2.0, 3.0, 4.0, … 1 missing in all])",
        ),
        (Day(2020, 1, 2), "Day(2020, 1, 2)"),
        (type("Money", (decimal.Decimal,), {})("1.50"), "Decimal('1.50')"),
        (Order(number=1, note="x"), "Order(number=1, note='x')"),
        (Parcel(3, 2), "Parcel(weight=2, _secret=3)"),
        (httpx2.Response(404, content=b"gone"), "Response(status=404, body=b'gone')"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_useful_text(value, text):
    assert render(freeze(value)) == text


def test_a_value_keeps_its_parts_as_they_were():
    point, table = Point(1, [{"a": [2]}, *range(99)]), Table()
    frozen = freeze(point, USUAL_ROOM)
    point.y[0]["a"].clear()

    def part(number, *labels):
        return part(dict(table.values[number][1])[labels[0]], *labels[1:]) if labels else table.values[number][0]

    whole = table.number(frozen)
    assert part(whole, ".y", "[0]", "['a']", "[0]") == "2"
    assert (part(whole, ".y", "…"), part(whole, ".y", "[99]")) == ("89 more", "98")


def test_a_long_list_shows_both_ends():
    assert render(freeze(list(range(1000)))) == "[0, 1, 2, 3, 4, 5, 6, 7, …, 997, 998, 999] (1,000 items)"


@pytest.mark.parametrize(
    ("left", "right", "text"),
    [
        ({"a": Point(1, [[[0, 1]]])}, {"a": Point(1, [[[0, 2]]])}, "['a'].y[0][0][1]: 1 against 2"),
        ("x" * 500 + "ab", "x" * 500 + "ac", "[501:]: 'b' against 'c'"),
        (cycle(), cycle(), None),
        ([1, 2], [1, 2, 3], "[2]: nothing against 3"),
        ({"a": 1.0, "b": 2}, {"a": 1}, "['b']: 2 against nothing"),
    ],
    ids=["deep", "long", "cycle", "shorter", "further key"],
)
def test_where_values_that_look_alike_differ(left, right, text):
    assert first_difference(left, right) == text


def test_a_finding_says_where_values_that_look_alike_differ(project):
    project.write({"m.py": "def f():\n    return [*range(100)]\n"})
    [finding] = project.trace("m.py::f", "f() == [*range(50), 0, *range(51, 100)]").findings
    assert finding.message.endswith("(100 items); they differ at [50]: 50 against 0")


def test_what_differs_in_each_run_is_not_shown():
    class Zone(datetime.tzinfo):
        pass

    path = "/tmp/x/assertdebug-run-a1b2/pytest/test_it0/default"
    shown = render([path, pathlib.PurePosixPath(path), Zone()])
    assert shown == "['<tmp>/test_it0/default', PurePosixPath('<tmp>/test_it0/default'), <Zone>]"


def test_large_objects_leave_room_for_the_failure():
    arguments = dict.fromkeys(("context", "option"), f"Context({'parent=None, ' * 20})") | {"day": "'monday'"}
    assert call_text(Call("parse", pathlib.Path("m.py"), arguments, None, None)) == (
        "parse(context=Context(…), option=Context(…), day='monday')"
    )


def test_no_user_code_runs():
    calls = []

    def trap(name):
        return lambda *_: calls.append(name) or 1 / 0

    hooks = {name: trap(name) for name in ("__repr__", "__str__", "__iter__", "__len__", "__getattribute__", "__eq__")}
    for base in (object, list, dict, set, tuple, str, bytes, int, Exception, datetime.timedelta):
        assert "Trap" in render(freeze([type("Trap", (base,), hooks)()], USUAL_ROOM))
    assert render(type("Proxy", (), {"__dict__": property(trap("__dict__"))})()) == "<Proxy>"
    assert calls == []


def test_no_iterator_advances():
    iterators = [iter([1]), (n for n in [1]), itertools.count(1), io.StringIO("1"), map(int, "1")]
    render(freeze(iterators))
    assert [int(next(iterator)) for iterator in iterators] == [1] * 5


DATA = st.recursive(
    st.integers() | st.text() | st.floats() | st.none(),
    lambda inner: st.lists(inner, max_size=40) | st.dictionaries(st.text(), inner) | st.tuples(inner, inner),
)


@given(st.lists(DATA, max_size=40))
def test_bounded_and_proof_against_later_mutation(value):
    frozen, text = freeze(value), render(freeze(value))
    for item in [*value, value]:
        if isinstance(item, list | dict):
            item.clear()
    assert render(frozen) == text
    assert len(text) <= MAX_TEXT + 60
