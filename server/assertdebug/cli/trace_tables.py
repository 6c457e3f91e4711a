"""Users' text and traces, fit for a terminal: never markup or control codes."""

import re

from rich.table import Table
from rich.text import Text

from assertdebug.present.story import FOLD, Story, code_lines, folding_text
from assertdebug.present.wording import shortened
from assertdebug.values.text import SourceText

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text), style)


def trace_table(story: Story, source: SourceText) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim", caption=folding_text(story), caption_justify="left")
    table.add_column("line", justify="right", style="dim", no_wrap=True)
    table.add_column("code", overflow="fold")
    table.add_column("values", overflow="fold", style="cyan")
    for told in story.told:
        if told.heading:
            table.add_row("", plain(shortened(told.heading, 80), "dim"), "")
        values = plain("\n").join([*map(plain, told.values), *(plain(f"▶ {one}", "yellow") for one in told.remarks)])
        code = plain("\n".join(code_lines(source, told.row)))
        table.add_row(f"{FOLD * bool(told.skipped)}{told.row.statement.line}", code, values)
    return table
