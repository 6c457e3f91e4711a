"""The one door for the front ends. Findings and fixes reach the listener as they come.

A command's trouble comes back in its report. Cancelling one ends every child process.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from assertdebug.concurrency import meanwhile
from assertdebug.debug.first_run import first_run
from assertdebug.reporting import Reporter, perform, perform_anywhere
from assertdebug.request import Listener, Request, StartAtChanges, StartAtFunction, StartAtTest
from assertdebug.run import Run
from assertdebug.source.project import locate_project
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion, Helper, Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.spots import CallChoice, Spot, Stops
from assertdebug.values.text import FileChange, Location
from assertdebug.values.trace import Trace
from assertdebug.workspace.dap import DapError as DapError
from assertdebug.workspace.debugger import Held as Held
from assertdebug.workspace.debugger import NotHeld

# Importing the stages takes as long as a test does, so each is imported when it is wanted.
if TYPE_CHECKING:
    from assertdebug.baseline.survey import Leads
    from assertdebug.checkup import Check
    from assertdebug.debug.stages import Stages
    from assertdebug.implement.implementing import Agents

LONGEST_HOLD = 8 * 3600.0
LONGEST_FINISH = 3600.0
_SECONDS_TO_START_A_PROCESS = 0.02


def import_ahead() -> None:
    """For a front end that has time before its first run."""
    from assertdebug.debug import debugging, starting  # noqa: F401


async def debug(request: Request, listener: Listener | None = None, stages: "Stages | None" = None) -> Report:
    async def chosen_stages() -> "Stages":
        """They load while the first process runs."""
        await asyncio.sleep(_SECONDS_TO_START_A_PROCESS)
        await asyncio.to_thread(import_ahead)
        from assertdebug.debug.stages import Stages

        return stages or Stages()

    async def from_failures(run: Run, reporter: Reporter) -> None:
        if isinstance(request.start, StartAtTest):
            reporter.record(target=request.function)
        async with meanwhile(chosen_stages()) as choosing:
            selection, files = await first_run(request, run)
            chosen = await choosing
        from assertdebug.debug.starting import go_on_from

        await go_on_from(selection, files, chosen, run, reporter)

    async def from_the_function(run: Run, function: Target, reporter: Reporter) -> None:
        from assertdebug.baseline.survey import find_tests
        from assertdebug.debug.first_survey import first_survey

        leads, finder = _leads(request), stages.find_tests if stages else find_tests
        async with meanwhile(first_survey(run, function, finder, leads, reporter)) as surveying:
            chosen = await chosen_stages()
            from assertdebug.debug.debugging import debug_function

            await debug_function(chosen, leads, surveying, run, function, reporter)

    if type(request.start) is StartAtFunction:
        return await perform(request, listener, from_the_function)
    return await perform_anywhere(request, listener, from_failures)


async def explain(request: Request, listener: Listener | None = None) -> Report:
    """The failure with its suspects and its trace. No fix is sought, and no model is asked."""
    from assertdebug.debug.stages import EXPLAINING

    return await debug(replace(request, model=None), listener, EXPLAINING)


async def verify(request: Request, listener: Listener | None = None) -> Report:
    """For a start at changes. The report has a `review`, unless they could not be read."""
    from assertdebug.review.reviewing import review

    async def command(run: Run, reporter: Reporter) -> None:
        assert isinstance(request.start, StartAtChanges)
        await review(run, request.start, reporter)

    return await perform_anywhere(request, listener, command)


async def open_call(
    request: Request,
    listener: Listener | None,
    choice: CallChoice,
    case: Case | None = None,
    with_callees: bool = False,
) -> Report:
    """Its one finding has the blocks of that call. With no case, it is the start's own, or the first that fails."""
    from assertdebug.debug.starting import first_case
    from assertdebug.trace import opening

    async def command(run: Run, reporter: Reporter) -> None:
        function, finding = await opening.open_call(run, case or await first_case(request, run), choice, with_callees)
        reporter.show(target=function, findings=(finding,))

    return await perform_anywhere(request, listener, command)


async def evaluate_at_step(
    request: Request, case: Case, trace: Trace, position: int, is_at_the_end: bool, expression: str
) -> Report:
    """Its one answer is for the moment before that step of a recorded run, or as the step's call ends."""
    from assertdebug.trace import asking

    async def command(run: Run, reporter: Reporter) -> None:
        reporter.record(answers=(await asking.evaluate_at_step(run, case, trace, position, is_at_the_end, expression),))

    return await perform_anywhere(request, None, command)


async def evaluate_at_line(
    request: Request,
    listener: Listener | None,
    place: Location,
    expression: str,
    choice: CallChoice | None = None,
    case: Case | None = None,
) -> Report:
    """It has an answer for each time that the line runs. The case is as for `open_call`."""
    from assertdebug.debug.starting import first_case
    from assertdebug.trace import asking

    async def command(run: Run, reporter: Reporter) -> None:
        chosen = case or await first_case(request, run)
        reporter.record(answers=tuple(await asking.evaluate_at_line(run, chosen, place, choice, expression)))

    return await perform_anywhere(request, listener, command)


