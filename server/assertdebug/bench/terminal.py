"""Shows a run's progress and figures on a terminal."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from assertdebug.bench.figures import ANSWERS_CAVEAT, BREAKDOWNS, breakdown, headline
from assertdebug.bench.results import Result, Run
from assertdebug.present.wording import counted

_MOST_LISTED = 40
_MOST_WARNINGS = 3
_PIPE_WIDTH = 160


@contextmanager
def progress_bar(total: int, done: int) -> Iterator[Callable[[Result], None]]:
    """On stderr: a bar on a terminal, and a line for each task in a log."""
    console = Console(stderr=True)
    columns = [progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()]
    last = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(*columns, last, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=done)

        def advance(result: Result) -> None:
            line = _printable(f"{result.task}: {result.verdict}{', preferred' if result.preferred else ''}")
            bar.update(task, advance=1, description=line)
            if not console.is_terminal:
                console.out(f"[{bar.tasks[0].completed:.0f}/{total}] {line} ({result.seconds:.1f} s)", highlight=False)

        yield advance


def print_runs(runs: Sequence[Run]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    table = Table("", box=box.SIMPLE_HEAD)
    for run in runs:
        table.add_column(Text(_printable(run.experiment.label)))
    sections = {"": headline(runs), **{title: breakdown(runs, title) for title in BREAKDOWNS}}
    for title, figures in sections.items():
        if title and figures:
            table.add_row()
            table.add_row(Text(title, style="bold"))
        for name, values in figures.items():
            table.add_row(*(Text(_printable(cell)) for cell in (name, *values)))
    console.print(table)
    if any(run.experiment.questions for run in runs):
        console.out(ANSWERS_CAVEAT)
    # A model that cannot be reached shows only as the engine's warning, and would pass for a weak one.
    warnings = Counter(warning for result in runs[0].results for warning in result.warnings)
    for warning, count in warnings.most_common(_MOST_WARNINGS):
        console.out(_printable(f"In {counted(count, 'task')}: {warning}"))
    exceptions = list(_exceptions(runs[0]))
    for line in exceptions[:_MOST_LISTED]:
        console.out(_printable(line))
    if len(exceptions) > _MOST_LISTED:
        console.out(f"... and {len(exceptions) - _MOST_LISTED} more. --output and --html list every task.")


def _exceptions(run: Run) -> Iterator[str]:
    for result in run.results:
        if run.experiment.mode == "reference" and result.failure_before:
            yield f"{result.task}: the reference fails. {result.failure_before}"
    yield from (f"{result.task}: {result.verdict}. {result.note}" for result in run.results if result.note)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
