"""The values at the ends of lines, for the calls and the loop passes that the user picked, or that a replay is in."""

from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from assertdebug.lsp.iterations import Moment, shown_moments
from assertdebug.lsp.results import Results, View
from assertdebug.present.markdown import one_line
from assertdebug.present.wording import brief_arguments
from assertdebug.values.text import Position

_WIDTH = 120
_MOST_OF_A_KIND = 4


def inlay_hints(results: Results, path: Path, visible: types.Range) -> list[types.InlayHint]:
    # A function has room for the values of one call: one that the user is looking at, or else that of its first cause.
    shown: dict[int, tuple[View, Moment]] = {}
    for view in () if results.live_sessions else results.current(path):
        for moment in (moment for moment in shown_moments(view) if moment.path == path):
            line = view.line(path, moment.function.lineno)
            if line not in shown or moment.finding is view.result.opened or view.result.replayed:
                shown[line] = view, moment
    hints = (hint for view, moment in shown.values() for hint in _hints(view, moment))
    return [hint for hint in hints if visible.start.line <= hint.position.line <= visible.end.line]


def _hints(view: View, moment: Moment) -> Iterator[types.InlayHint]:
    source = view.documents.text(moment.path)
    for line, values in _values_by_line(moment).items():
        now = view.line(moment.path, line)
        end = types.Position(now - 1, source.utf16_column(Position(now, len(source.line(now)))))
        if values:
            yield types.InlayHint(end, "→ " + ", ".join(one_line(one, _WIDTH) for one in values), padding_left=True)


def _values_by_line(moment: Moment) -> dict[int, list[str]]:
    """What a line made comes first, since the editor cuts a long hint short."""
    lines = {moment.function.lineno: [f"{name} = {value}" for name, value in brief_arguments(moment.call).items()]}
    for row in moment.rows:
        made = [one.text for one in row.effects if one.kind in ("set", "returned", "raised")]
        tests, reads = ([one.text for one in row.effects if one.kind == kind] for kind in ("test", "read"))
        own = lines.setdefault(row.statement.line, [])
        own += (one for one in (*made, *tests[:_MOST_OF_A_KIND], *reads[:_MOST_OF_A_KIND]) if one not in own)
    return lines
