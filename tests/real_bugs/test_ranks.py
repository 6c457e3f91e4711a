"""The scoring of the real-bug benchmark, on made-up reports."""

from itertools import permutations
from pathlib import Path

import pytest

from benchmarks.ochiai import score_functions
from benchmarks.real_bug_places import Extent
from benchmarks.real_bug_projects import Project
from benchmarks.real_bug_ranks import chance_in_top, expected_rank, rank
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
    positions = [[faulty for _, faulty in order].index(True) + 1 for order in orders]
    assert expected_rank(scored) == pytest.approx(sum(positions) / len(orders))


def test_a_fault_that_was_not_covered_has_no_chance():
    assert chance_in_top(5, [(1.0, False)]) == 0
    assert expected_rank([(1.0, False)]) is None


def test_ochiai_scores_a_function_by_its_best_line(tmp_path):
    (tmp_path / "a.py").write_text(
        "def outer():\n    def inner():\n        x = 1\n        return x\n    return inner()\n"
    )
    lines = {"a.py": {"2": 0, "3": 15, "4": 3, "5": 8}}
    assert score_functions(lines, tmp_path, [Extent("a.py", "outer.inner", 2, 4)]) == [(1.0, False), (0.5, True)]


def judged(report, first=None, stopped=False):
    project = Project(ROOT, Path("python"), ["test_red"], [], {"a.py": "x = 1\n", "b.py": "y = 2\n"}, PLACES)
    run = {"report": report, "first": first, "stopped": stopped, "seconds": 30.0, "pytest_seconds": 1.0}
    return judge(project, run, [(1.0, True), *[(1.0, False)] * 9])


FAULTY, SOUND = suspect("a.py", 12, "outer"), suspect("a.py", 1, "f")


def test_the_totals_put_ochiai_beside_the_first_and_the_final_suspects():
    traced = [{"trace": [1], "case": "test_red"}]
    improved = judged({"suspects": [FAULTY], "findings": traced}, {"seconds": 3.5, "suspects": [SOUND]})
    late = judged({"suspects": [SOUND, FAULTY], "edits": []}, {"seconds": 14.0, "suspects": [SOUND, FAULTY]})
    failed = judged({"outcome": "error", "error": "no report"})
    assert describe(late).startswith("Ochiai   5.5  first  2 at 14.0 s  (pytest  1.0 s)  final  2 at 30.0 s")
    assert describe(failed).endswith("no report")
    assert summarise([improved, late, failed], "All bugs").split("\n  ") == [
        "All bugs: 3",
        "first suspects: top-1 0.0% (0), top-5 33.3% (1)",
        "final suspects: top-1 33.3% (1), top-5 66.7% (2)",
        "Ochiai: top-1 10.0%, top-5 50.0%",
        "time to suspects: median 14.0 s against 7.0 s (5 x pytest + 2 s), median ratio 2.00, 1 in time",
        "whole run: median 30.0 s, 1 traced, 0 offered, 0 mended, 0 preferred, 0 same, 0 right",
        "preferred and not right: 0",
    ]


def test_a_run_that_was_stopped_has_no_final_figures():
    result = judged({"suspects": [FAULTY]}, {"seconds": 1.0, "suspects": [FAULTY]}, stopped=True)
    text = describe(result) + summarise([result], "All bugs")
    assert "first suspects: top-1 100.0% (1)" in text
    assert "final" not in text and "mended" not in text


@pytest.mark.parametrize(
    ("files", "same"), [({"a.py": "x = 1  # one\n", "b.py": "y = (2)\n"}, True), ({"a.py": "x = 1\n"}, False)]
)
def test_the_same_edit_changes_every_file_of_the_fix(monkeypatch, files, same):
    monkeypatch.setattr(Project, "failing_with", lambda *_: [])
    result = judged({"edits": [{"files": files, "preferred": False, "title": "An edit"}]})
    assert (result.mended, result.same) == (True, same)
