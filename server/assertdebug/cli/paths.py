"""Paths as the user types and reads them."""

import re
from dataclasses import replace
from pathlib import Path

from assertdebug.values.errors import RunError
from assertdebug.values.report import Report


def with_familiar_root(report: Report) -> Report:
    """Files are named from the current folder where the project is inside it, so that a terminal can open them."""
    here = Path.cwd().resolve()
    return replace(report, root=here) if report.root and here in report.root.parents and here != here.parent else report


def parse_function(text: str) -> tuple[Path, str | int]:
    if by_line := re.fullmatch(r"(.*[^:]):(\d+)", text):
        return Path(by_line[1]), int(by_line[2])
    if by_name := re.fullmatch(r"(.+?)::([\w.:]+)", text):
        return Path(by_name[1]), by_name[2].replace("::", ".")
    tests = " For a file or a folder of tests, write --test before it." if Path(text).exists() else ""
    raise RunError(
        f"{text} does not name a function.", f"Write FILE::QUALNAME, such as cart.py::Cart.total, or FILE:LINE.{tests}"
    )


def from_here(pytest_argument: str) -> str:
    """pytest runs in the project's root, and the user's paths start at the current folder."""
    file, separator, rest = pytest_argument.partition("::")
    is_path = (file.endswith(".py") or Path(file).name != file or file == ".") and not file.startswith("-")
    return f"{Path(file).resolve()}{separator}{rest}" if is_path and Path(file).exists() else pytest_argument
