"""Puts the engine's question to the person at the terminal."""

import ast
import sys

from assertdebug import api
from assertdebug.present.wording import diagnosis_label, question_text
from assertdebug.request import Request
from assertdebug.source.files import write_changes
from assertdebug.values.cases import Case
from assertdebug.values.conversation import FollowUp, ModelsDiagnosis
from assertdebug.values.report import Question

MAX_QUESTIONS = 3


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


def ask_for_an_answer(diagnosis: ModelsDiagnosis) -> FollowUp | None:
    print("".join(filter(str.isprintable, f"{diagnosis_label(diagnosis)}: {diagnosis.text}")))
    answer = _prompt("Answer the model, or press Enter to go on: ")
    return FollowUp(diagnosis, answer) if answer else None


def _offer_to_save(case: Case, request: Request) -> None:
    changes = api.saved_as_test(request, case)
    if _prompt(f"Save it as a test in {changes[0].before.path.name}? [y/N] ").lower() in ("y", "yes"):
        write_changes(changes)
        print(f"Saved in {changes[0].before.path}.")


def _prompt(text: str) -> str:
    try:
        return input(text).strip()
    except EOFError:
        return ""
