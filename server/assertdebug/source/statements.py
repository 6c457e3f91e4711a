"""A function as a list of statements, in which a compound one is only its header."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from assertdebug.source.names import bound_in, loaded_names, read_by, written_by
from assertdebug.source.syntax import FunctionNode, body_without_docstring

Path = tuple[str, ...]
"""A variable's name, and the labels of its parts, such as `.items` and `[0]`."""

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


@dataclass(frozen=True, eq=False)
class Statement:
    """All that starts on one line. `loop` is the line of the innermost loop that it heads or is in, or 0."""

    line: int
    end_line: int
    depth: int
    loop: int
    nodes: tuple[ast.stmt, ...]

    @cached_property
    def parts(self) -> list[ast.AST]:
        return [part for node in self.nodes for part in _own_parts(node)]

    @cached_property
    def bound(self) -> set[str]:
        return bound_in(*self.parts) | {node.name for node in self.nodes if isinstance(node, _DEFINITIONS)}

    @cached_property
    def loaded(self) -> list[str]:
        changed = (node.target for node in self.nodes if isinstance(node, ast.AugAssign))
        own = [target.id for target in changed if isinstance(target, ast.Name)]
        return list(dict.fromkeys(own + [name for part in self.parts for name in loaded_names(part)]))

    @property
    def is_a_for(self) -> bool:
        return isinstance(self.nodes[0], ast.For | ast.AsyncFor)

    def goes_into_its_body(self, next_line: int) -> bool:
        body = getattr(self.nodes[0], "body", [])
        return bool(body) and body[0].lineno <= next_line <= body[-1].end_lineno


@lru_cache(maxsize=64)
def statements_in(function: FunctionNode) -> tuple[Statement, ...]:
    """In source order. A `try` is none, as nothing runs there."""
    by_line: dict[int, Statement] = {}
    for node, depth, loop in _walk(body_without_docstring(function) or function.body, 0, 0):
        end = max([node.lineno, *(getattr(part, "end_lineno", 0) for part in _own_parts(node))])
        first = by_line.get(node.lineno) or Statement(node.lineno, end, depth, loop, ())
        by_line[node.lineno] = Statement(
            first.line, max(end, first.end_line), first.depth, first.loop, (*first.nodes, node)
        )
    return tuple(by_line[line] for line in sorted(by_line))


def _walk(block: Sequence[ast.stmt], depth: int, loop: int) -> Iterator[tuple[ast.stmt, int, int]]:
    for node in block:
        inner = node.lineno if isinstance(node, _LOOPS) else loop
        if not hasattr(node, "finalbody"):
            yield node, depth, inner
        holders = (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ()))
        for holder in () if isinstance(node, _DEFINITIONS) else holders:
            yield from _walk(getattr(holder, "body", ()), depth + 1, inner)
            rest = [*getattr(holder, "orelse", ()), *getattr(holder, "finalbody", ())]
            is_an_elif = bool(rest) and rest[0].col_offset == node.col_offset
            yield from _walk(rest, depth + (not is_an_elif), loop)


def _own_parts(node: ast.stmt) -> list[ast.AST]:
    if isinstance(node, ast.With | ast.AsyncWith):
        return [part for item in node.items for part in (item.context_expr, item.optional_vars) if part]
    if hasattr(node, "body") or hasattr(node, "cases"):
        return [part for name in ("target", "iter", "test", "subject") if (part := getattr(node, name, None))]
    return [node]


def leading_to_the_last(ran: Sequence[ast.stmt], also: frozenset[str] = frozenset()) -> Iterator[tuple[int, str]]:
    """Backwards from the last that ran: those that it depends on, each with the variable that it set, if any.

    `also` are further variables whose final values matter.
    """
    wanted = read_by(ran[-1]) | also
    for at in range(len(ran) - 2, -1, -1):
        statement = ran[at]
        if written := written_by(statement) & wanted:
            yield at, min(written)
            if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                wanted -= written
            wanted |= read_by(statement)
        elif isinstance(statement, ast.If | ast.While):
            yield at, ""
            wanted |= read_by(statement)


def path_of(node: ast.AST, variables: Mapping[str, str]) -> Path | None:
    """Of a variable or a part of one. An index is taken from the texts of the `variables`, or else is `[?]`."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if not isinstance(node, ast.Attribute | ast.Subscript) or (owner := path_of(node.value, variables)) is None:
        return None
    if isinstance(node, ast.Attribute):
        return (*owner, f".{node.attr}")
    index = ast.unparse(node.slice)
    is_written_out = not loaded_names(node.slice)
    return (*owner, f"[{index if is_written_out else variables.get(index, '?')}]")
