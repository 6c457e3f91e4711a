"""Old against new: makes the same calls of a function in both, and seeks the smallest on which they differ."""

import ast
import contextlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from random import Random
from typing import NamedTuple

from assertdebug.concurrency import meanwhile
from assertdebug.inputs import Domain, call_text, input_size, neighbours, shrink, strays
from assertdebug.inputs.clues import defaults
from assertdebug.source.syntax import FunctionNode
from assertdebug.source.targets import function_node, outermost
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, Input, Outcome, Seed
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget
from assertdebug.values.verdict import Compared, Difference, Patch
from assertdebug.verify.behaviour import behaviour_of, is_crash
from assertdebug.verify.changed_lines import changed_offsets
from assertdebug.verify.comparison import SECONDS_A_CALL_THAT_ENDED, Caller, spelled
from assertdebug.workspace import direct_calls
from assertdebug.workspace.worker import WorkerLost
from assertdebug.workspace.workspace import Workspace

_CASES_FOR_SEEDS = 40
_INPUTS_OF_EACH_SORT = 150
_NEIGHBOURS = 400
_SECONDS_A_CALL = 0.05
_CALLS_AT_ONCE = 60
_SHARE_OF_SEEKING = 0.7
_MOST_CONFIRMED = 8
_MOST_NEAREST = 12
_IDLE_TURNS, _STRAYS_A_TURN, _VARIED_A_TURN = 5, 300, 100
_REPEATS, _REPEATS_ONCE_UNSTEADY = 4, 30


class _Row(NamedTuple):
    given: Input
    before: Outcome
    after: Outcome


