"""Puts the engine's question to the person at the terminal."""

import ast
import sys

from assertdebug.assertions.regression_test import regression_test
from assertdebug.engine.request import Request
from assertdebug.present.wording import question_text
from assertdebug.source.files import write_changes
from assertdebug.source.project import locate_project
from assertdebug.source.targets import find_target
from assertdebug.values.cases import Case
from assertdebug.values.report import Question


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(question: Question, request: Request) -> Case | None:
    print(question_text(question))
    while answer := _prompt("Type the answer as Python, or press Enter to skip: "):
        case = question.answered(answer)
        try:
            ast.parse(case.code, mode="eval")
        except (SyntaxError, ValueError):
            print("That is not a Python expression.")
            continue
        _offer_to_save(case, request)
        return case
    return None


def _offer_to_save(case: Case, request: Request) -> None:
    change = regression_test(find_target(request.source, request.where), locate_project(request.source), case)
    if _prompt(f"Save it as a test in {change.before.path.name}? [y/N] ").lower() in ("y", "yes"):
        write_changes([change])
        print(f"Saved in {change.before.path}.")


def _prompt(text: str) -> str:
    try:
        return input(text).strip()
    except EOFError:
        return ""
