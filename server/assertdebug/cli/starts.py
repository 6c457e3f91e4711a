"""Works out from the command line where a run starts."""

import argparse
import os
import re
import shlex
import sys
import threading
from pathlib import Path

from assertdebug.cli.paths import from_here, parse_function
from assertdebug.request import Start, StartAtChanges, StartAtCommand, StartAtFunction, StartAtTest, StartAtTests
from assertdebug.source.discovery import may_hold_tests
from assertdebug.source.files import read_source
from assertdebug.source.starting_files import file_of_command, file_of_project, file_of_tests
from assertdebug.values.cases import Case, Command
from assertdebug.values.errors import RunError
from assertdebug.values.spots import CallChoice
from assertdebug.values.text import Location

_SECONDS_FOR_INPUT = 3.0


def start_of(arguments: argparse.Namespace) -> Start:
    here = Path.cwd().resolve()
    if arguments.command == "run":
        return _of_a_command(arguments, here)
    if arguments.command == "verify":
        return StartAtChanges(read_source(file_of_project(here)), arguments.base, _patch_in(arguments.patch))
    if arguments.function is None:
        if arguments.from_test or arguments.example:
            option = "--from-test" if arguments.from_test else "--example"
            raise RunError(f"{option} needs a function.", "Write FILE::QUALNAME first, such as cart.py::Cart.total.")
        return StartAtTests(read_source(file_of_tests(here, [from_here(one) for one in arguments.test])))
    name, parameters = re.fullmatch(r"(.*?::[\w.:]+|.*)(\[.*\]|)", arguments.function, re.DOTALL).groups()  # type: ignore[union-attr]
    path, where = parse_function(name)
    is_a_test = may_hold_tests(path) and re.match(r"(Test\w*\.)*test", str(where)) and not arguments.example
    if arguments.command == "debug" and (arguments.from_test or parameters or is_a_test):
        return StartAtTest(read_source(path), where, parameters=parameters)
    return StartAtFunction(read_source(path), parse_function(arguments.function)[1])


def choice_of(text: str) -> CallChoice:
    return CallChoice.named(text, Path.cwd())


def place_of(arguments: argparse.Namespace) -> Location:
    named = re.fullmatch(r"(.+):(\d+)", arguments.at or "")
    if not (named and (arguments.eval or arguments.origin)):
        raise RunError("--eval and --origin each need a line.", "Add one, as in --at cart.py:12 --eval 'len(items)'.")
    return Location(read_source(Path(named[1]).resolve()).path, int(named[2]))


def opening_command(case: Case, arguments: argparse.Namespace, options: str) -> str | None:
    """What to type to do something with one of the case's calls."""
    python = ["--python", arguments.python] if arguments.python else []
    if case.command:
        words = ["assertdebug run", *map(shlex.quote, python), options, "--", shlex.join(case.command.arguments)]
        return " ".join(words) + "  # with the same standard input" * bool(case.command.stdin)
    if case.is_a_test and case.location:
        file = os.path.relpath(case.location.path)
        words = ["--test", "::".join([file, *case.id.split("::", 1)[1:]])]
    elif case.kind == "example" and case.origin == "user":
        words = [arguments.function, "--example", case.code]
    else:
        return None
    return f"assertdebug debug {shlex.join([*words, *python])} {options}"


def _of_a_command(arguments: argparse.Namespace, here: Path) -> StartAtCommand:
    words = arguments.words[arguments.words[:1] == ["--"] :]
    words = words[bool(words and re.fullmatch(r"python[\d.]*", words[0])) :]
    source = read_source(file_of_command(words, here))
    if arguments.should_return is not None and not arguments.call:
        raise RunError("--should-return needs a call.", "Add --call, such as --call total#2.")
    case = Case.of_command(Command(tuple(words), here, _piped_input()), source.path)
    has_value = arguments.should_return is not None
    return StartAtCommand(
        source, case, should_return=(choice_of(arguments.call), arguments.should_return) if has_value else None
    )


def _patch_in(name: str | None) -> bytes | None:
    try:
        return None if name is None else sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise RunError(f"Cannot read the patch {name}: {error.strerror}.", "Check the path.") from None


def _piped_input() -> str:
    """The command runs many times, so its input is read once, ahead. A pipe that stays silent counts as empty."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    chunks: list[bytes] = []

    def read() -> None:
        chunks.extend(iter(lambda: os.read(sys.stdin.fileno(), 1 << 16), b""))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_SECONDS_FOR_INPUT)
    if chunks:
        reader.join()
    elif reader.is_alive():
        print(f"warning: No standard input came in {_SECONDS_FOR_INPUT:g} s, so the script gets none.", file=sys.stderr)
    return b"".join(chunks).decode("utf-8", "surrogateescape")