async def compare(
    workspace: Workspace, baseline: Baseline, patch: Patch, function: Target, budget: Budget, is_a_review: bool = False
) -> Compared:
    """A review also wants both traces, and does not care how a made-up call crashes if it does so in both."""
    patched = workspace.with_generated(change.after for change in patch)
    try:
        edited = patched.locate(function)
    except RunError:
        return Compared(function, why_none="the change removes it")
    if not _takes_the_same_calls(old := function_node(function), new := function_node(edited)):
        change = f"from ({ast.unparse(old.args)}) to ({ast.unparse(new.args)})"
        return Compared(function, why_none=f"its parameters changed, {change}")
    cases = baseline.cases[:: -(-len(baseline.cases) // _CASES_FOR_SEEDS) or 1]
    endless = [result.case for result in baseline.failing if result.is_slow_to_fail]
    async with contextlib.AsyncExitStack() as workers:

        async def caller_in(version: Workspace) -> Caller:
            starting = version.worker(function, cases, budget, is_traced=is_a_review)
            return await Caller.of(await workers.enter_async_context(starting), endless)

        async with meanwhile(caller_in(patched)) as starting:
            try:
                before = await caller_in(workspace)
            except WorkerLost:
                why = "no time was left" if budget.spent else "it could not be called under the guard"
                return Compared(function, why_none=why)
            pair = None
            try:
                pair = _Pair(before, await starting, budget, is_a_review)
                await pair.seek()
                return pair.compared()
            except WorkerLost:
                if pair and (pair.difference or pair.has_lost_the_old or (is_a_review and budget.spent)):
                    return pair.compared()
                return Compared(function, why_none="the new code crashed, or the time ran out", is_lost=True)


def _takes_the_same_calls(old: FunctionNode, new: FunctionNode) -> bool:
    """New parameters may come after the old ones, if they have defaults."""
    ours, theirs = ([one.arg for one in (*node.args.posonlyargs, *node.args.args)] for node in (old, new))
    named = dict(zip((one.arg for one in new.args.kwonlyargs), new.args.kw_defaults, strict=True))
    old_named = {one.arg for one in old.args.kwonlyargs}
    stars = ((old.args.vararg, new.args.vararg), (old.args.kwarg, new.args.kwarg))
    return (
        theirs[: len(ours)] == ours
        and len(theirs) - len(ours) <= len(new.args.defaults)
        and old_named <= {*named, *theirs}
        and defaults(old).keys() <= defaults(new).keys()
        and all(default or name in old_named for name, default in named.items())
        and all(was is None or (now is not None and was.arg == now.arg) for was, now in stars)
    )


def _in_turn(*sorts: Sequence[Input]) -> list[Input]:
    return list({repr(given): given for row in zip_longest(*sorts) for given in row if given}.values())


class _Pair:
    """Two workers, of which the first has the old code."""

    def __init__(self, old: Caller, new: Caller, budget: Budget, is_a_review: bool) -> None:
        self._old, self._new, self._budget, self._is_a_review = old, new, budget, is_a_review
        self._function, self._edited = old.worker.target, new.worker.target
        self._changed = changed_offsets(self._function, self._edited), changed_offsets(self._edited, self._function)
        self._real = {repr(seed.input) for seed in old.seeds}
        self._rows: list[_Row] = []
        self._unmatched, self._is_unsteady = 0, False
        self._best: _Row | None = None
        self.difference: Difference | None = None
        self.has_lost_the_old = False

    def compared(self) -> Compared:
        counted = [row for row in self._rows if self._differs(row) or self._reaches_the_change(row)]
        doubt = self._doubt() if self._is_a_review and not self.difference else ""
        counted, start = [] if doubt else counted, outermost(self._edited).line
        return Compared(
            self._function,
            len(counted),
            sum(row.before.kind == "returned" for row in counted),
            self.difference,
            "" if counted else doubt or self._why_none(),
            lines=frozenset(start + line for row in self._rows for line in row.after.lines),
        )

    def _doubt(self) -> str:
        """Why calls that came out alike do not show that it behaves as before."""
        old, new = (list(map(ast.dump, function_node(one).decorator_list)) for one in (self._function, self._edited))
        if old != new:
            return "its decorators changed, and only the function under them is called"
        if self._is_unsteady:
            return "no time was left" if self._budget.spent else "it gives another result each time that it is called"
        return ""

    def _why_none(self) -> str:
        if self._rows:
            return "no call that could be repeated reached the changed lines"
        if self._budget.spent:
            return "no time was left"
        if self.has_lost_the_old:
            return "a call of it hung, or ended the process"
        if self._unmatched:
            return "its objects differ in the two runs, by chance or by the change, so only the tests can judge it"
        if not self._old.seeds and Domain(self._function, ()).unknown:
            has_cases = self._old.calls.cases
            return "its arguments could not be copied" if has_cases else "no test that ran calls it with what it needs"
        return "no call of it could be made that gives the same result twice"

    def _reaches_the_change(self, row: _Row) -> bool:
        old, new = self._changed
        return not (old or new) or bool(old & row.before.lines or new & row.after.lines)

    def _differs(self, row: _Row) -> bool:
        is_made_up = repr(row.given) not in self._real
        if self._is_a_review and is_made_up and is_crash(row.before) and is_crash(row.after):
            return False
        return behaviour_of(row.before) != behaviour_of(row.after)

    async def seek(self) -> None:
        """Raises WorkerLost, and keeps what it has seen."""
        seeking = self._budget.share(_SHARE_OF_SEEKING)
        await self._try([seed.input for seed in self._old.seeds], seeking.share(0.4))
        if not self._has_seen_enough:
            await self._try(await self._made_up(), seeking.share(0.8))
        if not self._best:
            await self._try(neighbours((self._function, self._edited), self._nearest(), _NEIGHBOURS), seeking)
        if self._is_a_review:
            await self._wander(seeking)
        best = self._best
        if best and self._is_a_review and best.after.kind != "timeout":
            best = await self._smallest(best)
            self.difference = self._difference(best)
            self.difference = await self._explained(best, self.difference)

    async def _wander(self, budget: Budget) -> None:
        """Goes on from the calls that took new ways through the function, for as long as new ways turn up."""
        random, idle = Random(0), 0
        while not (self._best or budget.spent) and idle < _IDLE_TURNS:
            ways = self._ways()
            fresh = (random.choice(alike).given for alike in list(ways.values())[-_MOST_NEAREST:])
            seeds = [*self._nearest(), *map(self._as_a_seed, fresh)]
            varied = await self._varied(seeds, _VARIED_A_TURN)
            await self._try(
                _in_turn(varied, strays((self._function, self._edited), seeds, _STRAYS_A_TURN, random)), budget
            )
            idle = 0 if len(self._ways()) > len(ways) else idle + 1

    def _ways(self) -> dict[frozenset[int], list[_Row]]:
        ways: dict[frozenset[int], list[_Row]] = {}
        for row in self._rows:
            ways.setdefault(row.before.lines, []).append(row)
        return ways

    async def _varied(self, seeds: Sequence[Seed], count: int) -> list[Input]:
        known = len(self._old.calls.varied)
        old = await self._old.varied(self._function, self._edited, count=count, among=seeds)
        if old is not self._old:
            self._old, self._new = old, await self._new.varied_like(old.calls)
        return [seed.input for seed in old.calls.varied[known:]]

    @property
    def _has_seen_enough(self) -> bool:
        return self._best is not None and (self._best.after.kind == "timeout" or not self._is_a_review)

    async def _try(self, inputs: Sequence[Input], budget: Budget) -> None:
        tried = {repr(row.given) for row in self._rows}
        inputs = [given for given in inputs if repr(given) not in tried]
        for start in range(0, len(inputs), _CALLS_AT_ONCE):
            rows = await self._call(inputs[start : start + _CALLS_AT_ONCE])
            differing = sorted(filter(self._differs, rows), key=self._rank)
            steady = await self._repeated(differing[:_MOST_CONFIRMED])
            self._rows += (row for row in rows if steady or row not in differing)
            if best := min([*steady, *filter(None, [self._best])], key=self._rank, default=None):
                self._best, self.difference = best, self._difference(best)
            if budget.spent or self._has_seen_enough:
                return

    def _nearest(self) -> list[Seed]:
        """The calls so far that came nearest to the change, and of those one for each way through the function."""

        def distance(row: _Row) -> tuple[int, bool]:
            sides = zip(self._changed, (row.before.lines, row.after.lines), strict=True)
            gaps = (changed - line for own, ran in sides for changed in own for line in ran if line <= changed)
            return min(gaps, default=1 << 30), is_crash(row.before)

        turns = [(distance(row), at, row) for alike in self._ways().values() for at, row in enumerate(alike[:3])]
        return [self._as_a_seed(row.given) for *_, row in sorted(turns, key=lambda turn: turn[:2])[:_MOST_NEAREST]]

    def _as_a_seed(self, given: Input) -> Seed:
        seed = self._old.calls.seed_of(given) or Seed(given, given.arguments, Case.example(""), True)
        return replace(seed, input=given)

    async def _made_up(self) -> list[Input]:
        """Each sort gets its turn, as the time may not be enough for all."""
        versions, nearest = (self._function, self._edited), self._nearest()
        # Objects that hold a time or a random id differ in each run. Then new ones are built, where hints allow.
        shared = [seed for seed in self._old.seeds if self._new.own(self._old.calls, seed.input)]
        domains = [Domain(version, shared) for version in versions]
        sorts = [
            neighbours(versions, nearest, _NEIGHBOURS),
            await self._varied(nearest, _INPUTS_OF_EACH_SORT),
            domains[0].generate(_INPUTS_OF_EACH_SORT),
            sorted(domains[0].generate(_INPUTS_OF_EACH_SORT, wide=True), key=input_size),
            [self._without_new_parameters(one) for one in domains[1].generate(_INPUTS_OF_EACH_SORT // 2, 1, wide=True)],
        ]
        sorts.append([one for given in sorts[2][:10] for one in domains[0].defaulted(given)])
        return _in_turn(*sorts)

    def _without_new_parameters(self, given: Input) -> Input:
        known = {node.arg for node in ast.walk(function_node(self._function).args) if isinstance(node, ast.arg)}
        return replace(given, arguments={name: text for name, text in given.arguments.items() if name in known})

    async def _call(self, inputs: Sequence[Input]) -> list[_Row]:
        """The calls that ended in the old code, and that the new could be given."""
        calls, budget = self._old.calls, self._budget
        self.has_lost_the_old = True
        before = await self._old.outcomes(calls, inputs, _SECONDS_A_CALL, budget)
        self.has_lost_the_old = False
        ended = [(given, one) for given, one in zip(inputs, before, strict=False) if behaviour_of(one)]
        after = await self._new.outcomes(calls, [given for given, _ in ended], SECONDS_A_CALL_THAT_ENDED, budget)
        self._unmatched += sum(one.kind == "invalid" for one in after)
        return [_Row(*pair, one) for pair, one in zip(ended, after, strict=False) if one.kind != "invalid"]

    async def _repeated(self, rows: Sequence[_Row]) -> list[_Row]:
        """Those on which each version does the same again. Chance and the clock show no difference."""
        endless = [row for row in rows if row.after.kind == "timeout"]
        steady = [row for row in rows if row not in endless]
        repeats = 0
        while steady and repeats < (_REPEATS_ONCE_UNSTEADY if self._is_unsteady else _REPEATS):
            again = {
                repr(row.given): list(map(behaviour_of, row[1:]))
                for row in await self._call([one.given for one in steady])
            }
            same = [row for row in steady if again.get(repr(row.given)) == list(map(behaviour_of, row[1:]))]
            self._is_unsteady |= len(same) < len(steady)
            steady, repeats = same, repeats + 1
        endless = await self._call([endless[0].given]) if endless else []
        return [*steady, *(row for row in endless if row.after.kind == "timeout")]

    def _rank(self, row: _Row) -> tuple[bool, bool, int]:
        """A call that used to work comes first, and then one that a user could type."""
        return is_crash(row.before), call_text(self._function, row.given) is None, len(self._spelled(row.given))

    def _spelled(self, given: Input) -> str:
        return spelled(self._function, given, self._old.calls.seed_of(given))

    def _difference(self, row: _Row) -> Difference:
        is_an_expression = call_text(self._function, row.given) is not None
        return Difference(self._spelled(row.given), row.before, row.after, is_an_expression=is_an_expression)

    async def _smallest(self, row: _Row) -> _Row:
        seen = {repr(row.given): row}

        async def still_differ(inputs: list[Input]) -> list[bool]:
            rows = [] if self._budget.spent else await self._call(inputs)
            alike = (one for one in rows if (one.before.kind, one.after.kind) == (row.before.kind, row.after.kind))
            seen.update((repr(one.given), one) for one in alike if self._differs(one))
            return [repr(given) in seen for given in inputs]

        smaller = seen[repr(await shrink(row.given, still_differ))]
        return next(iter(await self._repeated([smaller])), row)

    async def _explained(self, row: _Row, difference: Difference) -> Difference:
        own = self._new.own(self._old.calls, row.given)
        assert own
        (old_trace, old), (_, old_again), (new_trace, new) = [
            await direct_calls.record_call(caller.worker, given, SECONDS_A_CALL_THAT_ENDED)
            for caller, given in ((self._old, row.given), (self._old, row.given), (self._new, own))
        ]
        parts = ((name, old.get(name, "nothing"), new.get(name, "nothing")) for name in {**old, **new})
        effect = next((part for part in parts if part[2] != part[1] == old_again.get(part[0], "nothing")), None)
        return replace(difference, effect=effect, traces=(old_trace, new_trace))
