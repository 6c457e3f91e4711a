"""Parses the command line and hands it to a command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from assertdebug import __version__
from assertdebug.cli import functions
from assertdebug.values.errors import RunError

_TAKE_ANY_TEXT = ("--test", "--example", "--expect", "--should-return")
_INTERRUPTED = 130


def build_parser(command: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="assertdebug",
        description="Go from a failing test or a crash to the faulty function, and apply a fix that passes.",
        epilog="Exit status: 0 nothing failed or --apply mended it, 1 a failure stands, 2 the run could not be made.",
    )
    parser.add_argument("--version", action="version", version=f"assertdebug {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    functions.add_parsers(commands)
    if command in commands.choices:  # The others would delay its start.
        return parser
    from assertdebug.cli import bench, doctor

    bench.add_parser(commands)
    doctor.add_parser(commands)
    serve = commands.add_parser("serve", help="run the language server on stdio")
    serve.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    serve.set_defaults(run=_serve)
    agents = commands.add_parser("mcp", help="serve tools for coding agents on stdio, for the project in this folder")
    agents.add_argument("--python", metavar="PATH", help="the project's interpreter, or its environment's folder")
    agents.set_defaults(run=_serve_agents)
    return parser


def _serve_agents(arguments: argparse.Namespace) -> int:
    from assertdebug.mcp.server import serve

    serve(arguments.python)
    return 0


def _serve(arguments: argparse.Namespace) -> int:
    from assertdebug.lsp.server import serve

    serve()
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # For a pipe or a file, Windows chooses an old code page. Whoever reads it there expects UTF-8.
            is_unasked = os.name == "nt" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if is_unasked else None, errors="backslashreplace")
    words = _joined(sys.argv[1:] if argv is None else argv)
    arguments = build_parser(next(iter(words), None)).parse_args(words)
    try:
        return int(arguments.run(arguments))
    except RunError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Cancelled.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2


def _joined(argv: Sequence[str]) -> list[str]:
    """argparse would take the `-k` of `--test -k` for an option of ours."""
    words, joined = iter(argv), list[str]()
    for word in words:
        if word == "--":
            return [*joined, word, *words]
        value = next(words, None) if word in _TAKE_ANY_TEXT else None
        joined.append(word if value is None else f"{word}={value}")
    return joined
