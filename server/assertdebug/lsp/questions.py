"""What the user can ask of a recording: another call's values, an expression's, and where a value came from."""

import ast
from collections.abc import Callable
from pathlib import Path

from assertdebug.lsp.arguments import Argument, field, optional, path_in, recording_of, view_of
from assertdebug.lsp.iterations import Moment, calls_beside, pass_name, shown_moments
from assertdebug.lsp.opening import as_it_was_run, recorded
from assertdebug.lsp.results import Results, View
from assertdebug.lsp.runs import Runs
from assertdebug.present.answers import labelled
from assertdebug.present.call_trees import line_of
from assertdebug.present.markdown import one_line
from assertdebug.present.rows import Row
from assertdebug.present.wording import shortened
from assertdebug.source.statements import path_of
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.spots import Spot
from assertdebug.values.text import Location
from assertdebug.values.trace import Hop


def row_at(results: Results, place: Location) -> tuple[View, Moment, Row] | None:
    """The run of that line whose values are shown; or else its last in the call that is shown."""
    for view in reversed(results.current(place.path)):
        for moment in (one for one in shown_moments(view) if one.path == place.path):
            rows = (*moment.every_row, *moment.rows)
            here = [one for one in rows if view.covers(place, place.path, one.statement.line, one.statement.end_line)]
            if here:
                return view, moment, here[-1]
    return None


def value_at(view: View, row: Row, place: Location, utf16_column: int) -> tuple[str, bool] | None:
    """The variable under the cursor, up to the part that it is on; and whether the line sets it."""
    text = view.documents.text(place.path).line(place.line)
    column = len(text.encode("utf-16-le")[: 2 * utf16_column].decode("utf-16-le", "ignore").encode())
    nodes = (node for part in row.statement.parts for node in ast.walk(part))
    named = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and path_of(node, {})]
    here = [one for one in named if view.line(place.path, one.lineno) == place.line]
    around = [one for one in here if one.col_offset <= column <= (one.end_col_offset or 0)]
    node = min(around, key=lambda one: (one.end_col_offset or 0) - one.col_offset, default=None)
    return (ast.unparse(node), isinstance(node.ctx, ast.Store)) if node else None


