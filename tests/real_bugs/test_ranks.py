"""The scoring of the real-bug benchmark, on made-up reports."""

from itertools import permutations
from pathlib import Path

import pytest

from benchmarks.ochiai import score_functions
from benchmarks.real_bug_places import Extent
from benchmarks.real_bug_projects import Project
from benchmarks.real_bug_ranks import chance_in_top, rank
from benchmarks.real_bugs import describe, judge, summarise

ROOT = Path("/checkout")
PLACES = [Extent("a.py", "outer", 10, 30, unrelated=((15, 18),)), Extent("b.py", "PATTERN", 3, 4)]


def suspect(file, line, function):
    return {"file": file, "line": line, "end_line": line, "function": function}


@pytest.mark.parametrize(
    ("suspects", "expected"),
    [
        ([], None),
        ([("a.py", 10, "outer")], 1),
        ([("/checkout/a.py", 30, "outer")], 1),
        ([("c.py", 12, "outer"), ("a.py", 31, "next")], None),
        ([("a.py", 1, "f"), ("a.py", 2, "f"), ("c.py", 2, "f"), ("a.py", 12, "outer")], 3),
        ([("a.py", 16, "outer.unrelated"), ("a.py", 22, "outer.changed")], 2),
        ([("a.py", 1, "f"), ("b.py", 4, "PATTERN"), ("a.py", 12, "outer")], 2),
        ([("b.py", 1, None), ("b.py", 3, None)], 2),
    ],
)
def test_the_rank_counts_distinct_functions(suspects, expected):
    assert rank([suspect(*row) for row in suspects], PLACES, ROOT) == expected


@pytest.mark.parametrize("count", [1, 2, 3, 5, 9])
def test_ties_count_as_the_mean_over_every_order(count):
    scored = [(0.9, False), (0.5, True), (0.5, False), (0.5, False), (0.5, True), (0.1, True)]
    orders = [sorted(order, key=lambda row: -row[0]) for order in permutations(scored)]
    hits = sum(any(faulty for _, faulty in order[:count]) for order in orders)
    assert chance_in_top(count, scored) == pytest.approx(hits / len(orders))


def test_a_fault_that_was_not_covered_has_no_chance():
    assert chance_in_top(5, [(1.0, False)]) == 0


def test_ochiai_scores_a_function_by_its_best_line(tmp_path):
    (tmp_path / "a.py").write_text(
        "def outer():\n    def inner():\n        x = 1\n        return x\n    return inner()\n"
    )
    lines = {"a.py": {"2": 0, "3": 15, "4": 3, "5": 8}}
    assert score_functions(lines, tmp_path, [Extent("a.py", "outer.inner", 2, 4)]) == [(1.0, False), (0.5, True)]


def judged(report):
    project = Project(ROOT, Path("python"), ["test_red"], [], {"a.py": "x = 1\n", "b.py": "y = 2\n"}, PLACES)
    return judge(project, {"report": report, "seconds": 3.0, "pytest_seconds": 1.0}, (0.25, 0.5))


def test_the_totals_put_ochiai_beside_the_product():
    first = judged({"suspects": [suspect("a.py", 12, "outer")], "findings": [{"trace": [1], "case": "test_red"}]})
    second = judged({"suspects": [suspect("a.py", 1, "f"), suspect("a.py", 12, "outer")], "edits": []})
    failed = judged({"outcome": "error", "error": "no report"})
    assert describe(failed).startswith("rank  -  Ochiai 0.25 0.50")
    assert summarise([first, second, failed], 45).splitlines()[:3] == [
        "3 bugs, 45 s each: 1 traced, 0 mended, 0 preferred, 0 same",
        "top-1: 33.3% (1), Ochiai 25.0%",
        "top-5: 66.7% (2), Ochiai 50.0%",
    ]


@pytest.mark.parametrize(
    ("files", "same"), [({"a.py": "x = 1  # one\n", "b.py": "y = (2)\n"}, True), ({"a.py": "x = 1\n"}, False)]
)
def test_the_same_edit_changes_every_file_of_the_fix(monkeypatch, files, same):
    monkeypatch.setattr(Project, "failing_with", lambda *_: [])
    result = judged({"edits": [{"files": files, "preferred": False, "title": "An edit"}]})
    assert (result.mended, result.same) == (True, same)
