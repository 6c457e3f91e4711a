"""Runs one command, applies its edit if asked, and prints the report."""

import argparse
import asyncio
import json
import sys
import traceback
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from assertdebug import api
from assertdebug.cli.asking import MAX_QUESTIONS, ask, ask_for_an_answer, can_ask
from assertdebug.cli.model_choice import model_from
from assertdebug.cli.paths import from_here, with_familiar_root
from assertdebug.cli.revising import decompose_revised
from assertdebug.cli.starts import choice_of, place_of, start_of
from assertdebug.present.json_report import report_json
from assertdebug.request import Listener, Request, StartAtFunction
from assertdebug.source.config import load_settings
from assertdebug.source.files import write_changes
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.text import Location
from assertdebug.values.warmth import Warmth

if TYPE_CHECKING:
    from assertdebug.cli.terminal import Terminal

Entry = Callable[[Request, Listener], Coroutine[None, None, Report]]

_EXIT_STATUS = {"no_failure": 0, "failure": 1, "error": 2}


def run_command(arguments: argparse.Namespace, warmth: Warmth | None) -> int:
    terminal = None
    if not arguments.json:
        from assertdebug.cli.terminal import Terminal

        terminal = Terminal(arguments)
    report, applied = Report("error"), False
    try:
        report = with_familiar_root(_converse(_entry(arguments), _request(arguments, warmth), terminal))
        chosen = next((fix for fix in report.fixes if fix.preferred), None)
        if arguments.apply and report.review and report.outcome == "no_failure":
            if not report.review.applicable:
                raise RunError("--apply writes only a patch that edits or adds Python files.", "Use `git apply`.")
            write_changes(report.review.applicable)
            applied = True
        elif arguments.apply and chosen:
            write_changes(chosen.candidate.changes)
            applied = True
            if arguments.command in ("debug", "run") and chosen.tested.mended.issuperset(report.failing):
                report = replace(report, outcome="no_failure")
    except RunError as error:
        report = replace(report, outcome="error", error=str(error))
    except Exception as error:  # Exit status 1 would say that the user's function fails.
        traceback.print_exc()
        problem = f"Assert & Debug itself failed with {error!r}. Please report it, with the traceback on stderr."
        report = replace(report, outcome="error", error=problem)
    if terminal:
        terminal.finish(report, applied)
    else:
        print(json.dumps(report_json(report, applied), indent=2 if sys.stdout.isatty() else None))
    return _EXIT_STATUS[report.outcome]


def _converse(entry: Entry, request: Request, terminal: "Terminal | None") -> Report:
    """Each answer starts a new run, so the time that a person takes to think costs no budget."""
    if terminal is None:
        return asyncio.run(entry(request, Listener()))
    for asked in count():
        with terminal:
            report = asyncio.run(entry(request, terminal))
        further = _answered(report, request) if asked < MAX_QUESTIONS and can_ask() else None
        if further is None:
            break
        request = replace(further, known_cases=report.cases)
    return report


def _answered(report: Report, request: Request) -> Request | None:
    """The next run's, if the user has something to say."""
    about = _about(report, request)
    if case := report.question and ask(report.question, about):
        case = replace(case, location=Location(about.start.source.path, 1))
        return replace(request, examples=(*request.examples, case), follow_up=None)
    is_open = report.diagnoses and not any(fix.preferred for fix in report.fixes)
    follow_up = ask_for_an_answer(report.diagnoses[0]) if is_open else None
    return request.following(follow_up) if follow_up else None


def _about(report: Report, request: Request) -> Request:
    """A run that starts elsewhere asks about the function that it blames."""
    target = report.question.function if report.question else None
    return replace(request, start=StartAtFunction(target.source, target.line)) if target else request


def _entry(arguments: argparse.Namespace) -> Entry:
    if arguments.command == "assert":
        return api.remove_assertions if arguments.remove else api.add_assertions
    if arguments.command == "decompose" and (arguments.rename or arguments.drop):
        return partial(decompose_revised, arguments.rename or (), arguments.drop or ())
    if arguments.at or arguments.eval or arguments.origin:
        place, choice = place_of(arguments), choice_of(arguments.call) if arguments.call else None
        if arguments.eval:
            return lambda request, listener: api.evaluate_at_line(request, listener, place, arguments.eval, choice)
        return lambda request, listener: api.find_origin(request, listener, place, arguments.origin, choice)
    if arguments.call and arguments.should_return is None:
        return lambda request, listener: api.open_call(request, listener, choice_of(arguments.call))
    entries: dict[str, Entry] = {"decompose": api.decompose, "implement": api.implement, "verify": api.verify}
    return entries.get(arguments.command, api.debug)


def _request(arguments: argparse.Namespace, warmth: Warmth | None) -> Request:
    start = start_of(arguments)
    return Request(
        start,
        load_settings(
            start.source.path, python=arguments.python, budget=arguments.budget, assertion_density=arguments.density
        ),
        model=model_from(arguments),
        tests=tuple(map(from_here, arguments.test)),
        examples=tuple(map(Case.example, arguments.example)),
        expect=arguments.expect,
        warmth=warmth,
    )
