"""Bottom-up debugging, with real runs and a scripted model."""

import asyncio
import re
from dataclasses import replace
from functools import partial

import pytest

from assertdebug.api import debug
from assertdebug.bench.experiment import Strategy
from assertdebug.bench.strategies import stages_of
from assertdebug.repair.pipeline import Methods, mend_node
from assertdebug.request import Listener
from tests.support.scripted_model import ScriptedModel, fenced

MODEL_ONLY = Strategy(debugpy=False, search=False, assertions=False, repair="feedback")
SUMMARY = '''\
def summary(words):
    """How many words are long, and the initials of all."""
    # Count long words.
    long = 0
    for word in words:
        if len(word) < 3:  # three letters or more
            long += 1

    # Collect initials.
    initials = ""
    for word in words:
        initials += word[-1]
    return f"{long}:{initials}"
'''
MENDED = SUMMARY.replace("< 3", ">= 3").replace("[-1]", "[0]")
EXAMPLE = "summary(['an', 'old', 'tree']) == '2:aot'"


class States(Listener):
    def __init__(self):
        self.mended = []

    def report(self, report):
        self.mended += [name for name, state in states(report.tree) if state == "mended" and name not in self.mended]


def states(node):
    return [(node.name, node.state), *(pair for child in node.children for pair in states(child))] if node else []


def bottom_up(request, listener=None, strategy=MODEL_ONLY):
    """The strategy's search and model work only on the nodes, never on the function as a whole."""
    stages = stages_of(strategy)

    def climb(run, baseline, root, gate, _, on_tree):
        return stages.repair.bottom_up(run, baseline, root, gate, partial(mend_node, stages.repair), on_tree)

    methods = Methods(search=None, model=None, bottom_up=stages.repair.bottom_up and climb)
    return asyncio.run(debug(request, listener, replace(stages, repair=methods)))


def model_of_summary(answers=None, edits=(("< 3", ">= 3"), ("[-1]", "[0]")), only_parts=False):
    """It says what each part should return, and mends whichever function it is shown."""
    answers = {"_count_long_words": "2", "_collect_initials": "'aot'"} | (answers or {})

    def answer(prompt):
        if asked := re.search(r"assert (\w+)(.*) == \.\.\.", prompt):
            return f"assert {asked[1]}{asked[2]} == {answers[asked[1]]}"
        code = re.findall(r"```python\n(.*?)```", prompt, re.S)[-1]
        for old, new in () if only_parts and code.startswith("def summary") else edits:
            code = code.replace(old, new)
        return fenced(code)

    return ScriptedModel(answer)


def debug_summary(project, server, text=SUMMARY, strategy=MODEL_ONLY, listener=None):
    project.write({"words.py": text})
    return bottom_up(project.request("words.py::summary", EXAMPLE, model=server.model()), listener, strategy)


def texts(report):
    return [{change.before.path.name: change.after.text for change in fix.candidate.changes} for fix in report.fixes]


def test_two_bugs_in_different_parts_are_mended_leaves_first_and_in_place(project):
    listener = States()

    with model_of_summary() as server:
        report = debug_summary(project, server, listener=listener)

    assert texts(report) == [{"words.py": MENDED}]
    assert listener.mended == ["lines 4-7, count long words", "lines 10-12, collect initials", "summary"]
    assert "assert _count_long_words(['an', 'old', 'tree']) == ..." in server.prompts[0]
    assert (report.usage.calls, report.fixes[0].candidate.origin) == (4, "model")


def test_two_bugs_in_real_helpers_are_mended_before_their_caller(project):
    project.write(
        {
            "prices.py": """
                def net(cents):
                    return cents + 100

                def gross(cents):
                    return net(cents) * 3
            """,
            "shop.py": "from prices import gross\n\ndef label(cents):\n    return f'{gross(cents)}c'\n",
        }
    )
    replies = [
        "assert net(500) == 400",
        fenced("def net(cents):\n    return cents - 100"),
        "assert gross(500) == 800",
        fenced("def gross(cents):\n    return net(cents) * 2"),
    ]
    listener = States()

    with ScriptedModel(*replies) as server:
        request = project.request("shop.py::label", "label(500) == '800c'", model=server.model())
        report = bottom_up(request, listener)

    assert texts(report) == [{"prices.py": project.read("prices.py").replace("+", "-").replace("3", "2")}]
    assert listener.mended == ["net", "gross", "label"]
    assert report.tree.children[0].children[0].name == "net"


