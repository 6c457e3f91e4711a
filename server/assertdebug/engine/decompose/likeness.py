"""Checks that a new text of the function behaves as the old one does, bugs included."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.engine.session import Session
from assertdebug.inputs import Domain, call_text, input_size
from assertdebug.present.wording import counted, listed, shortened
from assertdebug.source.targets import outermost
from assertdebug.values.cases import CaseResult, Input, Outcome, Seed
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText
from assertdebug.workspace.direct_calls import call, seeds
from assertdebug.workspace.inspection import private_names
from assertdebug.workspace.job import Job
from assertdebug.workspace.worker import WorkerLost

GENERATED_INPUTS = 300
_CASES_FOR_SEEDS = 40
_CALLS_AT_ONCE = 25
_CALL_SECONDS = 0.05
_RETRY_SECONDS = 2.0


class Difference(Exception):
    """Says what differed, or why nothing could be compared."""


@dataclass(frozen=True)
class _Observation:
    seeds: Sequence[Seed] = ()
    inputs: Sequence[Input] = ()
    outcomes: Sequence[Outcome] = ()


class Likeness:
    """Each text runs the same calls in the same order in a process of its own, so module state counts too."""

    def __init__(self, session: Session, unreached: RunError | None) -> None:
        self._session, self._unreached = session, unreached
        self._old = _Observation()
        self.names_in_use: frozenset[str] = frozenset()
        """The private names that the running module and class have, inherited ones included."""

    async def observe_original(self) -> None:
        """Raises RunError if there is nothing on which to compare."""
        session = self._session
        # The helpers of a nested function exist only inside a real call of the function around it.
        if outermost(session.target) == session.target:
            session.progress(f"Running {session.target.qualname} on generated inputs")
            self._old = await self._observe(None)
        if not session.results and not any(outcome.kind == "returned" for outcome in self._old.outcomes):
            cause = f"{self._unreached.cause} " if self._unreached else ""
            raise RunError(
                f"{cause}No generated input runs it either, so a decomposition cannot be checked.",
                self._unreached.next_step if self._unreached else "Give an example with --example.",
            )

    async def compare(self, source: SourceText) -> tuple[str, ...]:
        """What was seen to be alike. Raises Difference."""
        checks = (*await self._compare_cases(source), *await self._compare_calls(source))
        if not checks:
            raise Difference("no case or input gives the same result twice under the guard, so it cannot be checked")
        return checks

    async def _compare_cases(self, source: SourceText) -> list[str]:
        session = self._session
        if not session.results:
            return []
        batch = await session.runner.with_generated([source]).execute(Job(tuple(session.results)), session.budget)
        after = {result.case: result for result in batch.results}
        if session.results.keys() - after.keys() or str(source.path) not in batch.loaded:
            raise Difference("its cases did not all run")
        changed = [case for case, before in session.results.items() if _ending(before) != _ending(after[case])]
        if changed:
            # The guard, or chance, may be what changed them.
            again = {
                result.case: result
                for result in await session.runner.guarded().run(list(session.results), session.budget)
            }
            for case in changed:
                if case not in again or _ending(again[case]) == _ending(session.results[case]):
                    failure = after[case].failure
                    now = f"fails with {shortened(failure.message, 200)}" if failure else f"is {after[case].status}"
                    raise Difference(f"{shortened(case.id, 200)} ends differently: it now {now}")
            names = listed([case.id for case in changed])
            session.warn(f"Not compared, because they do not repeat under the guard: {names}.")
        alike = [result for result in session.results.values() if result.case not in changed]
        failing = sum(result.status == "failed" for result in alike)
        kept = f", of which {failing:,} still fail{'s' * (failing == 1)}" if failing else ""
        return [f"same outcome on {counted(len(alike), 'case')}{kept}"] if alike else []

    async def _compare_calls(self, source: SourceText) -> list[str]:
        old = self._old
        if not old.outcomes:
            self._session.warn("The function could not be called on generated inputs, so only its cases were compared.")
            return []
        new = await self._observe(source)
        runs = list(zip(old.inputs, old.outcomes, new.outcomes, strict=False))
        differing = [(given, before, after) for given, before, after in runs if _behaviour(before) != _behaviour(after)]
        if differing or len(new.outcomes) < len(old.outcomes):
            if await self._is_unsteady():
                self._session.warn("The function does not repeat its results, so only its cases were compared.")
                return []
            if not differing:
                raise Difference("it crashed, or the time ran out, on the generated inputs")
            raise Difference(min((self._described(*run) for run in differing), key=len))
        returned = sum(before.kind == "returned" for before in old.outcomes)
        return [
            f"same results, exceptions, argument changes and output on {counted(len(runs), 'input')}, "
            f"of which {returned:,} returned"
        ]

    async def _is_unsteady(self) -> bool:
        again = await self._observe(None)
        pairs = zip(self._old.outcomes, again.outcomes, strict=False)
        return any(_behaviour(first) != _behaviour(second) for first, second in pairs)

    async def _observe(self, source: SourceText | None) -> _Observation:
        """The first observation chooses the inputs, and later ones repeat them."""
        session, old = self._session, self._old
        budget = session.budget.share(0.9 if old.inputs else 0.25)
        cases = list(session.results)
        cases = cases[:: -(-len(cases) // _CASES_FOR_SEEDS) or 1]
        outcomes: list[Outcome] = []
        try:
            async with session.runner.with_generated([source] if source else []).worker(
                session.target, cases, budget
            ) as worker:
                if not old.inputs:
                    owner = session.target.qualname.split(".")[:-1]
                    self.names_in_use = await private_names(worker, owner)
                found = await seeds(worker)
                if not old.inputs:
                    old = _Observation(found, _inputs(session.target, found))
                # What the old text could not finish is left out, so the new one can be given more time.
                seconds = _RETRY_SECONDS if old.outcomes else _CALL_SECONDS
                for start in range(0, len(old.inputs), _CALLS_AT_ONCE):
                    outcomes += await call(worker, old.inputs[start : start + _CALLS_AT_ONCE], seconds=seconds)
        except WorkerLost:
            pass
        if old.outcomes:
            return replace(old, outcomes=outcomes)
        kept = [pair for pair in zip(old.inputs, outcomes, strict=False) if _finished(pair[1])]
        return _Observation(old.seeds, [given for given, _ in kept], [outcome for _, outcome in kept])

    def _described(self, given: Input, before: Outcome, after: Outcome) -> str:
        target = self._session.target
        shown = {**(self._old.seeds[given.seed].shown if given.seed is not None else {}), **given.arguments}
        text = call_text(target, given) or f"{target.name}({', '.join(f'{k}={v}' for k, v in shown.items())})"
        if _behaviour(before)[:-1] == _behaviour(after)[:-1]:
            return f"`{shortened(text, 300)}` prints something else, or leaves its arguments in another state"
        return f"`{shortened(text, 300)}` {_told(before)} before, and now {_told(after)}"


def _inputs(target: Target, found: Sequence[Seed]) -> list[Input]:
    """The real calls, then inputs like them and inputs at the edges of the types, smallest first."""
    domain = Domain(target, found)
    generated = [given for wide in (False, True) for given in domain.generate(GENERATED_INPUTS // 2, wide=wide)]
    every = [*(seed.input for seed in found), *sorted(generated, key=input_size)]
    return list({repr(given): given for given in every}.values())


def _finished(outcome: Outcome) -> bool:
    return outcome.kind in ("returned", "raised")


def _behaviour(outcome: Outcome) -> tuple[str, ...]:
    message = _steady(outcome.shown) if outcome.kind == "raised" else ""
    return outcome.kind, outcome.result_digest, message, outcome.effect_digest


def _ending(result: CaseResult) -> tuple[str, ...]:
    failure = result.failure
    if not failure:
        return (result.status,)
    # Where a limit cuts a run short depends on the machine.
    message = _steady(failure.message) if failure.kind in ("assertion", "exception") else ""
    return result.status, failure.kind, message


def _steady(message: str) -> str:
    """Without addresses, and without Python's own remarks on where it was: in which function, doing what."""
    return re.sub(r"0x[0-9a-fA-F]+|\w+(?=\.<locals>)|(?<=recursion depth exceeded).*", "", message)


def _told(outcome: Outcome) -> str:
    return f"{outcome.kind} {shortened(outcome.shown, 200)}" if _finished(outcome) else "does not finish"
