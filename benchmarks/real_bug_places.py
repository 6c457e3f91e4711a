"""The places in which two versions of a file differ, and the transplant of a place from one into the other."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from assertdebug.source.syntax import FunctionNode

Lines = tuple[int, int]


@dataclass(frozen=True, order=True)
class Place:
    """`function` is a dotted name: of a function, or of what a module or class assigns."""

    file: str
    function: str


@dataclass(frozen=True)
class Extent:
    """Where a place lies in the buggy text. `unrelated` are its nested functions that the fix leaves as they are."""

    file: str
    function: str
    first_line: int
    last_line: int
    unrelated: tuple[Lines, ...] = ()

    def holds(self, file: str, line: int) -> bool:
        inside = file == self.file and self.first_line <= line <= self.last_line
        return inside and not any(first <= line <= last for first, last in self.unrelated)


@lru_cache(maxsize=64)
def definitions(text: str) -> dict[str, list[ast.stmt]]:
    """Every function and class, and every assignment outside functions, outer ones first. A name may have several."""
    found: dict[str, list[ast.stmt]] = {}
    for name, node in _definitions(_parse(text), "", in_function=False):
        found.setdefault(name, []).append(node)
    return found


def is_function(text: str, name: str) -> bool:
    return any(isinstance(node, FunctionNode) for node in definitions(text).get(name, []))


def changed(older: str, newer: str) -> list[str]:
    """The places that differ. A function that differs only within one nested function gives way to that one."""
    old, new = definitions(older), definitions(newer)
    differing = [
        name
        for name, nodes in old.items()
        if len(nodes) == len(new.get(name, []))
        and not any(isinstance(node, ast.ClassDef) for node in nodes + new[name])
        and (is_function(older, name) or not name.startswith("__"))
        and _differing(name, older, newer)
    ]

    def narrowed(name: str) -> str:
        for inner in differing:
            if inner.startswith(f"{name}.") and not _differing(name, transplant([inner], newer, older), newer):
                return narrowed(inner)
        return name

    return [narrowed(name) for name in differing if not any(name.startswith(f"{outer}.") for outer in differing)]


def transplant(names: list[str], newer: str, older: str) -> str:
    """The older text with these places as the newer one has them, and with the new imports and definitions they use."""
    donor, lines = newer.split("\n"), older.split("\n")
    pairs = [pair for name in names for pair in _differing(name, older, newer)]
    edits = [(span(old)[0] - 1, span(old)[1], span(new)[0], _text(new, donor)) for old, new in pairs]
    for after, node, text in _needed([new for _, new in pairs], newer, older):
        edits.append((after, after, span(node)[0], text))
    for start, end, _, text in sorted(edits, reverse=True):
        lines[start:end] = text
    return "\n".join(lines)


def extents(place: Place, older: str, newer: str) -> list[Extent]:
    """One for each statement of that name that the fix changes; nearly always there is just one."""
    found = []
    for old, new in _differing(place.function, older, newer):
        kept = {_meaning(node) for node in _nested(new)}
        unrelated = tuple(span(node) for node in _nested(old) if _meaning(node) in kept)
        found.append(Extent(place.file, place.function, *span(old), unrelated))
    return found


def owner(text: str, line: int) -> str:
    """The innermost function whose body holds the line; or else the assignment or class; or else `<module>`."""
    around = [
        name
        for name, nodes in definitions(text).items()
        for node in nodes
        if (node.body[0].lineno if isinstance(node, FunctionNode) else node.lineno) <= line <= span(node)[1]
    ]
    return max(around, key=len, default="<module>")


def span(node: ast.stmt) -> Lines:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return first, node.end_lineno or node.lineno


@lru_cache(maxsize=64)
def _parse(text: str) -> ast.Module:
    return ast.parse(text.removeprefix("\ufeff"))


def _definitions(parent: ast.AST, prefix: str, in_function: bool) -> Iterator[tuple[str, ast.stmt]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, FunctionNode | ast.ClassDef):
            yield prefix + node.name, node
            yield from _definitions(node, f"{prefix}{node.name}.", in_function or isinstance(node, FunctionNode))
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            names = [part.id for part in ast.walk(target) if isinstance(part, ast.Name)]
            if names and node.value and not in_function:
                yield prefix + names[0], node
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, prefix, in_function)


def _differing(name: str, older: str, newer: str) -> list[tuple[ast.stmt, ast.stmt]]:
    pairs = zip(definitions(older)[name], definitions(newer)[name], strict=True)
    return [(old, new) for old, new in pairs if ast.dump(old) != ast.dump(new) and _meaning(old) != _meaning(new)]


def _meaning(statement: ast.stmt) -> str:
    """The syntax tree, less docstrings and annotations."""
    return ast.dump(_Bare().visit(copy.deepcopy(statement)))


class _Bare(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return ast.Assign([node.target], self.visit(node.value)) if node.value else None

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return self.visit_FunctionDef(node)


def _nested(function: ast.stmt) -> list[ast.stmt]:
    return [node for node in ast.walk(function) if isinstance(node, FunctionNode) and node is not function]


def _text(node: ast.stmt, lines: list[str]) -> list[str]:
    first, last = span(node)
    return lines[first - 1 : last]


def _needed(users: list[ast.stmt], newer: str, older: str) -> Iterator[tuple[int, ast.stmt, list[str]]]:
    """What only the newer text has and `users` name, directly or not: the older line it follows, its node, its text."""
    missing = list(_additions(_parse(newer), _parse(older), newer.split("\n")))
    while users:
        parts = [part for user in users for part in ast.walk(user)]
        used = {part.id for part in parts if isinstance(part, ast.Name)}
        used |= {part.attr for part in parts if isinstance(part, ast.Attribute)}
        taken = [addition[1:] for addition in missing if addition[0] in used]
        missing = [addition for addition in missing if addition[0] not in used]
        yield from taken
        users = [node for _, node, _ in taken if not isinstance(node, ast.Import | ast.ImportFrom)]


def _additions(
    new: ast.Module | ast.ClassDef, old: ast.Module | ast.ClassDef, donor: list[str]
) -> Iterator[tuple[str, int, ast.stmt, list[str]]]:
    present = {name: node for node in old.body for name in _bound(node)}
    after = span(old.body[0])[0] - 1 if old.body else 0
    if ast.get_docstring(old) is not None:
        after = span(old.body[0])[1]
    for node in new.body:
        for name in _bound(node):
            if name in present:
                # Never back: an addition must follow all that came before it in the newer text.
                after = max(after, span(present[name])[1])
                if isinstance(node, ast.ClassDef) and isinstance(former := present[name], ast.ClassDef):
                    yield from _additions(node, former, donor)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                alone = copy.copy(node)
                alone.names = [alias for alias in node.names if _imported(alias) == name]
                yield name, after, node, [" " * node.col_offset + ast.unparse(alone)]
            elif isinstance(node, FunctionNode | ast.ClassDef | ast.Assign | ast.AnnAssign):
                yield name, after, node, _text(node, donor)


def _bound(node: ast.AST) -> list[str]:
    if isinstance(node, FunctionNode | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.alias):
        return [_imported(node)]
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    return [name for child in ast.iter_child_nodes(node) for name in _bound(child)]


def _imported(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]
