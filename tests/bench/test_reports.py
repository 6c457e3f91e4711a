"""Figures, the results file and the page, from results made by hand."""

from dataclasses import replace
from html.parser import HTMLParser

import pytest

from assertdebug.bench.experiment import Experiment
from assertdebug.bench.page import render_page
from assertdebug.bench.results import Journal, Result, Run
from assertdebug.bench.summary import Group, Rate, summarise
from assertdebug.bench.terminal import print_runs
from assertdebug.values.errors import RunError

EXPERIMENT = Experiment("fences", "digest", without=("tester",))
FIXED = {"outcome": "failure", "error_findings": 1, "fixes": 1, "origin": "search"}
RESULTS = [
    Result("right", after=True, preferred=True, faulty_lines=[2], fault_rank=1, **FIXED),
    Result("right by luck", after=True, faulty_lines=[2], fault_rank=3, **FIXED),
    Result("wrong", preferred=True, faulty_lines=[2], **FIXED | {"origin": "model", "attempt": 2}),
    Result("broken", before=True, **FIXED),
    Result("sound", before=True, after=True, outcome="no_failure", warning_findings=1),
    Result("missed", outcome="no_failure", warnings=["Cannot reach the model."]),
    Result("hung", "crashed", before=True, after=True),
    Result("no package", "not_run"),
]


def test_the_summary_counts_each_kind_of_result():
    summary = summarise(RESULTS)
    assert (summary.tasks, summary.not_run, summary.crashed, summary.after.total) == (8, 1, 1, 7)
    assert (summary.before.count, summary.after.count, summary.after_preferred.count) == (3, 4, 4)
    assert (summary.bugs, summary.detected, summary.right, summary.wrong) == (4, 3, 2, 2)
    assert (summary.preferred, summary.preferred_right, summary.preferred_wrong) == (2, 1, 1)
    assert (summary.broken, summary.false_alarms, summary.sound_warned) == (1, 1, 1)
    assert (summary.known_faults, summary.fault_ranked_first, summary.fault_in_top_three) == (3, 1, 2)
    assert summary.by_attempt == {"search": Group(3, 1, 2, 2, 1), "model, round 2": Group(1, 0, 0, 0, 1)}


@pytest.mark.parametrize(("count", "total", "low", "high"), [(5, 10, 0.2366, 0.7634), (0, 20, 0, 0.1611), (0, 0, 0, 1)])
def test_intervals_are_wilsons(count, total, low, high):
    assert (Rate.of(count, total).low, Rate.of(count, total).high) == (low, high)


def test_a_journal_cut_at_any_point_keeps_its_whole_rows(tmp_path):
    path = tmp_path / "run.jsonl"
    journal = Journal(path, EXPERIMENT)
    journal.add(RESULTS[0])
    first = path.read_bytes()
    journal.add(RESULTS[1])
    both = path.read_bytes()
    for length in (1, 30, len(first), len(first) + 3, len(both) - 1):
        path.write_bytes(both[:length])
        kept = journal.resume()
        assert kept == RESULTS[: length >= len(first)]
        journal.add(RESULTS[2])
        assert journal.resume() == [*kept, RESULTS[2]]


def test_a_journal_refuses_another_experiment_and_another_version(tmp_path):
    path = tmp_path / "run.jsonl"
    Journal(path, EXPERIMENT).add(RESULTS[0])
    with pytest.raises(RunError, match="another budget"):
        Journal(path, replace(EXPERIMENT, budget=1)).resume()
    path.write_text(path.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(RunError, match="row 1: its version is 2"):
        Journal(path, EXPERIMENT).resume()


@pytest.mark.parametrize("text", ["notes", "notes\nmore", '{"task_id": 1}\n'])
def test_a_journal_leaves_another_file_alone(tmp_path, text):
    (tmp_path / "notes").write_text(text)
    with pytest.raises(RunError):
        Journal(tmp_path / "notes", EXPERIMENT).resume()
    assert (tmp_path / "notes").read_text() == text


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self.tags.add(name)
        self.attributes |= {key for key, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_markup_in_a_task_stays_text_and_the_page_loads_nothing():
    def markup(field):
        return f'</pre><script src="x">{field}</script><img src=x> &amp;'

    names = ["task", "note", "bug_kind", "specification", "program", "title", "failure_before", "failure_after"]
    step = {"line": 1, "end_line": 2, "values": {"x": markup("value")}}
    finding = {"line": 1, "message": markup("message"), "case": markup("case"), "trace": [step]}
    result = Result(**{name: markup(name) for name in names}, finding=finding, diff=f"---\n+++\n+{markup('diff')}")
    runs = [Run(replace(EXPERIMENT, dataset=markup("dataset")), [result]), Run(EXPERIMENT, RESULTS)]
    page = Page(render_page(runs))
    assert {"svg", "details"} <= page.tags
    assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href"}
    for name in [*names, "value", "message", "case", "diff", "dataset"]:
        assert markup(name) in page.text


def test_the_terminal_sets_runs_side_by_side_and_shows_text_as_text(capsys):
    helped = Run(replace(EXPERIMENT, questions=3), RESULTS[:1])
    print_runs([Run(EXPERIMENT, [*RESULTS, Result("[bold]x", "crashed", "\x1b[2J")]), helped])
    shown = capsys.readouterr().out
    [fixes] = [line for line in shown.splitlines() if "First fixes" in line]
    assert fixes.split()[2:] == ["2", "right,", "2", "wrong", "1", "right,", "0", "wrong"]
    assert "In 1 task: Cannot reach the model." in shown
    assert "had help" in shown and "[bold]x: crashed" in shown and "\x1b" not in shown
