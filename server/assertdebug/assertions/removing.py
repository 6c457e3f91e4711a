"""Takes out the statements that `writing` added, and puts the returns back as they were."""

import ast
from collections.abc import Iterable, Iterator

from assertdebug.assertions.function_parts import returns
from assertdebug.assertions.style import MARK
from assertdebug.assertions.writing import starts_line
from assertdebug.source.edits import minimal_change
from assertdebug.source.syntax import extent, own_nodes
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target
from assertdebug.values.text import FileChange, SourceText, TextEdit


def has_added_assertions(target: Target) -> bool:
    return MARK in target.text and bool(strip_assertions(target).edits)


def strip_assertions(target: Target) -> FileChange:
    """The user's own asserts stay, and so does an added one whose mark they deleted."""
    source, function = target.source, function_node(target)
    edits: list[TextEdit] = []
    needed = set(_unmarked_names(source, function.body))
    for owner in (function, *own_nodes(function)):
        is_nested_scope = owner is not function and isinstance(
            owner, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
        )
        for field in () if is_nested_scope else ("body", "orelse", "finalbody"):
            if isinstance(block := vars(owner).get(field), list):
                edits += _block_edits(target, block, needed)
    return minimal_change(source, source.edited(edits).text)


def _unmarked_names(source: SourceText, nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name):
            yield node.id
        elif not _is_marked(source, node):
            yield from _unmarked_names(source, ast.iter_child_nodes(node))


def _block_edits(target: Target, block: list[ast.stmt], needed: set[str]) -> Iterator[TextEdit]:
    source = target.source
    marked = [statement for statement in block if _is_marked(source, statement)]
    kept = [statement for statement in block if statement not in marked]
    for statement in marked if kept else ():
        match statement, [other for other in kept if other.lineno < statement.lineno][-1:]:
            case ast.Return(value=ast.Name(id=name)), [ast.Assign(targets=[ast.Name(id=assigned)]) as before] if (
                name == assigned
            ):
                start = extent(source, before)[0]
                end = source.text.index("=", start) + 1
                yield TextEdit(start, end, "return" + " " * f"_{source.text[end]}".isidentifier())
            case ast.Return(), _:
                continue
            case ast.Assign(targets=[ast.Name(id=name)]), _ if name in needed:
                continue
            case ast.FunctionDef(name=name, body=[*_, ast.Return(value=ast.Name(id="result"))]), _:
                yield from _unwrapped(target, name)
            case ast.FunctionDef(name=name), _ if name in needed:
                continue
        first, last_line = statement.lineno - 1, statement.end_lineno or statement.lineno
        yield TextEdit(_end_of(source, first), _end_of(source, last_line), "")


def _unwrapped(target: Target, checker: str) -> Iterator[TextEdit]:
    source = target.source
    for node in returns(function_node(target)):
        call = node.value
        if not (isinstance(call, ast.Call) and ast.unparse(call.func) == checker):
            continue
        start, end = extent(source, call)
        inside = source.text[source.text.index("(", start) + 1 : end - 1]
        if call.keywords:
            inside = inside.strip().removeprefix("result=(").removesuffix(")")
        if not _stands_alone(inside):
            inside = f"({inside})"  # A formatter has since broken the call over lines.
        yield TextEdit(start if inside else len(source.text[:start].rstrip(" ")), end, inside)


def _stands_alone(expression: str) -> bool:
    try:
        return len(ast.parse(f"return {expression}").body) == 1
    except SyntaxError:
        return False


def _is_marked(source: SourceText, statement: ast.AST) -> bool:
    if not isinstance(statement, ast.Assert | ast.Assign | ast.Return | ast.FunctionDef):
        return False
    last = statement.body[0].lineno - 1 if isinstance(statement, ast.FunctionDef) else statement.end_lineno or 0
    lines = range(statement.lineno, last + 1)
    return starts_line(source, statement) and any(source.line(line).rstrip().endswith(MARK) for line in lines)


def _end_of(source: SourceText, line: int) -> int:
    return source.offset(line, len(source.line(line)))
