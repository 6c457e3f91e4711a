"""The tests that a function makes of its items, however it spells them."""

import ast

import pytest

from assertdebug.assertions.relations.variables import Scope


@pytest.mark.parametrize(
    "body",
    [
        "return [x for x in xs if x > 0]",
        "return [x for x in filter(lambda x: x > 0, xs)]",
        "for x in xs:\n  if x > 0: print(x)",
    ],
)
def test_a_filter_is_found(body):
    function = ast.parse(f"def f(xs):\n {body}").body[0]
    assert Scope(function, {"xs": ["list[int]"]}).filters == [("x", "xs", "x > 0")]
