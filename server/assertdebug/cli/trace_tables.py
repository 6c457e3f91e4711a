"""Users' text and traces, fit for a terminal: never markup or control codes."""

import re
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from assertdebug.present.wording import call_text, counted, ends_of, shortened, step_effects
from assertdebug.values.text import SourceText
from assertdebug.values.trace import Step, Trace

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SHOWN_LINES = 4


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text), style)


def trace_table(trace: Trace, source: SourceText) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column("line", justify="right", style="dim")
    table.add_column("block", overflow="fold")
    table.add_column("what changed", overflow="fold", style="cyan")
    first, skipped, last = ends_of(trace)
    _add_steps(table, first, trace, source)
    if skipped:
        table.add_row("", plain(f"… {counted(skipped, 'block')} …", "dim"), "")
    _add_steps(table, last, trace, source)
    return table


def _add_steps(table: Table, steps: Sequence[Step], trace: Trace, source: SourceText) -> None:
    call = None
    for step in steps:
        if step.call != call and len(trace.calls) > 1:
            table.add_row("", plain(f"in {shortened(call_text(trace.calls[step.call]), 80)}", "dim"), "")
        call = step.call
        numbers = [line for line in range(step.line, step.end_line + 1) if source.line(line).strip()]
        shown = numbers if len(numbers) <= _SHOWN_LINES else [*numbers[: _SHOWN_LINES - 2], 0, numbers[-1]]
        code = "\n".join(source.line(line).strip() if line else "…" for line in shown)
        table.add_row("\n".join(str(line or "") for line in shown), plain(code), plain("\n".join(step_effects(step))))
