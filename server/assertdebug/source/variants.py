"""Describes an edited text so that a warm worker can swap it in."""

import ast
from collections.abc import Iterator

from assertdebug.source.syntax import parse
from assertdebug.source.targets import is_constant, outermost, relocate
from assertdebug.values.code import Target
from assertdebug.values.text import SourceText
from assertdebug_probe.protocol.direct_operations import Variant
from assertdebug_probe.protocol.set_up import OuterFunction


def swappable_text(target: Target) -> str:
    """The outermost function around the target, without its decorators."""
    outer = outermost(target)
    return "".join(outer.source.lines[outer.line - 1 : outer.last_line])


def describe_outer(target: Target) -> OuterFunction:
    outer = outermost(target)
    return {
        "path": str(outer.path),
        "name": "" if is_constant(outer) else outer.name,
        "class_name": outer.qualname.rpartition(".")[0].rpartition(".")[2],
        "first_line": outer.first_line,
        "line": outer.line,
        "inner_names": target.qualname.removeprefix(outer.qualname).split(".")[1:],
    }


def describe_variant(target: Target, source: SourceText) -> Variant:
    """The function in `source`, and the statements of the module and its classes that are new or changed there."""
    edited = relocate(outermost(target), source)
    known = {(owner, text) for owner, text, _ in _statements(target.source, parse(target.source), "")}
    additions = [
        (owner, text)
        for owner, text, line in _statements(source, parse(source), "")
        if (owner, text) not in known and line != edited.line
    ]
    return {"text": swappable_text(edited), "additions": additions}


def _statements(source: SourceText, parent: ast.Module | ast.ClassDef, owner: str) -> Iterator[tuple[str, str, int]]:
    for node in parent.body:
        if isinstance(node, ast.ClassDef):
            yield from _statements(source, node, f"{owner}.{node.name}".lstrip("."))
        else:
            first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
            yield owner, "".join(source.lines[first - 1 : node.end_lineno]), node.lineno
