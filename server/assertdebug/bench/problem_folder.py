"""A temporary project that holds a problem, and nothing else of its task."""

import ast
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from assertdebug.bench.experiment import Setup
from assertdebug.bench.programs import bound_at_top, docstring_of, nodes_of, tree_of
from assertdebug.bench.tasks import Problem
from assertdebug.llm.model import Model
from assertdebug.request import Request, StartAtFunction
from assertdebug.values.cases import Case
from assertdebug.values.text import SourceText

PROGRAM_FILE = "program.py"


@contextmanager
def workspace_for(problem: Problem, setup: Setup) -> Iterator[SourceText]:
    """Yields the program's file."""
    with tempfile.TemporaryDirectory(prefix="assertdebug-bench-") as name:
        folder = Path(name).resolve()
        files = {PROGRAM_FILE: problem.program, "pyproject.toml": _configuration(problem, setup)}
        if problem.test_classes:
            files["test_program.py"] = f"from program import *\n{problem.test_classes}"
        elif setup.experiment.as_project and problem.checks:
            files["test_program.py"] = _one_pytest_test(problem)
        for file_name, text in files.items():
            (folder / file_name).write_bytes(text.encode("utf-8", "backslashreplace"))
        yield SourceText(folder / PROGRAM_FILE, problem.program)


def request_for(problem: Problem, source: SourceText, setup: Setup, model: Model | None) -> Request:
    folder = source.path.parent
    return Request(
        # It is a stranger's code, so even the unchanged program is guarded.
        StartAtFunction(source, problem.function, "generated"),
        replace(setup.settings, allow_write=(folder,) if problem.test_classes else ()),
        model,
        folder=folder,
        examples=tuple(Case.example(check) for check in problem.checks),
        expect=intent(problem, setup),
    )


def intent(problem: Problem, setup: Setup) -> str:
    """The task's text, for a model that would not otherwise see it."""
    needed = setup.experiment.model and not docstring_of(problem.program, problem.function)
    return problem.specification if needed else ""


def _configuration(problem: Problem, setup: Setup) -> str:
    settings = setup.settings
    # Test classes make files in the current folder.
    writable = '["."]' if problem.test_classes else "[]"
    return (
        f"[tool.assertdebug]\nworkers = {settings.workers}\nmodel-rounds = {settings.model_rounds}\n"
        f'assertion-density = "{settings.assertion_density}"\nallow-write = {writable}\n'
    )


def _one_pytest_test(problem: Problem) -> str:
    statements = [f"assert {check}" if _is_expression(check) else check for check in problem.checks]
    body = textwrap.indent("\n".join(statements), "    ")
    # A star import would leave out a private name, and would have pytest collect a function named test_...
    used = {node.id for check in problem.checks for node in nodes_of(check) if isinstance(node, ast.Name)}
    names = ", ".join(sorted(used & bound_at_top(problem.program) | {problem.function}))
    if problem.function.startswith("test"):
        return f"def test_program():\n    from program import {names}\n{body}\n"
    return f"from program import {names}\n\n\ndef test_program():\n{body}\n"


def _is_expression(check: str) -> bool:
    tree = tree_of(check)
    return tree is not None and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr)
