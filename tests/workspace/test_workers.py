"""What a warm worker answers."""

import platform
import textwrap

import pytest

from assertdebug.source.variants import swappable_text
from assertdebug.values.cases import Input
from assertdebug.values.settings import Budget
from assertdebug.workspace import direct_calls, inspection, screening
from assertdebug.workspace.direct_calls import Swap, call
from assertdebug.workspace.snapshots import Snapshots
from tests.workspace.driving import function, open_workspace, run_examples, run_suite, with_texts, worker_for


def inputs(*values):
    return [Input({"x": repr(value)}) for value in values]


LOGGING = """
    import contextlib, os
    def f(x):
        with contextlib.suppress(OSError):
            open(NAME, "a")
        return x - 1
"""


@pytest.mark.parametrize("name", ["'log'", "os.urandom(8).hex()"])
async def test_screening_excuses_the_refusals_of_the_unchanged_code(project, name):
    workspace = open_workspace(project, {"m.py": LOGGING.replace("NAME", name)})
    results = {result.case: result for result in (await run_examples(workspace.guarded(), "f(1) == 2")).results}
    target = function(workspace)
    right = swappable_text(target).replace("x - 1", "x + 1")
    async with worker_for(workspace, "f(1) == 2") as worker:
        failing = (await screening.calibrate(worker, target, results)).failing
        version = screening.Version(target, target, failing)
        assert (await screening.screen(worker, version, [right], 20, 1))[1] == {0: ()}
        assert (await screening.screen(worker, version, [right.replace("open(", "os.system('true'); (")], 20, 1))[
            1
        ] == {}


async def test_a_swallowed_refusal_is_an_effect(project):
    workspace = open_workspace(project, {"m.py": LOGGING.replace("NAME", "'log'")})
    target = function(workspace)
    async with worker_for(workspace) as worker:
        [swallowed] = await call(worker, inputs(1))
        [quiet] = await call(worker, inputs(1), swap=Swap(target, "def f(x):\n    return x - 1\n"))
        [raised] = await call(worker, inputs(1), swap=Swap(target, "def f(x):\n    open('log', 'a')\n"))
    assert (swallowed.kind, swallowed.result_digest, len(swallowed.refusals)) == ("returned", quiet.result_digest, 1)
    assert swallowed.effect_digest != quiet.effect_digest
    assert (raised.kind, raised.refusals) == ("blocked", swallowed.refusals)


async def test_each_input_gets_an_outcome_under_any_swap(project):
    files = {"m.py": "from n import g\ndef f(x):\n    return g(x)\n", "n.py": "def g(x):\n    return x\n"}
    workspace = open_workspace(project, files)
    callee = function(workspace, "g", "n.py")
    async with worker_for(workspace) as worker:
        endless = await call(worker, inputs(0, *[1] * 6), swap=Swap(callee, "def g(x):\n    while x: pass\n"))
        assert [outcome.kind for outcome in endless] == ["returned", *["timeout"] * 4, *["invalid"] * 2]
        assert [one.kind for one in await call(worker, inputs(1, 2), swap=Swap(callee, "def g(:"))] == ["invalid"] * 2
        assert (await call(worker, inputs(1)))[0].shown == "1"


STATEFUL = """
    import store
    SEEN = {"all": []}
    class Counter:
        count = 0
    def f(x):
        global LAST
        if x == 1: SEEN["all"].append(x)
        if x == 2: Counter.count += 1
        if x == 3: LAST = Counter()
        if x == 4: store.ITEMS.append(x)
        return len(SEEN["all"]) + Counter.count + ("LAST" in globals()) + len(store.ITEMS)
"""


async def test_module_state_is_restored_and_its_changes_are_effects(project):
    workspace = open_workspace(project, {"m.py": STATEFUL, "store.py": "ITEMS = []"})
    given = inputs(0, 1, 2, 3, 4, 1, 0)

    async def outcomes(text):
        async with worker_for(with_texts(workspace, {"m.py": text}), "f(1) == 1") as worker:
            assert [seed.passed for _ in range(2) for seed in await direct_calls.seeds(worker)] == [True, True]
            return await call(worker, given)

    first = await outcomes(STATEFUL)
    assert [outcome.shown for outcome in first] == ["0", "1", "1", "1", "1", "1", "0"]
    assert await outcomes(textwrap.dedent(STATEFUL) + "NEW = [1]\nALIAS = SEEN\n") == first
    other = await outcomes(STATEFUL.replace("append(x)", "append(0)").replace("+= 1", "+= 2").replace("Counter()", "0"))
    same = [one.effect_digest == two.effect_digest for one, two in zip(first, other, strict=True)]
    assert same == [True, False, False, False, False, False, True]


async def test_what_a_late_import_registers_stays(project):
    code = "KINDS = {}\ndef f(x):\n    import plugin\n    plugin.CALLS.append(x)\n    return KINDS['a'], plugin.CALLS\n"
    workspace = open_workspace(project, {"m.py": code, "plugin.py": "import m\nm.KINDS['a'] = 1\nCALLS = []"})
    async with worker_for(workspace) as worker:
        first, second = await call(worker, inputs(5, 5))
    assert (first.shown, first) == ("(1, [5])", second)


async def test_seeds_and_their_variations_match_between_workers(project):
    code = "class Box:\n    def __init__(self, n): self.n = n\n    def f(self, x): return self.n + x\n"
    workspace, found = open_workspace(project, {"m.py": code}), []
    for _ in range(2):
        async with worker_for(workspace, "Box(1).f(2) == 3", "Box(2).f(2) == 3", name="Box.f") as worker:
            seeds = await direct_calls.seeds(worker)
            found.append(seeds + await direct_calls.vary(worker, seeds * 3, [7], ["n"], 1))
            assert {one.kind for one in await call(worker, [seed.input for seed in found[-1]])} == {"returned"}
    assert found[0] == found[1]
    assert len({seed.digest for seed in found[0]}) == len({seed.shown["self"] for seed in found[0]}) > 2


async def test_the_lines_with_a_way_that_no_run_took(project):
    code = (
        "\n\ndef f(x):\n    if x > 0:\n        y = (1 +\n             2)\n    elif x:\n        return 0\n    return 1\n"
    )
    async with worker_for(open_workspace(project, {"m.py": code.encode()})) as worker:
        snapshots = Snapshots(worker, ())
        positive, negative = (run.number for run in await snapshots.run(inputs(1, -1), 10))
        assert await snapshots.untried_lines([positive]) == [7, 8]
        assert await snapshots.untried_lines([positive, negative]) == [7]


async def test_inspection(project):
    code = "_hidden = 0\nclass A:\n    _own = 1\ndef f():\n    return 1\n"
    workspace = open_workspace(project, {"m.py": code, "test_m.py": "import m\ndef test_f():\n    assert m.f() == 2\n"})
    async with workspace.worker(function(workspace), (await run_suite(workspace)).collected, Budget.of(120)) as worker:
        assert await inspection.private_names(worker, ["A"]) >= {"_hidden", "_own"}
        facts = await inspection.interpreter_facts(worker)
        assert (facts.version, facts.pytest) == (platform.python_version(), pytest.__version__)
