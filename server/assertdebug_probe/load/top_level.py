"""Reads which names the top-level statements of a script use and change, also through the functions that they call."""

import ast
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from assertdebug_probe.syntax_trees import DEFINITIONS, SCOPES, own_nodes

DEFINING = (*DEFINITIONS, ast.Import, ast.ImportFrom)
_FROM_THE_USER = frozenset({"input", "stdin", "getpass", "fileinput", "argv", "parse_args", "parse_known_args"})
_ONLY_READING = frozenset({"get", "keys", "values", "items", "index", "count", "copy", "format", "join", "match"})
_CATCH_ALL = "except:"


class Uses(NamedTuple):
    """`writes` has what it binds and what it may change in place. `words` has attributes too."""

    reads: frozenset[str]
    writes: frozenset[str]
    words: frozenset[str]


class TopLevel:
    """Statements go by their numbers."""

    def __init__(self, text: str) -> None:
        self._tree = ast.parse(text)
        self._statements = self._tree.body
        nodes = list(own_nodes(self._tree))
        self._definitions = {node.name: _uses(node) for node in nodes if isinstance(node, DEFINITIONS)}
        self._imported = {(one.asname or one.name).partition(".")[0] for one in nodes if isinstance(one, ast.alias)}
        self.uses = [self._with_callees(_uses(statement)) for statement in self._statements]

    def _with_callees(self, own: Uses) -> Uses:
        found, seen = [own], set[str]()
        for uses in found:
            found += [self._definitions[name] for name in uses.reads & self._definitions.keys() - seen]
            seen |= uses.reads
        reads, writes, words = (frozenset[str]().union(*parts) for parts in zip(*found, strict=True))
        return Uses(reads, writes - self._imported - self._definitions.keys() - {""}, words)

    def function_at(self, line: int) -> tuple[str, frozenset[str]]:
        """Its name, and the globals that it reads."""
        for node in ast.walk(self._tree):
            if isinstance(node, DEFINITIONS) and node.lineno == line:
                return node.name, self._with_callees(_uses(node)).reads
        return "", frozenset()

    def asks_for_ever(self, number: int) -> bool:
        """Whether it may swallow whatever `input` raises, and ask again."""
        return {"input", _CATCH_ALL} <= self.uses[number].words

    def rests_on_the_user(self, number: int, left_out: Iterable[int]) -> bool:
        """Whether it takes input or arguments, or a value that may have come from them."""
        names = {name for other in left_out for name in self.uses[other].reads} - self._imported
        names &= {name for other in range(number) for name in self.uses[other].writes}
        for statement, uses in zip(self._statements[: number + 1], self.uses, strict=False):
            rests = not isinstance(statement, DEFINING) and bool(uses.words & _FROM_THE_USER or uses.reads & names)
            names |= uses.writes if rests else set()
        return rests

    def defines(self, number: int) -> bool:
        """Whether it is no part of the script's work: it makes what functions need, or calls nothing."""
        nodes = list(ast.walk(self._statements[number]))
        is_inert = not any(isinstance(node, ast.Call | ast.While | ast.Raise) for node in nodes)
        has_definitions = any(isinstance(node, DEFINITIONS) for node in nodes)
        return is_inert or has_definitions or bool(self.uses[number].writes & self._needed)

    @cached_property
    def _needed(self) -> set[str]:
        needed = {name for uses in self._definitions.values() for name in uses.reads}
        for uses in reversed(self.uses):
            if uses.writes & needed:
                needed |= uses.reads
        return needed


def _uses(parent: ast.AST) -> Uses:
    reads, bound, changed, words, declared = (set[str]() for _ in range(5))
    for node in own_nodes(parent):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                reads.add(name)
            case ast.Name(id=name) | ast.arg(arg=name):
                bound.add(name)
            case ast.Global(names=names):
                declared.update(names)
            case ast.AugAssign(target=ast.Name(id=name)):
                reads.add(name)
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method not in _ONLY_READING:
                changed.add(_root(owner))
            case ast.Attribute(value=owner, ctx=ast.Store()) | ast.Subscript(value=owner, ctx=ast.Store()):
                changed.add(_root(owner))
            case ast.Attribute(attr=word):
                words.add(word)
            case ast.ExceptHandler(type=None | ast.Name(id="BaseException")):
                words.add(_CATCH_ALL)
            case _ if isinstance(node, SCOPES):
                for mine, inner in zip((reads, changed, words), _uses(node), strict=True):
                    mine |= inner
    local = bound - declared if isinstance(parent, SCOPES) else set()
    return Uses(frozenset(reads - local), frozenset((bound | changed) - local), frozenset(words | reads - local))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""
