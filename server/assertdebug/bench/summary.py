"""The figures of a run. They come from its results alone."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from assertdebug.bench.programs import DIFFICULTIES
from assertdebug.bench.results import Result

_Z = statistics.NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Rate:
    """A share, with its 95% Wilson interval."""

    count: int
    total: int
    rate: float
    low: float
    high: float

    @staticmethod
    def of(count: int, total: int) -> "Rate":
        if not total:
            return Rate(0, 0, 0.0, 0.0, 1.0)
        centre = (count + _Z**2 / 2) / (total + _Z**2)
        margin = _Z / (total + _Z**2) * math.sqrt(count * (total - count) / total + _Z**2 / 4)
        low, high = max(0.0, centre - margin), min(1.0, centre + margin)
        return Rate(count, total, round(count / total, 4), round(low, 4), round(high, 4))


@dataclass(frozen=True)
class Group:
    tasks: int
    before: int
    after: int
    right: int
    wrong: int


@dataclass(frozen=True)
class Summary:
    """`tasks` includes those that were not run; no other figure does.

    - before, after, after_preferred: Pass@1, with a 95% Wilson interval. The last applies only preferred fixes.
    - detected, warned: failing programs with a fix or an error; with only a warning.
    - right, wrong: programs that failed before and pass after; first fixes that fail the hidden tests.
    - false_alarms, sound_warned, broken: passing programs with a fix or an error; a warning; a first fix that fails.
    - A fault's rank is that of the first suspect that covers a line which the reference changes. HumanEvalFix only.
    - Times are in the engine, with one search worker. Screening counts that worker's processor time.
    - A cached reply counts its tokens again. A task that crashed, or an engine's error, keeps its untouched score.
    - A reference of up to 3 statements is easy, and of up to 8 medium.
    """

    tasks: int
    not_run: int
    crashed: int
    engine_errors: int
    before: Rate
    after: Rate
    after_preferred: Rate
    bugs: int
    detected: int
    warned: int
    right: int
    wrong: int
    preferred: int
    preferred_right: int
    preferred_wrong: int
    broken: int
    false_alarms: int
    sound_warned: int
    known_faults: int
    fault_ranked_first: int
    fault_in_top_three: int
    median_fault_rank: float | None
    questions: int
    seconds: float
    median_seconds: float | None
    median_first_fix_seconds: float | None
    median_screened_per_second: float | None
    model_tasks: int
    model_calls: int
    cached_calls: int
    tokens: int
    by_attempt: dict[str, Group]
    by_bug_kind: dict[str, Group]
    by_difficulty: dict[str, Group]


def summarise(results: Sequence[Result]) -> Summary:
    ran = [result for result in results if result.status != "not_run"]
    buggy, sound = [result for result in ran if not result.before], [result for result in ran if result.before]
    preferred = [result for result in ran if result.preferred]
    ranks = [result.fault_rank for result in buggy if result.fault_rank]
    offered = sorted((result for result in ran if result.fixes), key=lambda result: (result.attempt, result.origin))
    return Summary(
        tasks=len(results),
        not_run=len(results) - len(ran),
        crashed=sum(result.status == "crashed" for result in ran),
        engine_errors=sum(result.outcome == "error" for result in ran),
        before=Rate.of(len(sound), len(ran)),
        after=Rate.of(sum(result.after for result in ran), len(ran)),
        after_preferred=Rate.of(sum(result.after if result.preferred else result.before for result in ran), len(ran)),
        bugs=len(buggy),
        detected=sum(result.alarmed for result in buggy),
        warned=sum(result.warning_findings > 0 and not result.alarmed for result in buggy),
        right=sum(result.right for result in ran),
        wrong=sum(result.wrong for result in ran),
        preferred=len(preferred),
        preferred_right=sum(result.right for result in preferred),
        preferred_wrong=sum(result.wrong for result in preferred),
        broken=sum(not result.after for result in sound),
        false_alarms=sum(result.alarmed for result in sound),
        sound_warned=sum(result.warning_findings > 0 and not result.alarmed for result in sound),
        known_faults=sum(bool(result.faulty_lines and result.outcome) for result in buggy),
        fault_ranked_first=ranks.count(1),
        fault_in_top_three=sum(rank <= 3 for rank in ranks),
        median_fault_rank=_median(ranks),
        questions=sum(result.questions for result in ran),
        seconds=round(sum(result.seconds for result in ran), 2),
        median_seconds=_median(result.seconds for result in ran if result.outcome),
        median_first_fix_seconds=_median(result.first_fix_seconds for result in ran),
        median_screened_per_second=_median(r.screened / r.screening_seconds for r in ran if r.screening_seconds),
        model_tasks=sum(result.model_calls > 0 for result in ran),
        model_calls=sum(result.model_calls for result in ran),
        cached_calls=sum(result.cached_calls for result in ran),
        tokens=sum(result.prompt_tokens + result.completion_tokens for result in ran),
        by_attempt=_groups(offered, _attempt),
        by_bug_kind=_groups(sorted(buggy, key=lambda result: result.bug_kind), lambda r: r.bug_kind or "unknown"),
        by_difficulty=_groups(
            [r for name in DIFFICULTIES for r in ran if r.difficulty == name], lambda r: r.difficulty
        ),
    )


def _attempt(result: Result) -> str:
    return f"{result.origin}, round {result.attempt}" if result.attempt else result.origin


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(statistics.median(known), 2) if known else None


def _groups(results: Sequence[Result], name_of: Callable[[Result], str]) -> dict[str, Group]:
    members: dict[str, list[Result]] = {}
    for result in results:
        members.setdefault(name_of(result), []).append(result)
    return {
        name: Group(
            len(group),
            sum(result.before for result in group),
            sum(result.after for result in group),
            sum(result.right for result in group),
            sum(result.wrong for result in group),
        )
        for name, group in members.items()
    }
