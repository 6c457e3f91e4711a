"""Finds a name's definitions and uses in any of the project's files, by their text alone."""

import ast
import contextlib
import re
from collections.abc import Iterable, Iterator

from assertdebug.source.names import bound_in
from assertdebug.source.syntax import FunctionNode, parse
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText

_LONGEST_CLASS = 150

Lines = tuple[SourceText, Iterable[int]]


def lines_of(node: ast.stmt) -> range:
    first = min(one.lineno for one in [node, *getattr(node, "decorator_list", ())])
    return range(first, (node.end_lineno or first) + 1)


def outline_of(node: ast.stmt) -> Iterable[int]:
    """Its lines. Of a long class's methods there are only the headings."""
    if not isinstance(node, ast.ClassDef) or len(lines_of(node)) <= _LONGEST_CLASS:
        return lines_of(node)
    members = ([one.lineno] if isinstance(one, FunctionNode) else lines_of(one)[:3] for one in node.body)
    return [node.lineno, *(line for lines in members for line in lines)]


def definitions_of(name: str, sources: Iterable[SourceText]) -> Iterator[Lines]:
    """A dotted name may begin with its module or its class, or with `self`."""
    wanted = "." + name.removeprefix("self.").removeprefix("cls.")
    for source in (one for one in sources if wanted.rpartition(".")[2] in one.text):
        module = ".".join(source.path.with_suffix("").parts).removesuffix(".__init__")
        with contextlib.suppress(RunError):
            found = _named(parse(source).body, f".{module}.")
            yield from ((source, outline_of(node)) for dotted, node in found if dotted.endswith(wanted))


def _named(statements: list[ast.stmt], prefix: str, is_local: bool = False) -> Iterator[tuple[str, ast.stmt]]:
    for node in statements:
        if isinstance(node, FunctionNode | ast.ClassDef):
            yield prefix + node.name, node
            yield from _named(node.body, f"{prefix}{node.name}.", isinstance(node, FunctionNode))
        elif isinstance(node, ast.Assign | ast.AnnAssign) and not is_local:
            yield from ((prefix + name, node) for name in bound_in(node))
        else:
            blocks = (getattr(node, name, []) for name in ("body", "orelse", "finalbody"))
            yield from _named([inner for block in blocks for inner in block], prefix, is_local)


def uses_of(name: str, sources: Iterable[SourceText]) -> Iterator[tuple[SourceText, int]]:
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    for source in (one for one in sources if name in one.text):
        yield from ((source, number) for number, line in enumerate(source.lines, 1) if word.search(line))