async def find_origin(
    request: Request,
    listener: Listener | None,
    where: Spot | Location,
    expression: str,
    choice: CallChoice | None = None,
    case: Case | None = None,
) -> Report:
    """Its `origin` leads from a variable or a part of one, as it was there, back to the line that made the value."""
    from assertdebug.debug.starting import first_case
    from assertdebug.trace import asking

    async def command(run: Run, reporter: Reporter) -> None:
        spot = where if isinstance(where, Spot) else asking.last_time_at(run, where, choice)
        hops = await asking.origin_of(run, case or await first_case(request, run), spot, expression)
        reporter.record(origin=tuple(hops))

    return await perform_anywhere(request, listener, command)


async def finish_checking(request: Request, report: Report, listener: Listener | None = None) -> Report:
    """Goes on from a report of `debug` that is `unfinished`. The new one has the fixes that stand, and its warnings."""
    from assertdebug.verify.finishing import finish_testing
    from assertdebug.verify.gate import Gate

    async def command(run: Run, reporter: Reporter) -> None:
        assert report.unfinished and report.target
        run = replace(run, workspace=run.workspace.at_home_in(report.target.path))
        reporter.record(fixes=report.fixes)
        gate = Gate(run, report.target, report.unfinished, lambda *_: None)
        await finish_testing(gate, report.fixes, lambda fixes: reporter.show(fixes=fixes))

    return await perform_anywhere(_unhurried(request, LONGEST_FINISH), listener, command)


async def add_assertions(request: Request, listener: Listener | None = None) -> Report:
    from assertdebug.assertions import adding

    async def command(run: Run, function: Target, reporter: Reporter) -> None:
        added = await adding.add(
            run, function, _leads(request), [one for one in request.parts if isinstance(one, Assertion)]
        )
        reporter.show(assertions=added.assertions, fixes=added.fixes)

    return await perform(request, listener, command)


async def remove_assertions(request: Request, listener: Listener | None = None) -> Report:
    """Runs nothing."""
    from assertdebug.assertions import adding

    async def command(run: Run, function: Target, reporter: Reporter) -> None:
        reporter.show(fixes=adding.remove(run, function))

    return await perform(request, listener, command)


async def decompose(request: Request, listener: Listener | None = None) -> Report:
    from assertdebug.decompose.decomposing import decompositions

    async def command(run: Run, function: Target, reporter: Reporter) -> None:
        chosen = [one for one in request.parts if isinstance(one, Helper)]
        reporter.show(fixes=await decompositions(run, function, _leads(request), chosen))

    return await perform(request, listener, command)


async def implement(request: Request, listener: Listener | None = None, agents: "Agents | None" = None) -> Report:
    from assertdebug.implement.implementing import Agents, implementation

    async def command(run: Run, stub: Target, reporter: Reporter) -> None:
        implemented = await implementation(run, stub, _leads(request), agents or Agents())
        reporter.show(fixes=implemented.fixes, findings=implemented.findings)

    return await perform(request, listener, command)


async def hold_live(
    request: Request,
    listener: Listener,
    case: Case,
    place: Location,
    stops: Stops,
    look: Callable[[Held], Awaitable[None]],
) -> Report:
    """debugpy holds the case, at its failure or before, while `look` runs. `place` is in the function to see."""

    async def command(run: Run, _: Reporter) -> None:
        run.remarks.progress("Running to the step" if stops.first else "Running to the failure")
        function = find_target(run.workspace.source_of(place.path), place.line)
        try:
            async with run.workspace.hold(function, [case], run.budget, stops) as held:
                await look(held)
        except NotHeld as reason:
            raise RunError(f"debugpy could not hold the failure: {reason}.", "Use Replay instead.") from None

    return await perform_anywhere(_unhurried(request, LONGEST_HOLD), listener, command)


def saved_as_test(request: Request, case: Case) -> tuple[FileChange, ...]:
    """The test's own file comes first."""
    from assertdebug.saved_tests.writing import regression_test

    project = locate_project(request.start.source, request.folder)
    return regression_test(request.function, project, case, buffers=request.buffers)


def with_precondition(request: Request, expression: str) -> tuple[FileChange, ...]:
    from assertdebug.assertions import writing

    return (writing.state_precondition(request.function, expression),)


async def check_up(path: Path, python: str | None) -> list["Check"]:
    from assertdebug import checkup

    return await checkup.check_up(path, python)


def _leads(request: Request) -> "Leads":
    from assertdebug.baseline.survey import Leads

    return Leads(request.examples, request.known_cases)


def _unhurried(request: Request, seconds: float) -> Request:
    return replace(request, settings=replace(request.settings, budget=seconds))
