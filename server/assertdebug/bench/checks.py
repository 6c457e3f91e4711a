"""Turns a task's tests, and the examples in its text, into checks that can each run alone."""

import ast
import doctest
import re
from collections.abc import Iterable, Iterator

from assertdebug.bench.programs import calls_to, tree_of

_BETWEEN_CALL_AND_ANSWER = re.compile(r"\s*(?:#\s*)?(?:=*>|->|➞|==?|(?:should )?returns?)\s*")
_SPELLINGS = {"true": "True", "false": "False"}


def split_test(test: str, function: str) -> tuple[str, ...]:
    """One check for each statement that asserts, after the statements that prepare for it.

    The test is a `check(candidate)` function, or plain statements.
    """
    tree = tree_of(test)
    checks: list[str] = []
    preparation: list[ast.stmt] = []
    for statement in _statements(tree, function) if tree else []:
        asserts = [node for node in ast.walk(statement) if isinstance(node, ast.Assert)]
        if not asserts or isinstance(statement, ast.FunctionDef):
            preparation.append(statement)
        elif not all(isinstance(node.test, ast.Constant) for node in asserts):
            checks.append(_check(preparation, statement))
    return tuple(dict.fromkeys(checks))


def _statements(tree: ast.Module, function: str) -> Iterator[ast.stmt]:
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef) and statement.name == "check" != function and statement.args.args:
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node.id == statement.args.args[0].arg:
                    node.id = function
            yield from (inner for inner in statement.body if not _is_remark(inner))
        elif not _is_remark(statement) and not (isinstance(statement, ast.Expr) and calls_to("check", statement)):
            yield statement


def _is_remark(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return ast.unparse(statement.targets[0]) == "METADATA"
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant | ast.Name)


def _check(preparation: Iterable[ast.stmt], statement: ast.stmt) -> str:
    lines = [ast.unparse(earlier) for earlier in preparation]
    if isinstance(statement, ast.Assert):
        return "\n".join([*lines, f"assert {ast.unparse(statement.test)}"]) if lines else ast.unparse(statement.test)
    return "\n".join([*lines, ast.unparse(statement)])


def split_lines_of_asserts(lines: Iterable[str], function: str, preparation: str = "") -> tuple[str, ...]:
    """A line that does not parse is left out."""
    return tuple(dict.fromkeys(check for line in lines for check in split_test(f"{preparation}\n{line}", function)))


def examples_in(text: str, function: str) -> tuple[str, ...]:
    """Doctests, and lines such as `f(1) => 2`, whose answer is a literal."""
    return tuple(dict.fromkeys([*_doctests(text, function), *_prose_examples(text, function)]))


def _doctests(text: str, function: str) -> Iterator[str]:
    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return
    preparation: list[ast.stmt] = []
    for example in examples:
        tree, answer = tree_of(example.source), _literal(example.want)
        if not tree or not tree.body:
            continue
        first = tree.body[0]
        if not isinstance(first, ast.Expr):
            preparation += tree.body
        elif answer:
            value = first.value
            if isinstance(value, ast.Call) and ast.unparse(value.func) == "print" and len(value.args) == 1:
                value = value.args[0]
            if any(calls_to(function, node) for node in [*preparation, value]):
                yield _check(preparation, ast.Assert(ast.Compare(value, [ast.Eq()], [answer])))
        elif not example.want and not calls_to(function, first):
            preparation.append(first)


def _prose_examples(text: str, function: str) -> Iterator[str]:
    for found in re.finditer(rf"\b{re.escape(function)}\s*\(.*", text):
        line = found.group()
        for end in (index + 1 for index, character in enumerate(line) if character == ")"):
            call, between = _expression(line[:end]), _BETWEEN_CALL_AND_ANSWER.match(line, end)
            if isinstance(call, ast.Call) and between and all(_literal(ast.unparse(node)) for node in call.args):
                if answer := _literal(line[between.end() :].strip().removesuffix(".")):
                    yield ast.unparse(ast.Compare(call, [ast.Eq()], [answer]))
                break


def _expression(text: str) -> ast.expr | None:
    tree = tree_of(text.strip())
    return tree.body[0].value if tree and len(tree.body) == 1 and isinstance(tree.body[0], ast.Expr) else None


def _literal(text: str) -> ast.expr | None:
    node = _expression(_SPELLINGS.get(text.strip(), text))
    try:
        ast.literal_eval(node or "")
    except (ValueError, SyntaxError, TypeError):
        return None
    return node
