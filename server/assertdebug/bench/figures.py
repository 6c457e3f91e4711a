"""Words the figures of runs, side by side, for the terminal and the page alike."""

from collections.abc import Callable, Sequence

from assertdebug.bench.results import Run
from assertdebug.bench.summary import Group, Rate, Summary, summarise

Table = dict[str, list[str]]
"""For each figure's name, its value in each run."""

BREAKDOWNS: dict[str, Callable[[Summary], dict[str, Group]]] = {
    "By attempt": lambda summary: summary.by_attempt,
    "By kind of bug": lambda summary: summary.by_bug_kind,
    "By difficulty": lambda summary: summary.by_difficulty,
}
ANSWERS_CAVEAT = "A run with answers from the reference had help that the papers' Pass@1 does not allow."


def headline(runs: Sequence[Run]) -> Table:
    return _side_by_side([_figures(run) for run in runs])


def breakdown(runs: Sequence[Run], title: str) -> Table:
    groups = [BREAKDOWNS[title](summarise(run.results)) for run in runs]
    return _side_by_side([{name: _group(group) for name, group in each.items()} for each in groups])


def _side_by_side(columns: Sequence[dict[str, str | None]]) -> Table:
    """A figure that no run has is left out."""
    names = dict.fromkeys(name for column in columns for name in column)
    return {name: [c.get(name) or "-" for c in columns] for name in names if any(c.get(name) for c in columns)}


def _figures(run: Run) -> dict[str, str | None]:
    s, experiment = summarise(run.results), run.experiment
    scores: dict[str, str | None] = {
        "Tasks": str(s.tasks),
        "Not run": str(s.not_run) if s.not_run else None,
        "Crashed or hung": str(s.crashed) if s.crashed else None,
        "Also judged by": f"the inputs of {experiment.plus}" if experiment.plus else None,
        "Pass@1 before (95% interval)": _rate(s.before),
        "Pass@1 after": _rate(s.after),
    }
    engine = {
        "Pass@1 after, preferred fixes only": _rate(s.after_preferred),
        "Bugs detected": f"{s.detected} of {s.bugs}, and {s.warned} by a warning only",
        "First fixes": f"{s.right} right, {s.wrong} wrong",
        "Preferred fixes": f"{s.preferred}: {s.preferred_right} right, {s.preferred_wrong} wrong",
        "False alarms": f"{s.false_alarms} of {s.before.count} sound programs, and {s.sound_warned} warnings",
        "Sound programs broken": str(s.broken),
        "Runs that could not be made": str(s.engine_errors) if s.engine_errors else None,
        "Faulty line": f"first in {s.fault_ranked_first}, top three in {s.fault_in_top_three}, of {s.known_faults}"
        if s.known_faults
        else None,
        "Questions answered": str(s.questions) if experiment.questions else None,
        "Budget for a task": f"{experiment.budget:g} s",
        "Time in the engine": f"{s.seconds:,.0f} s, median {s.median_seconds or 0:.1f} s",
        "Median time to the first fix": _number(s.median_first_fix_seconds, "{:.2f} s"),
        "Median candidates a second on a core": _number(s.median_screened_per_second, "{:,.0f}"),
    }
    model = {
        "Model calls": f"{s.model_calls} in {s.model_tasks} tasks, {s.cached_calls} from the cache",
        "Tokens": f"{s.tokens:,}, or {s.tokens / max(1, s.model_tasks):,.0f} a task that called the model",
    }
    return {**scores, **(engine if experiment.engine_strategy else {}), **(model if experiment.model else {})}


def _rate(rate: Rate) -> str | None:
    return f"{rate.rate:.1%} ({rate.low:.1%} to {rate.high:.1%}), {rate.count} of {rate.total}" if rate.total else None


def _number(value: float | None, template: str) -> str | None:
    return None if value is None else template.format(value)


def _group(group: Group) -> str:
    return f"{group.before} → {group.after} of {group.tasks} pass; {group.right} right, {group.wrong} wrong"
