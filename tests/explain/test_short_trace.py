"""The short trace holds the step that went wrong, and says what each line read and decided."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assertdebug.present.json_report import report_json
from assertdebug.present.story import MAX_ROWS, story_of
from assertdebug.source.targets import find_target, function_node
from assertdebug.values.text import SourceText
from assertdebug.values.trace import Call, Step, Trace

STREAK = """
def streak(scores, passing):
    best = run = 0
    for score in scores:
        if score > passing:
            run += 1
            best = max(best, run)
        else:
            run = 0
    return best
"""


def rows(report):
    return [(row["line"], *row["values"], *row["remarks"]) for row in report_json(report)["findings"][0]["short_trace"]]


def traced(project, text, example):
    return rows(project.write({"m.py": text}).trace("m.py::f", example))


def test_the_pass_at_a_boundary_is_picked_from_the_middle_of_a_long_run(project):
    scores = [10, 70] * 20 + [60, 50, 60] + [10, 70] * 20
    shown = rows(project.write({"m.py": STREAK}).trace("m.py::streak", f"streak({scores}, 50) == 4"))
    assert len(shown) <= MAX_ROWS
    at = shown.index((4, "50 > 50 → False"))
    assert (shown[at - 1], shown[at + 1]) == ((3, "score = 50"), (8, "run = 0"))


def test_it_shows_where_the_mended_run_and_a_passing_one_part_from_it(project):
    tests = """
        from m import fee
        def test_child(): assert fee(5, 1) == 4
        def test_adult(): assert fee(30, 2) == 18
        def test_nineteen(): assert fee(19, 1) == 9
        def test_eighteen(): assert fee(18, 3) == 27
        def test_seventeen(): assert fee(17, 3) == 12
    """
    code = "def fee(age, n):\n    price = 4\n    if age > 18:\n        price = 9\n    return price * n\n"
    shown = rows(project.write({"m.py": code, "test_m.py": tests}).debug("m.py::fee"))
    assert shown[1] == (3, "18 > 18 → False", "with the fix: 18 >= 18 → True, price = 9")
    code = "def fee(age, n):\n    if age == 18:\n        return 0\n    return n * (9 if age > 18 else 4)\n"
    shown = rows(project.write({"m.py": code}).debug("m.py::fee"))
    assert any(text.endswith("passes, and goes the other way here") for text in shown[0][1:])


@pytest.mark.parametrize(
    ("condition", "said"),
    [
        ("0 < n < 3", ["0 < 5 < 3 → False"]),
        ("9 < n < len(xs)", ["9 < 5 < … → False"]),
        ("n > 1 and not xs", ["5 > 1 → True", "not [1, 2] → False"]),
        ("xs[0] in (n, 7)", ["1 in (5, 7) → False"]),
        ("not (n > 1 or xs)", ["5 > 1 → True", "not (…) → False"]),
        ("is_small(n)", ["is_small(5) → False"]),
        ("LIMIT.get('a') is not None", ["LIMIT = {}", "None is not None → False"]),
    ],
)
def test_a_condition_shows_its_operands_and_how_it_came_out(project, condition, said):
    code = "LIMIT = {}\ndef is_small(n):\n    return n < 3\n"
    code += f"def f(n, xs):\n    if {condition}:\n        return 1\n    return 0\n"
    assert traced(project, code, "f(5, [1, 2])")[0] == (5, *said)


def test_each_line_of_a_block_has_its_own_values_and_calls_come_in_their_order(project):
    code = """
        RATE = 3
        def inner(x): return x + 1
        def outer(x): return x * 2
        class Till:
            def __init__(self):
                self.notes, self.cash, self.prices = 'n' * 300, 0, {'tea': 4}
        def f(till, name):
            price = till.prices[name]
            price = outer(inner(price)) * RATE
            till.cash += price
            seen = []
            seen.append(price)
    """
    assert traced(project, code, "f(Till(), 'tea')") == [
        (8, "till.prices[name] = 4", "price = 4"),
        (9, "inner(4) → 5", "outer(5) → 10", "RATE = 3", "price = 30"),
        (10, "till.cash = 30"),
        (11, "seen = []"),
        (12, "seen = [30]", "returned None"),
    ]


def test_a_filter_in_a_comprehension_is_named(project):
    code = "def f(rows):\n    return [row for row in rows if row['on']]\n"
    assert "row['on'] → False" in traced(project, code, "f([{'on': False}]) != []")[-1]


def test_a_condition_is_asked_for_its_truth_only_once(project):
    code = """
        class Once:
            asked = 0
            def __bool__(self):
                Once.asked += 1
                return False
        def f(x):
            if x or not x and [1 for _ in 'a' if x]:
                pass
            return Once.asked
    """
    assert traced(project, code, "f(Once()) == 0")[-1][-1] == "returned 3"


@pytest.mark.parametrize(
    ("check", "actual", "expected"),
    [
        ("assert f('ab') == 'b'", "'ab'", "'b'"),
        ("assert 'b' == f(\n            'ab')", "'ab'", "'b'"),
        ("assert 'c' in f('ab')", "'ab'", "it to contain 'c'"),
        ("assert 'a' not in f('ab')", "'ab'", "it not to contain 'a'"),
        ("assert f(3) in (1, 2)", "3", "one of (1, 2)"),
        ("assert 5 < f(3)", "3", "more than 5"),
        ("assert f(3) != 3", "3", "anything but 3"),
        ("self.assertEqual(4, f(3))", "3", "4"),
        ("self.assertIn('c', f('ab'))", "'ab'", "it to contain 'c'"),
        ("self.assertGreaterEqual(f(3), 4)", "3", "at least 4"),
        ("self.assertIsInstance(f(3), str)", "3", "an instance of <class str>"),
        ("self.assertIsNotNone(f(None))", "None", "anything but None"),
        ("self.assertRegex(f('ab'), 'c+')", "'ab'", "it to match re.compile('c+')"),
        ("m = Mock(); m(f(3)); m.assert_called_with(4)", "mock(3)", "mock(4)"),
        ("with pytest.raises(ValueError, match='c'): raise ValueError(f('ab'))", "'ab'", "it to match 'c'"),
    ],
)
def test_what_was_got_and_expected_come_the_right_way_round(project, check, actual, expected):
    header = "import pytest, unittest\nfrom unittest.mock import Mock\nfrom m import f\nclass T(unittest.TestCase):\n"
    project.write({"m.py": "def f(x):\n    return x\n", "test_m.py": f"{header}    def test(self):\n        {check}\n"})
    [finding] = project.trace("m.py::f").findings
    assert (finding.actual, finding.expected) == (actual, expected)


def test_the_terminal_shows_the_same_rows(project):
    project.write({"m.py": STREAK})
    options = "--python", sys.executable, "--budget", "120"
    examples = "streak([60, 50, 60], 50) == 3", "streak([60, 10, 60, 70], 50) == 2", "streak([49], 50) == 0"
    shown = project.cli("debug", "m.py::streak", *(f"--example={one}" for one in examples), *options).stdout
    assert "50 > 50 → False" in shown and "with the fix: 50 >= 50 → True" in shown


@settings(derandomize=True)
@given(st.lists(st.tuples(st.sampled_from([2, 3, 4, 5, 8, 9]), st.integers(0, 3)), min_size=1, max_size=200))
def test_no_run_gets_too_many_rows_and_each_keeps_its_end(tmp_path_factory, visits):
    function = find_target(SourceText(tmp_path_factory.getbasetemp() / "m.py", STREAK.lstrip()), "streak")
    steps = tuple(Step(at, call, line, line + (line == 5), {}, {}) for at, (line, call) in enumerate(visits))
    trace = Trace(steps, (Call("streak", function.path, {}),) * 4, len(steps))
    told = story_of(trace, function_node(function), [4]).told
    assert len(told) + sum(bool(one.heading) for one in told) <= MAX_ROWS
    assert told[-1].row.step is steps[-1]
    assert [one.row.position for one in told] == sorted(one.row.position for one in told)


def test_a_fault_in_a_nested_function_is_traced_there(project):
    code = """
    def f(words):
        def size(word):
            return len(word) + 1

        return [size(word) for word in words]
    """
    report = project.write({"m.py": code}).debug("m.py::f", "f(['ab', '']) == [2, 0]", "f(['abcde']) == [5]")
    nested = report_json(report)["findings"][-1]
    assert "f.size(" in nested["message"] and {row["line"] for row in nested["short_trace"]} == {3}
