"""Removing the added assertions never loses a statement of the user's."""

from pathlib import Path

import pytest

from assertdebug.assertions.removing import strip_assertions
from assertdebug.source.targets import find_target
from assertdebug.values.text import SourceText

PLAIN = "def f(n):\n    n += 1\n    if n > 5:\n        return 5\n    return n\n"
OURS = 'assert result <= old_n + 1, f"out of range: {result=}, {old_n=}"'


def target_in(text):
    return find_target(SourceText(Path("m.py"), text), "f")


def stripped(text):
    return strip_assertions(target_in(text)).after.text


def written():
    """As for a function whose returns all have constants, and as release 0.1.0 did for any with several."""
    return f"""def f(n):
    old_n = n  # assertdebug
    def checked(result):  # assertdebug
        {OURS}  # assertdebug
        return result  # assertdebug
    n += 1
    if n > 5:
        return checked(5)
    return checked(n)
"""


def as_released():
    """With no marks inside `checked`."""
    return written().replace('"  # assertdebug', '"').replace("return result  # assertdebug", "return result")


def called(text, n):
    names = {}
    exec(text, names)
    return names["f"](n)


@pytest.mark.parametrize("make", [written, as_released])
@pytest.mark.parametrize(
    "own",
    [
        "assert result != 3",
        'assert result != 3, f"{result=}"',
        'assert result != 3, f"unlucky: {result=}"',
        'assert result != 3, f"out of range: {result=}, {old_n=}"',
        "assert old_n != 2",
        "if result == 3: raise AssertionError",
    ],
)
def test_the_users_statement_in_the_checker_still_runs(make, own):
    assert stripped(make()) == PLAIN
    text = stripped(make().replace("        return result", f"        {own}\n        return result"))
    assert own in text and OURS not in text
    assert called(text, 9) == 5
    with pytest.raises(AssertionError):
        called(text, 2)
    assert stripped(text) == text
    assert stripped(text.replace(f"        {own}\n", "")) == PLAIN


def test_deleting_a_mark_in_the_checker_keeps_that_assert():
    text = written().replace(f"{OURS}  # assertdebug", OURS)
    assert stripped(text) == text


def test_a_checker_that_the_user_took_over_keeps_what_it_needs():
    text = written().replace("(result):  # assertdebug", "(result):")
    assert stripped(text) == text


def test_a_checker_that_the_user_calls_stays():
    text = stripped(written().replace("    if n > 5", "    n = checked(n)\n    if n > 5"))
    assert OURS not in text and called(text, 1) == 2


@pytest.mark.parametrize(
    "body",
    [
        "    assert n; assert n > 1  # assertdebug\n",
        '    note = """\n    a line that ends in # assertdebug\n    """\n',
        "    def is_fine(n):  # assertdebug\n        assert n < 9\n        return True\n",
    ],
)
def test_a_mark_does_not_take_the_users_code_with_it(body):
    text = f"def f(n):\n{body}    return n\n"
    assert stripped(text) == text
