"""Where a test is slow, edits are first tried on copies of its calls."""

import io
from collections import OrderedDict
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assertdebug_probe.rendering.digests import whole_digest_of
from tests.support.first_fix import first_fix

SLOW = """
    import os, time, m
    def test_it():
        with open(os.environ["RUNS"], "a") as log: log.write(".")
        end = time.thread_time() + 0.02
        while time.thread_time() < end: pass
        {check}
"""


@pytest.fixture
def slow(project, mend, tmp_path, monkeypatch):
    """The report, and how often the test ran."""

    def run(code, function, check, to_the_end=False):
        monkeypatch.setenv("RUNS", str(tmp_path / "runs"))
        project.write({"test_module.py": SLOW.replace("time, m", "time, module as m").format(check=check)})
        project.write({"module.py": code})
        search = partial(mend, code, function) if to_the_end else partial(first_fix, project, f"module.py::{function}")
        report = search(allow_write=(tmp_path,))
        return report, len((tmp_path / "runs").read_text())

    return run


def texts(report):
    return [fix.candidate.changes[0].after.text for fix in report.fixes]


def test_most_edits_never_cost_a_run_of_the_test(slow):
    code = "def count(xs, low):\n    return sum(1 for x in xs if x > low and x % 2)\n"
    report, runs = slow(code, "count", "assert [m.count([3, 5, 8, 1], 3), m.count([7, 9, 11], 7)] == [2, 3]", True)
    assert any("x >= low" in text for text in texts(report))
    assert runs < report.screened / 2


def test_an_effect_that_no_copy_would_show_is_still_mended(slow):
    code = "def write(out, a, b):\n    out.write(str(a - b))\n    return True\n"
    report, _ = slow(code, "write", "import io; out = io.StringIO(); m.write(out, 5, 3); assert out.getvalue() == '8'")
    assert any("a + b" in text for text in texts(report))


def test_a_change_to_a_modules_list_is_still_mended(slow):
    code = "SEEN = []\ndef note(a, b):\n    SEEN.append(a - b)\n    return True\n"
    report, _ = slow(code, "note", "m.SEEN.clear(); m.note(5, 3); assert m.SEEN == [8]")
    assert any("a + b" in text for text in texts(report))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text("ab", max_size=1),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner, max_size=2),
)


@given(VALUES, VALUES)
def test_whole_digests_tell_values_apart(one, other):
    assert (whole_digest_of(one) == whole_digest_of(other)) == (repr(one) == repr(other))


def test_what_hides_its_state_has_no_whole_digest():
    hidden = [io.StringIO(), iter([1]), lambda: 1, object(), list(range(50_000))]
    assert [whole_digest_of([one]) for one in hidden] == [None] * 5
    assert whole_digest_of(OrderedDict(a=1, b=2)) != whole_digest_of(OrderedDict(b=2, a=1))
