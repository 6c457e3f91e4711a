"""Builds a function's control-flow graph with astroid."""

import warnings
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from assertdebug.values.code import Block, Target
from assertdebug.values.errors import RunError


@lru_cache(maxsize=64)
def basic_blocks(target: Target) -> tuple[Block, ...]:
    """In source order. The first is the entry, and `successors` are indexes into the result."""
    graph = _Graph()
    try:
        graph.sequence(_parse(target).body, [])
    except RecursionError:
        raise RunError(f"{target.qualname} is nested too deeply to trace.", "Split its deepest expression.") from None
    return tuple(Block(node.line, node.column, node.end_line, tuple(sorted(node.successors))) for node in graph.nodes)


def _parse(target: Target) -> Any:
    """Only the function, at its own lines: astroid takes seconds over a large file."""
    import astroid

    lines = [target.source.line(number) for number in range(target.line, target.last_line + 1)]
    indented = lines[0].rpartition("\f")[2][:1] in (" ", "\t")
    padding = "\n" * (target.line - 1 - indented) + ("if 1:\n" if indented else "")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # `astroid.parse` would dedent the text, which moves columns.
        builder = astroid.builder.AstroidBuilder(astroid.MANAGER, apply_transforms=False)
        module, _ = builder._data_build(padding + "\n".join(lines) + "\n", "", None)
    return module.body[0].body[0] if indented else module.body[0]


@dataclass
class _Node:
    line: int
    column: int
    end_line: int
    successors: set[int] = field(default_factory=set)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[_Node] = []
        self._loops: list[tuple[int, list[int]]] = []

    def sequence(self, statements: list[Any], entries: list[int]) -> list[int]:
        """Adds the blocks of `statements`, which `entries` lead to. Returns the blocks that run off their end."""
        current = None
        for statement in statements:
            kind = type(statement).__name__.removeprefix("Async")
            if kind in ("Try", "TryStar"):
                entries, current = self._try(statement, entries), None
                continue
            if current is None or kind in ("For", "While"):
                current = self._open(statement, entries)
            self.nodes[current].end_line = _last_own_line(statement, kind)
            exits = self._branches(statement, kind, current)
            entries, current = ([current], current) if exits is None else (exits, None)
        return entries

    def _open(self, statement: Any, entries: list[int]) -> int:
        line = _first_line(statement)
        self.nodes.append(_Node(line, statement.col_offset, line))
        self._link(entries, len(self.nodes) - 1)
        return len(self.nodes) - 1

    def _link(self, sources: list[int], destination: int) -> None:
        for source in sources:
            self.nodes[source].successors.add(destination)

    def _branches(self, statement: Any, kind: str, block: int) -> list[int] | None:
        """None if the block goes on after the statement."""
        match kind:
            case "If":
                return self.sequence(statement.body, [block]) + self.sequence(statement.orelse, [block])
            case "Match":
                return [block, *(end for case in statement.cases for end in self.sequence(case.body, [block]))]
            case "With":
                return self.sequence(statement.body, [block])
            case "For" | "While":
                self._loops.append((block, []))
                self._link(self.sequence(statement.body, [block]), block)
                return self._loops.pop()[1] + self.sequence(statement.orelse, [block])
            case "Break" if self._loops:
                self._loops[-1][1].append(block)
                return []
            case "Continue" if self._loops:
                self._link([block], self._loops[-1][0])
                return []
            case "Return" | "Raise":
                return []
        return None

    def _try(self, statement: Any, entries: list[int]) -> list[int]:
        first = len(self.nodes)
        exits = self.sequence(statement.body, entries)
        body = list(range(first, len(self.nodes)))
        handled = [end for handler in statement.handlers for end in self.sequence(handler.body, body)]
        exits = handled + self.sequence(statement.orelse, exits)
        return self.sequence(statement.finalbody, list(range(first, len(self.nodes)))) if statement.finalbody else exits


def _first_line(statement: Any) -> int:
    """astroid puts a decorated function at its first decorator; `ast`, which the probe uses, at its `def`."""
    return int(statement.position.lineno if statement.position else statement.lineno)


def _last_own_line(statement: Any, kind: str) -> int:
    match kind:
        case "If" | "While":
            last = statement.test
        case "For":
            last = statement.iter
        case "Match":
            last = statement.subject
        case "With":
            last = statement.items[-1][1] or statement.items[-1][0]
        case "FunctionDef" | "ClassDef":
            return _first_line(statement)
        case _:
            last = statement
    return int(last.end_lineno)
