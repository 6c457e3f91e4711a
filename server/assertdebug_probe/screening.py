"""Tries many versions of a function in one warm process. Passing here is a hint; only a fresh process verifies."""

import contextlib
from collections.abc import Iterator
from functools import lru_cache
from time import process_time

from assertdebug_probe.clocks import monotonic
from assertdebug_probe.context import Context
from assertdebug_probe.live_code import CannotSwap, Transform, live_functions, no_collections
from assertdebug_probe.scoring import CASE_SHIFT, scorer_of
from assertdebug_probe.wire import Json

_BATCH_SECONDS = 0.3


class Screen:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.crashes: set[int] = set()
        """The checks that the unchanged code fails with an exception or a timeout."""
        self._order = list(range(len(context.cases)))
        self._usual_refusals: set[tuple[str, str]] = set()
        self._unsteady_settings: set[str] = set()

    @contextlib.contextmanager
    def running(self, function: Json, text: str, transform: Transform | None = None) -> Iterator[None]:
        functions = live_functions(self._context)
        live = functions.find(function)
        variant = live.compile(text, transform)
        for state in functions.module_states:
            state.restore_plain_data()
        with no_collections(), live.swapped(variant):
            yield

    def learn_refusals(self, function: Json, text: str, number: int) -> None:
        """Those of the case that has just run. A second run shows whether they name something new each time."""
        if first := set(self._context.guard.refusals):
            with self.running(function, text):
                scorer_of(self._context).run([number], patience=20)
            self._usual_refusals |= first
            self._unsteady_settings.update(setting for _, setting in self._context.guard.refusals.keys() - first)

    def has_new_refusal(self) -> bool:
        new = self._context.guard.refusals.keys() - self._usual_refusals
        return any(setting not in self._unsteady_settings for _, setting in new)

    def order(self, failing: list[int]) -> list[int]:
        """The failing cases, the quickest first; then those that last rejected a candidate."""
        limits = scorer_of(self._context).limits
        first = sorted({key >> CASE_SHIFT for key in failing}, key=lambda number: (round(limits[number], 2), number))
        return first + [number for number in self._order if number not in first]

    def leave_out(self, number: int) -> None:
        self._order.remove(number)

    def promote(self, number: int) -> None:
        self.leave_out(number)
        self._order.insert(0, number)


@lru_cache(maxsize=1)
def screen_of(context: Context) -> Screen:
    return Screen(context)


def calibrate(
    context: Context, function: Json, text: str, limits: list[float], failed: list[int], wrong_answers: list[int]
) -> Json:
    """Runs the unchanged function. `limits` bounds each case's checks.

    `failed` numbers the cases that failed in a fresh process, and `wrong_answers` those that did so by an assertion.
    """
    bench, scorer = screen_of(context), scorer_of(context)
    scorer.limits = limits
    with bench.running(function, text):
        scorer.soften(failed)
    failing: list[int] = []
    checks = 0
    for number in range(len(limits)):
        limit = limits[number]
        with bench.running(function, text):
            scorer.calibrate(number)
        is_wrong_answer = bool(scorer.failed) and not scorer.is_crash[scorer.failed[0]]
        if (bool(scorer.failed), is_wrong_answer) != (number in failed, number in wrong_answers):
            scorer.use_runner(number)
            scorer.limits[number] = limit
            with bench.running(function, text):
                scorer.soften([number] if number in failed else [])
            with bench.running(function, text):
                scorer.calibrate(number)
        failing += scorer.failed
        bench.crashes.update(key for key in scorer.failed if scorer.is_crash[key])
        checks += scorer.checks - (scorer.checks > 1 and scorer.failed[-1:] != [number << CASE_SHIFT])
        bench.learn_refusals(function, text, number)
    # A case that passed in a fresh process and fails here cannot be run twice: only the gate can judge by it.
    unfit = {key >> CASE_SHIFT for key in failing} - set(failed)
    for number in unfit:
        bench.leave_out(number)
    return {"failing": [key for key in failing if key >> CASE_SHIFT not in unfit], "checks": checks}


def screen(context: Context, function: Json, texts: list[str], failing: list[int], leeway: float) -> Json:
    """Screens as many texts as fit in a moment. `notable` has, by position, those that were not plainly rejected.

    Each has the checks that still fail, or is "invalid", "slow", "promising" (slow, after it mended a check)
    or "nearer" (a wrong answer where there was a crash).
    """
    bench, scorer = screen_of(context), scorer_of(context)
    known, order = frozenset(failing), bench.order(failing)
    notable: dict[int, list[int] | str] = {}
    started, deadline, done = process_time(), monotonic() + _BATCH_SECONDS, 0
    for text in texts:
        context.marks.progress(done)
        try:
            with bench.running(function, text):
                rejecter = scorer.run(order, leeway, known)
        except (SyntaxError, ValueError, CannotSwap):
            notable[done] = "invalid"
        else:
            if scorer.timeouts == len(scorer.failed) > 0 and leeway == 1:
                notable[done] = "promising" if scorer.mended else "slow"
            elif rejecter is None and not bench.has_new_refusal():
                notable[done] = scorer.failed
            elif scorer.failed and scorer.failed[0] in bench.crashes and not scorer.is_crash[scorer.failed[0]]:
                notable[done] = "nearer"
            elif rejecter is not None and order.index(rejecter) > len(known):
                bench.promote(rejecter)
                order = bench.order(failing)
        done += 1
        if monotonic() > deadline:
            break
    return {"done": done, "notable": notable, "seconds": process_time() - started}


def is_unspoilt(context: Context, function: Json, text: str, failing: list[int]) -> bool:
    """Whether a known version still fails just the checks that it did, in the cases that are run most."""
    bench, scorer = screen_of(context), scorer_of(context)
    numbers = bench.order(failing)[:1] + bench.order(failing)[len({key >> CASE_SHIFT for key in failing}) :][:2]
    with bench.running(function, text):
        scorer.run(numbers, patience=20)
    return scorer.timeouts > 0 or set(scorer.failed) == {key for key in failing if key >> CASE_SHIFT in numbers}
