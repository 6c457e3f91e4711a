"""The tree of calls and the coverage are the same under `sys.settrace` and under `sys.monitoring`."""

import asyncio

import pytest

from assertdebug.values.text import Location
from assertdebug_probe.record.call_tree import MAX_CALLS
from tests.support.environments import other_python
from tests.workspace.driving import open_workspace, run_examples


@pytest.fixture(params=["3.10", "3.11", "3.14", "3.15"])
def python(request):
    return other_python(request.param)


def trees_of(project, python, code, *examples):
    workspace = open_workspace(project, {"m.py": code}, python)
    batch = asyncio.run(run_examples(workspace, *examples, calls=True))
    assert [result.failure for result in batch.results] == [None] * len(examples)
    return [batch.trees[result.case] for result in batch.results]


def calls_to(tree, name):
    return [call for call in tree.calls if call.function == name]


def callers(tree, call):
    return [one.function for one in tree.upwards(call) if one.function != "<module>"][1:]


def test_arguments_results_exceptions_changes_and_yields(project, python):
    code = """
    def push(items, *more, **options):
        items += more
    def fail(x):
        raise KeyError(x)
    def count(n):
        for i in range(n):
            yield i
    def main():
        push([1], 2, loud=True)
        try:
            fail("k")
        except KeyError:
            return sum(count(3))
    """
    (tree,) = trees_of(project, python, code, "main() == 3")
    seen = [(one.function, one.arguments, one.changed, one.returned, one.raised) for one in tree.calls[-4:]]
    assert seen == [
        ("main", {}, {}, "3", None),
        ("push", {"items": "[1]", "more": "(2,)", "options": "{'loud': True}"}, {"items": "[1, 2]"}, "None", None),
        ("fail", {"x": "'k'"}, {}, None, "KeyError('k')"),
        ("count", {"n": "3"}, {}, "<yields 0, 1, 2>", None),
    ]
    assert [(callers(tree, one), one.calling_line) for one in tree.calls[-3:]] == [(["main"], n) for n in (9, 11, 13)]


def test_threads_tasks_and_children_are_under_the_call_that_started_them(project, python):
    code = """
    import asyncio, multiprocessing, subprocess, sys, threading
    def work(x):
        return x + 1
    def threaded():
        thread = threading.Thread(target=work, args=(1,))
        thread.start(); thread.join()
        return True
    async def task(x):
        await asyncio.sleep(0)
        return work(x)
    async def both():
        return await asyncio.gather(task(2), task(3))
    def awaited():
        return asyncio.run(both())
    def program():
        return subprocess.run([sys.executable, "-c", "import m; m.work(4)"])
    def forked():
        with multiprocessing.get_context("fork").Pool(1) as pool:
            return pool.map(work, [5])
    """
    trees = trees_of(project, python, code, "threaded()", "awaited()", "program()", "forked()")
    seen = [[(one.returned, callers(tree, one)[-1]) for one in calls_to(tree, "work")] for tree in trees]
    assert seen == [[("2", "threaded")], [("3", "awaited"), ("4", "awaited")], [("5", "program")], [("6", "forked")]]
    assert [(one.arguments["x"], one.returned) for one in calls_to(trees[1], "task")] == [("2", "3"), ("3", "4")]
    assert [calls_to(tree, "work")[0].apart for tree in (trees[0], trees[3])] == ["thread", "process"]


def test_a_long_run_is_counted_and_keeps_the_calls_of_a_function_that_comes_late(project, python):
    code = """
    def step(x):
        return x
    def last(x):
        return -x
    def main():
        return last(sum(map(step, range(100_000))))
    """
    (tree,) = trees_of(project, python, code, "main()")
    assert tree.total > 100_000 and len(tree.calls) < MAX_CALLS + 20
    assert [one.returned for one in calls_to(tree, "last")] == ["-4999950000"]


def test_each_case_has_its_own_coverage(project, python):
    workspace = open_workspace(project, {"m.py": "def f(x):\n    if x:\n        return 1\n    return 2\n"}, python)
    lines = tuple(Location(workspace.home, line) for line in (2, 3, 4))
    batch = asyncio.run(run_examples(workspace, "f(1)", "f(0)", "f(2)", "True", covering=lines))
    assert [batch.covered[result.case] for result in batch.results] == [0b011, 0b101, 0b011, 0]
