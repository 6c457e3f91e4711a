"""Runs one command on a function, applies its edit if asked, and prints the report."""

import argparse
import asyncio
import json
import sys
import traceback
from collections.abc import Callable, Coroutine
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from assertdebug.cli.model_options import model_from
from assertdebug.cli.paths import from_here, parse_function, with_familiar_root
from assertdebug.cli.questions import ask, can_ask
from assertdebug.engine.debug import debug
from assertdebug.engine.request import Listener, Request
from assertdebug.engine.trust.ranking import MAX_QUESTIONS
from assertdebug.present.json_report import report_json
from assertdebug.source.config import load_settings
from assertdebug.source.files import read_source, write_changes
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report

if TYPE_CHECKING:
    from assertdebug.cli.terminal import Terminal

Entry = Callable[[Request, Listener], Coroutine[None, None, Report]]

_EXIT_STATUS = {"no_failure": 0, "failure": 1, "error": 2}


def run_command(arguments: argparse.Namespace) -> int:
    terminal = None
    if not arguments.json:
        from assertdebug.cli.terminal import Terminal

        terminal = Terminal()
    report, applied = Report("error"), False
    try:
        report = with_familiar_root(_converse(_entry(arguments), _request(arguments), terminal))
        chosen = next((fix for fix in report.fixes if fix.preferred), None)
        if arguments.apply and chosen:
            write_changes(chosen.candidate.changes)
            applied = True
    except RunError as error:
        report = replace(report, outcome="error", error=str(error))
    except Exception as error:  # Exit status 1 would say that the user's function fails.
        traceback.print_exc()
        problem = f"Assert & Debug itself failed with {error!r}. Please report it, with the traceback on stderr."
        report = replace(report, outcome="error", error=problem)
    if applied and arguments.command == "debug":
        report = replace(report, outcome="no_failure")
    if terminal:
        terminal.finish(report, applied, arguments)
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
        case = report.question and asked < MAX_QUESTIONS and can_ask() and ask(report.question, request)
        if not case:
            break
        request = replace(request, examples=(*request.examples, case), known_cases=report.cases)
    return report


def _entry(arguments: argparse.Namespace) -> Entry:
    # Each is imported only when it is wanted, to keep the start quick.
    match arguments.command:
        case "assert":
            from assertdebug.engine.assertions.commands import add_assertions, remove_assertions

            return remove_assertions if arguments.remove else add_assertions
        case "implement":
            from assertdebug.engine.implement.command import implement

            return implement
        case "decompose":
            from assertdebug.engine.decompose.command import decompose

            return decompose
    if arguments.from_test:
        from assertdebug.engine.blame import debug_from_test

        return debug_from_test
    return debug


def _request(arguments: argparse.Namespace) -> Request:
    path, where = parse_function(arguments.function)
    source = read_source(path)
    return Request(
        source,
        where,
        load_settings(
            source.path, python=arguments.python, budget=arguments.budget, assertion_density=arguments.density
        ),
        model=model_from(arguments),
        tests=tuple(map(from_here, arguments.test)),
        examples=tuple(map(Case.example, arguments.example)),
        expect=arguments.expect,
    )
