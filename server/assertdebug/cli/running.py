"""Runs one command on a function, applies its edit if asked, and prints the report."""

import argparse
import asyncio
import json
import sys
from collections.abc import Callable, Coroutine
from dataclasses import replace

from assertdebug.cli.model_options import model_from
from assertdebug.cli.paths import from_here, parse_function, with_familiar_root
from assertdebug.engine.debug import debug
from assertdebug.engine.request import Listener, Request
from assertdebug.present.json_report import report_json
from assertdebug.source.config import load_settings
from assertdebug.source.files import read_source, write_changes
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report

Entry = Callable[[Request, Listener], Coroutine[None, None, Report]]

_EXIT_STATUS = {"no_failure": 0, "failure": 1, "error": 2}


def run_command(arguments: argparse.Namespace) -> int:
    if arguments.json:
        report, applied = _outcome(arguments, Listener())
        print(json.dumps(report_json(report, applied), indent=2 if sys.stdout.isatty() else None))
    else:
        from assertdebug.cli.terminal import Terminal

        with Terminal() as terminal:
            report, applied = _outcome(arguments, terminal)
        terminal.finish(report, applied, arguments.apply)
    return _EXIT_STATUS[report.outcome]


def _outcome(arguments: argparse.Namespace, listener: Listener) -> tuple[Report, bool]:
    report = Report("error")
    try:
        report = asyncio.run(_entry(arguments)(_request(arguments), listener))
        report = with_familiar_root(report)
        chosen = next((fix for fix in report.fixes if fix.preferred), None)
        if not (arguments.apply and chosen):
            return report, False
        write_changes(chosen.candidate.changes)
    except RunError as error:
        return replace(report, outcome="error", error=str(error)), False
    return (replace(report, outcome="no_failure") if arguments.command == "debug" else report), True


def _entry(arguments: argparse.Namespace) -> Entry:
    return debug


def _request(arguments: argparse.Namespace) -> Request:
    path, where = parse_function(arguments.function)
    source = read_source(path)
    return Request(
        source,
        where,
        load_settings(source.path, python=arguments.python, budget=arguments.budget),
        model=model_from(arguments),
        tests=tuple(map(from_here, arguments.test)),
        examples=tuple(map(Case.example, arguments.example)),
        expect=arguments.expect,
    )
