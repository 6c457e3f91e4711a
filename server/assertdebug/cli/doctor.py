"""`assertdebug doctor`: what was found, and what is missing."""

import argparse
import asyncio
import os
from pathlib import Path
from typing import Any


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("doctor", help="say what was found and what is missing")
    parser.add_argument("path", nargs="?", default=".", help="a file or folder of the project (default: here)")
    parser.add_argument("--python", metavar="PATH", help="the project's interpreter (default: its virtual environment)")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from assertdebug.api import check_up

    checks = asyncio.run(check_up(Path(arguments.path), arguments.python))
    for check in checks:
        print(f"{check.state:8}{check.subject}: {check.text}")
    model = os.environ.get("ASSERTDEBUG_MODEL")
    print(
        f"{'ok':8}model: "
        f"{f'{model}, from ASSERTDEBUG_MODEL' if model else 'none, so nothing is sent; --model names one'}"
    )
    return 2 if any(check.state == "missing" for check in checks) else 0