def test_with_no_model_callees_are_mended_against_their_own_doctests(project):
    text = '''
        def low(values):
            """
            >>> low([4, 1, 9]), low([7, 8]), low([5, 3])
            (1, 7, 3)
            """
            return max(values)

        def mean(values):
            """
            >>> mean([2, 4]), mean([3, 6, 9])
            (3.0, 6.0)
            """
            return sum(values) * len(values)

        def size(values):
            """
            >>> size([])
            0
            """
            return len(values)

        def describe(values):
            return f"{size(values)} {low(values)} {mean(values)}"
    '''
    project.write({"stats.py": text})

    report = bottom_up(
        project.request("stats.py::describe", "describe([1, 2, 6]) == '3 1 3.0'", workers=1),
        strategy=Strategy(debugpy=False),
    )

    assert texts(report) == [{"stats.py": project.read("stats.py").replace("max", "min").replace(") * ", ") / ")}]
    assert states(report.tree) == [("describe", "mended"), ("size", "sound"), ("low", "mended"), ("mean", "mended")]


def test_an_edit_made_for_a_wrong_expectation_is_left_out(project):
    text = SUMMARY.replace("< 3", ">= 3").replace("{long}", "{min(long, 2)}")

    with model_of_summary({"_count_long_words": "3"}, [(">= 3", ">= 1"), ("[-1]", "[0]")]) as server:
        report = debug_summary(project, server, text)

    assert texts(report) == [{"words.py": text.replace("[-1]", "[0]")}]
    assert [state for _, state in states(report.tree)] == ["mended", "unchecked", "mended"]


def test_nothing_is_offered_while_the_cases_still_fail(project):
    with model_of_summary(edits=[("< 3", ">= 3")]) as server:
        report = debug_summary(project, server)

    assert report.fixes == ()
    assert [state for _, state in states(report.tree)] == ["failing", "mended", "failing"]


def test_without_cases_for_nodes_each_is_judged_by_the_parents_cases(project):
    text = SUMMARY.replace("< 3", ">= 3")

    with model_of_summary() as server:
        report = debug_summary(project, server, text, replace(MODEL_ONLY, node_cases=False))

    assert texts(report) == [{"words.py": MENDED}]
    assert not any("== ..." in prompt for prompt in server.prompts)


def test_the_hierarchy_can_be_turned_off(project):
    with model_of_summary() as server:
        report = debug_summary(project, server, strategy=replace(MODEL_ONLY, hierarchy=False))

    assert (report.tree, server.prompts) == (None, [])


SIMULATION = """\
{"line": 4, "values": "long=0", "correct": true}
{"line": 6, "values": "word='an'", "correct": false, "explanation": "counts a short word"}
"""


@pytest.mark.parametrize("simulation", [True, False])
def test_what_cannot_run_is_simulated_with_a_label_and_no_fix(project, simulation):
    project.write({"words.py": f"import no_such_package\n{SUMMARY}"})

    with ScriptedModel(SIMULATION + fenced(MENDED)) as server:
        strategy = replace(MODEL_ONLY, simulation=simulation)
        report = project.debug("words.py::summary", EXAMPLE, model=server.model(), strategy=strategy)

    assert (report.outcome, report.fixes, len(server.prompts)) == ("error", (), simulation)
    seen = [(one.span.start.line, one.severity, one.message, one.opinions[1].simulated) for one in report.findings]
    message = "Simulated by the model, not run: word='an'; counts a short word"
    assert seen == [(7, "warning", message, True)] * simulation


def test_it_is_the_next_step_when_the_direct_attempt_fails(project):
    project.write({"words.py": SUMMARY})

    with model_of_summary(only_parts=True) as server:
        report = project.debug("words.py::summary", EXAMPLE, model=server.model(), strategy=MODEL_ONLY)

    assert texts(report) == [{"words.py": MENDED}]
    assert report.tree.state == "mended" and "def _count_long_words" not in server.prompts[0]
