"""The commands that run the engine: debug, run, verify, assert, decompose and implement."""

import argparse
from pathlib import Path
from typing import Any, get_args

from assertdebug.cli.model_options import add_model_options
from assertdebug.cli.option_types import seconds
from assertdebug.head_start import keeping_warm, warm_up_for_tests
from assertdebug.values.settings import Density


def add_parsers(commands: Any) -> None:
    debug = _add(commands, "debug", "find the function behind failing tests, trace it, and find fixes that pass")
    debug.add_argument("--from-test", action="store_true", help="FILE::QUALNAME is a test, as pytest prints it")
    running = _add(commands, "run", "run a script or a module, and debug its crash or list its calls")
    running.add_argument("words", nargs=argparse.REMAINDER, metavar="-- SCRIPT [ARG]... | -- -m MODULE [ARG]...")
    running.add_argument("--should-return", metavar="EXPR", help="debug it as failing unless --call returns this")
    for parser in (debug, running):
        parser.add_argument("--call", metavar="NAME#N", help="only show the blocks of this call, such as Cart.total#2")
        parser.add_argument("--at", metavar="FILE:LINE", help="the line for --eval or --origin")
        asking = parser.add_mutually_exclusive_group().add_argument
        asking("--eval", metavar="EXPR", help="only list the value of this, each time that the line is about to run")
        asking("--origin", metavar="EXPR", help="only show where this variable, or part of one, got its value from")
    checking = _add(commands, "verify", "show what a change does: the tests that break, and the calls that differ")
    checking.add_argument("--base", default="", metavar="REV", help="the revision to compare with (default: HEAD)")
    checking.add_argument(
        "--patch", metavar="FILE", help="check this patch without applying it; - reads standard input"
    )
    adding = _add(commands, "assert", "add input assertions, output assertions and loop invariants")
    adding.add_argument("--remove", action="store_true", help="remove the assertions that this command added")
    for parser in (debug, adding):
        parser.add_argument("--density", choices=get_args(Density), help="how many assertions (default: normal)")
    splitting = _add(commands, "decompose", "split a long function into helpers that behave as it did")
    splitting.add_argument(
        "--rename", action="append", metavar="OLD=NEW", help="give a helper another name; may repeat"
    )
    splitting.add_argument("--drop", action="append", metavar="NAME", help="leave a helper's lines where they are")
    _add(commands, "implement", "write a function's body from its signature and docstring, with a model")


def _add(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
    parser.set_defaults(run=_run, command=name, density=None, from_test=False, call=None, should_return=None)
    parser.set_defaults(at=None, eval=None, origin=None)
    add = parser.add_argument
    if name in ("run", "verify"):
        parser.set_defaults(function=None, test=[])
    else:
        optional = "; with none, it starts from the failing tests" * (name == "debug")
        add(
            "function",
            nargs="?" if name == "debug" else None,
            metavar="FILE::QUALNAME",
            help=f"such as cart.py::Cart.total, or cart.py:42 for the function at a line{optional}",
        )
        add(
            "--test",
            action="append",
            default=[],
            metavar="PYTEST_ARG",
            help="seek the failure only in the tests that this selects; may repeat",
        )
    if name == "verify":
        parser.set_defaults(example=[], expect="")
    else:
        add(
            "--example",
            action="append",
            default=[],
            metavar="EXPR",
            help="an expression that should be true in the module; may repeat",
        )
        add("--expect", default="", metavar="TEXT", help="one sentence on what the function should do, for the model")
    add("--python", metavar="PATH", help="the project's interpreter (default: its virtual environment)")
    add("--budget", type=seconds, metavar="SECONDS", help="bounds the whole run (default: 60)")
    add("--json", action="store_true", help="print one JSON object, and nothing else")
    applying = "write the patch, if no test broke" if name == "verify" else "write the preferred edit to the file"
    add("--apply", action="store_true", help=applying)
    add_model_options(parser)
    return parser


def _run(arguments: argparse.Namespace) -> int:
    """The engine is too slow to import for --help, and the project's pytest can load meanwhile."""
    with keeping_warm() as warmth:
        if warmth and arguments.command == "debug" and not arguments.example:
            named = (word.partition("::")[0] for word in [*filter(None, [arguments.function]), *arguments.test])
            path = next((Path(name) for name in named if name.endswith(".py")), Path("any.py"))
            warm_up_for_tests(warmth, path.resolve(), arguments.python)
        from assertdebug.cli.running import run_command

        return run_command(arguments, warmth)