class Questions:
    def __init__(self, runs: Runs) -> None:
        self._runs, self._editor, self._results = runs, runs.editor, runs.results

    async def pick_iteration(self, argument: Argument) -> None:
        view = view_of(argument, self._results)
        loops = [(moment, loop) for moment in shown_moments(view) for loop in moment.loops]
        if not loops:
            raise RunError(f"The failing run of {view.result.name} went through no loop.", "")
        above = [(moment, loop) for moment, loop in loops if _is_above(view, moment.path, loop.line, argument)]
        moment, loop = max(above, key=lambda pair: pair[1].line, default=loops[0])
        choices = [
            (pass_name(moment, loop, number), one_line(", ".join(one.text for row in rows for one in row.effects)))
            for number, rows in enumerate(loop.rows)
        ]
        chosen = await self._editor.pick("Show the values of which iteration?", choices)
        if chosen is not None:
            view.result.iterations[Location(moment.path, loop.line)], view.result.replayed = chosen, None
            self._runs.publish()

    async def pick_call(self, argument: Argument) -> None:
        view = view_of(argument, self._results)
        moments = [one for one in shown_moments(view) if calls_beside(one)]
        if not moments:
            raise RunError(f"The failing run has no call of {view.result.name} to pick.", "")
        above = [one for one in moments if _is_above(view, one.path, one.function.lineno, argument)]
        moment = max(above, key=lambda one: one.function.lineno, default=moments[0])
        calls, finding = calls_beside(moment), moment.finding
        choices = [(f"Call {(one.occurrence or 0) + 1}", one_line(line_of(one, 200))) for one in calls]
        chosen = await self._editor.pick("Show the values of which call?", choices)
        if chosen is not None and finding.calls:
            opened = await recorded(self._runs, view, finding.case, finding.calls, calls[chosen], with_callees=False)
            if opened:
                view.result.open(opened)
                self._runs.publish()

    async def evaluate_at_line(self, argument: Argument) -> None:
        view, moment, row = self._row_in(argument)
        expression = optional(argument, "expression") or await self._editor.input("Evaluate what, before this line?")
        place = Location(moment.path, row.statement.line)
        if expression and (report := await self._ask(view, "evaluate_at_line", place, expression, moment.finding.case)):
            passes = [(value, label) for label, value in labelled(report.answers)]
            await self._editor.pick(f"{expression}, each time at line {view.line(place.path, place.line)}", passes)

    async def show_origin(self, argument: Argument) -> None:
        view, case, spot, expression = (
            self._of_a_step(argument) if "recording" in argument else self._at_cursor(argument)
        )
        report = await self._ask(view, "find_origin", spot, expression, case)
        if report is None:
            return
        if not report.origin:
            raise RunError(f"Where {expression} came from was not recorded.", "Pick a value that holds it.")
        last = report.origin[-1]
        await self._show(view, last)
        message = (
            f"{expression} comes from {view.spelt(last.place.path, last.place.line)}, in {last.function}: {last.text}"
        )
        self._editor.later(self._offer_the_way(view, shortened(message, 300), report.origin))

    def _of_a_step(self, argument: Argument) -> tuple[View, Case, Spot, str]:
        """`offset` counts lines from the step's first."""
        view, finding, position = recording_of(argument, self._results)
        assert finding.trace
        step, is_after = finding.trace.steps[position], bool(argument.get("isAfter"))
        line = step.line + argument["offset"] if "offset" in argument else step.end_line if is_after else step.line
        return view, finding.case, Spot.at(finding.trace, position, line, is_after), field(argument, "expression", str)

    def _at_cursor(self, argument: Argument) -> tuple[View, Case, Spot, str]:
        view, moment, row = self._row_in(argument)
        value = value_at(view, row, _place_in(argument), field(argument, "character", int))
        if value is None or moment.finding.trace is None:
            raise RunError("The cursor is on no variable.", "Put it on a variable, an attribute or an item.")
        spot = Spot.at(moment.finding.trace, row.position, row.statement.line, is_after=value[1])
        return view, moment.finding.case, spot, value[0]

    def _row_in(self, argument: Argument) -> tuple[View, Moment, Row]:
        if found := row_at(self._results, _place_in(argument)):
            return found
        raise RunError("No run of this line is shown.", "Run Assert & Debug, or open this function's call in Trace.")

    async def _ask(self, view: View, service: str, *arguments: object) -> Report | None:
        """None if the user cancels."""
        request = as_it_was_run(view)

        async def work(progress: Callable[[str], None]) -> Report:
            async with self._runs.engine(progress=progress, report=lambda _: None) as engine:
                report: Report = await engine.ask(service, request, *arguments)
                return report

        report = await self._runs.cancellable(view.launch.start, service, work)
        if report and report.error:
            raise RunError(report.error, "")
        return report

    async def _show(self, view: View, hop: Hop) -> None:
        await self._editor.show(hop.place.path, view.line(hop.place.path, hop.place.line), takes_focus=True)

    async def _offer_the_way(self, view: View, message: str, hops: tuple[Hop, ...]) -> None:
        if len(hops) == 1:
            self._editor.tell(message)
        elif await self._editor.ask(message, ["Show the way"]) is not None:
            choices = [(f"{view.spelt(one.place.path, one.place.line)}  {one.text}", one.code) for one in hops]
            if (chosen := await self._editor.pick("From the value back to where it was made", choices)) is not None:
                await self._show(view, hops[chosen])


def _place_in(argument: Argument) -> Location:
    return Location(path_in(argument), field(argument, "line", int) + 1)


def _is_above(view: View, path: Path, line: int, argument: Argument) -> bool:
    here = path_in(argument) if "uri" in argument else view.target.path
    return path == here and bool(view.line(path, line) <= argument.get("line", 0) + 1)
