import pytest

from tests.assertions.test_adding import added, loaded

SQUARES = """
    def odd_squares(xs: list[int]) -> list[int]:
        out = []
        for x in xs:
            if x % 2 == 0:
                continue
            square = x * x
            out.append(square + 1)
        return out
"""
JUMP = """
    def has_jump(xs: list[int]) -> bool:
        for i in range(1, len(xs)):
            if xs[i] - xs[i - 1] > 3:
                return True
        return False
"""


@pytest.mark.parametrize(
    ("source", "name", "before", "after", "given", "result"),
    [
        (SQUARES, "odd_squares", "append(square + 1)", "append(square + 9)", [2, 3], [10]),
        (JUMP, "has_jump", "> 3:", "> 4:", [1, 5], True),
    ],
)
def test_what_a_loop_computes_is_asserted(project, source, name, before, after, given, result):
    _, text = added(project, source, name, assertion_density="dense")
    assert loaded(text, name)(given) == result
    with pytest.raises(AssertionError):
        loaded(text.replace(before, after), name)(given)


def test_mined_assertions_allow_the_zero_that_the_written_demand_allows(project):
    text = '''
        def largest(xs: list[int], k: int) -> list[int]:
            """k must be positive."""
            return sorted(xs, reverse=True)[:k]
    '''
    report, text = added(project, text, "largest")
    assert "k >= 0" in [item.expression for item in report.assertions]
    assert loaded(text, "largest")([4, 9], 0) == []
