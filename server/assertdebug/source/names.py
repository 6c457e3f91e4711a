"""The one analysis of names: which of them a piece of code binds, reads, looks up outside itself and changes."""

import ast
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Literal

from assertdebug.source.syntax import SCOPES, FunctionNode, called_name, own_nodes

# These finish with a generator or a `key` function before they return, so neither outlives the call.
_CONSUMERS = frozenset(
    {"all", "any", "dict", "extend", "frozenset", "join", "list", "max", "min", "next", "set", "sort", "sorted"}
    | {"sum", "tuple", "update"}
)
_MUTATORS = {*dir(list), *dir(set), *dir(dict), *dir(deque)} - {*dir(tuple), *dir(frozenset), *dir(MappingProxyType)}
_MUTATING_FUNCTIONS = frozenset(["heapify", "heappop", "heappush", "insort", "shuffle"])
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_Scope = FunctionNode | ast.ClassDef | ast.Lambda | Comprehension
Sort = Literal["function", "class", "import", "value"]


def bound_by(node: ast.AST) -> str | None:
    """The name that this very node binds: as a target, a parameter, an import, a definition or a capture."""
    match node:
        case ast.Name():
            return node.id if isinstance(node.ctx, ast.Store) else None
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    name = getattr(node, "name", None)
    return name if isinstance(name, str) else None


def bound_in(*nodes: ast.AST) -> set[str]:
    """What they leave bound in the scope where they stand. An `except` unbinds its name again."""
    return {name for node, name in _bindings(nodes) if not isinstance(node, ast.ExceptHandler)}


def _locals_of(*nodes: ast.AST) -> set[str]:
    return {name for _, name in _bindings(nodes)}


def _bindings(nodes: Iterable[ast.AST]) -> list[tuple[ast.AST, str]]:
    every = [inner for node in nodes for inner in (node, *(() if isinstance(node, SCOPES) else own_nodes(node)))]
    hidden = {name for node in every if isinstance(node, ast.comprehension) for name in ast.walk(node.target)}
    return [(node, name) for node in every if node not in hidden and (name := bound_by(node))]


def bound_anywhere(node: ast.AST) -> set[str]:
    return {name for inner in ast.walk(node) if (name := bound_by(inner))}


def stored_names(node: ast.AST) -> list[str]:
    """Each assignment to a variable, in any scope, the outermost first."""
    return [name.id for name in _names_in(node) if isinstance(name.ctx, ast.Store)]


def loaded_names(node: ast.AST) -> list[str]:
    """Each reading of a variable, in any scope."""
    return [name.id for name in _names_in(node) if isinstance(name.ctx, ast.Load)]


def names_used(node: ast.AST) -> set[str]:
    """The variables that it mentions, in any scope."""
    return {name.id for name in _names_in(node)}


def all_names(node: ast.AST) -> set[str]:
    """Every name that a new variable must keep clear of."""
    return names_used(node) | bound_anywhere(node)


def _names_in(node: ast.AST) -> Iterator[ast.Name]:
    return (inner for inner in ast.walk(node) if isinstance(inner, ast.Name))


def declared(scope: ast.AST, kind: type[ast.Global] | type[ast.Nonlocal]) -> set[str]:
    return {name for node in own_nodes(scope) if isinstance(node, kind) for name in node.names}


def module_names(statements: Iterable[ast.stmt]) -> dict[str, Sort]:
    """What these statements define outright. An import keeps its dots, as `os.path`."""
    names: dict[str, Sort] = {}
    imports: dict[str, Sort] = {}
    for node in statements:
        if isinstance(node, FunctionNode | ast.ClassDef):
            names[node.name] = "class" if isinstance(node, ast.ClassDef) else "function"
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names |= dict.fromkeys(stored_names(node), "value")
        elif isinstance(node, ast.Import | ast.ImportFrom):
            imports |= {alias.asname or alias.name: "import" for alias in node.names}
    return names | imports


def free_names(node: ast.AST) -> list[str]:
    """What it looks up outside itself, in the order of the text. That includes a function's own name."""
    own = set() if isinstance(node, FunctionNode) else _locals_of(node)
    return list(dict.fromkeys(name for _, _, name in sorted(_lookups([node], own, own))))


def _lookups(nodes: Iterable[ast.AST], local: set[str], inherited: set[str]) -> Iterator[tuple[int, int, str]]:
    """`inherited` is what inner scopes see, which leaves out the names of a class's body."""
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name | ast.Global):
            names = node.names if isinstance(node, ast.Global) else [node.id]
            yield from ((node.lineno, node.col_offset, name) for name in names if name not in local)
        elif isinstance(node, _Scope):
            outside, inside, own = _scope(node)
            typed = {parameter.name for parameter in getattr(node, "type_params", ())}
            seen = (inherited | own | typed | declared(node, ast.Nonlocal)) - declared(node, ast.Global)
            yield from _lookups(outside, local | typed, inherited | typed)
            yield from _lookups(inside, seen, inherited | typed if isinstance(node, ast.ClassDef) else seen)
        else:
            waiting += ast.iter_child_nodes(node)


def _scope(node: _Scope) -> tuple[list[ast.AST], list[ast.AST], set[str]]:
    """Its parts that run where it stands, those that run in its own scope, and that scope's names."""
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, Comprehension):
        first, own = node.generators[0], bound_in(*(clause.target for clause in node.generators))
        return [first.iter], [first.target, *first.ifs, *(child for child in children if child is not first)], own
    body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
    inside = set(body)
    own = _locals_of(*body) | (set() if isinstance(node, ast.ClassDef) else _parameter_names(node))
    return [child for child in children if child not in inside], body, own


def _parameter_names(function: FunctionNode | ast.Lambda) -> set[str]:
    return {child.arg for child in ast.iter_child_nodes(function.args) if isinstance(child, ast.arg)}


def rebound(scope: ast.AST) -> set[str]:
    """The names and attributes, such as `self.total`, that are assigned to."""
    return {
        ast.unparse(node)
        for node in own_nodes(scope)
        if isinstance(node, ast.Name | ast.Attribute) and not isinstance(node.ctx, ast.Load)
    }


def mutated(scope: ast.AST) -> set[str]:
    """The names and attributes whose objects may be changed in place."""
    found = set()
    for node in ast.walk(scope):
        match node:
            case ast.Subscript(value=changed, ctx=ast.Store() | ast.Del()):
                pass
            case ast.Call(func=ast.Attribute(value=changed, attr=method)) if method in _MUTATORS:
                pass
            case ast.Call(args=[changed, *_]) if called_name(node) in _MUTATING_FUNCTIONS:
                pass
            case ast.AugAssign(target=changed, value=ast.List() | ast.Set() | ast.ListComp()):
                pass
            case _:
                continue
        while isinstance(changed, ast.Subscript):
            changed = changed.value
        found.add(ast.unparse(changed))
    return found


def roots(node: ast.expr) -> set[str]:
    """The variables that a target or a callee starts from: `a` and `c` in `a.b[i], *c`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred):
        node = node.value
    if isinstance(node, ast.Tuple | ast.List):
        return {name for item in node.elts for name in roots(item)}
    return {node.id} if isinstance(node, ast.Name) else set()


def read_by(statement: ast.stmt) -> set[str]:
    """The variables that it reads; for a branch or a loop, in its header alone."""
    return usage_of(getattr(statement, "test", None) or getattr(statement, "iter", statement)).reads


def written_by(statement: ast.stmt) -> set[str]:
    """The variables that an assignment or a loop's header binds, or whose objects it or a call may change."""
    match statement:
        case ast.Assign(targets=targets):
            return {name for target in targets for name in roots(target)}
        case ast.AugAssign(target=target) | ast.AnnAssign(target=target) | ast.For(target=target):
            return roots(target)
        case ast.Expr(value=ast.Call(func=callee)):
            return roots(callee)
    return set()


def data_names(statement: ast.stmt) -> set[str]:
    """The variables that it mentions other than to call them. `self` gives way to its attributes, as `self.total`."""
    nodes = list(own_nodes(statement))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    data = [node for node in nodes if node not in called]
    own = (node for node in data if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self")
    return {node.id for node in data if isinstance(node, ast.Name)} - {"self"} | {f"self.{node.attr}" for node in own}


@dataclass
class Usage:
    """`reads` leaves out what the same code bound first. `binds` are certain, and `writes` only possible.

    `captures` may be read at any later time, through a closure; `shared` may be rebound at any later time.
    """

    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    writes: set[str] = field(default_factory=set)
    deletes: set[str] = field(default_factory=set)
    captures: set[str] = field(default_factory=set)
    shared: set[str] = field(default_factory=set)

    @property
    def mentions(self) -> set[str]:
        return self.reads | self.writes


def usage_of(*nodes: ast.AST | None) -> Usage:
    """The nodes are taken to run in the order given."""
    reader = _Reader()
    reader.visit_all(nodes)
    return reader.usage


class _Reader(ast.NodeVisitor):
    def __init__(self) -> None:
        self.usage = Usage()
        self._certain = True
        self._consumed: set[ast.AST] = set()

    def visit_all(self, nodes: Iterable[ast.AST | None], certain: bool = True) -> None:
        outer, self._certain = self._certain, self._certain and certain
        for node in filter(None, nodes):
            self.visit(node)
        self._certain = outer

    def _read(self, names: set[str]) -> None:
        self.usage.reads |= names - self.usage.binds

    def _write(self, name: str | None) -> None:
        if name:
            self.usage.writes.add(name)
            if self._certain:
                self.usage.binds.add(name)

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Store):
            self._write(node.id)
            return
        self._read({node.id})
        if isinstance(node.ctx, ast.Del):
            self.usage.writes.add(node.id)
            self.usage.deletes.add(node.id)

    def visit_Assign(self, node: ast.Assign) -> None:
        self.visit_all([node.value, *node.targets])

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self.visit_all([node.value, node.target])

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value or not isinstance(node.target, ast.Name):
            self.visit_all([node.value, node.target])

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._read({node.target.id})
        self.visit_all([node.value, node.target])

    def visit_BoolOp(self, node: ast.BoolOp) -> None:
        self.visit(node.values[0])
        self.visit_all(node.values[1:], certain=False)

    def visit_IfExp(self, node: ast.IfExp) -> None:
        self.visit(node.test)
        self.visit_all([node.body, node.orelse], certain=False)

    def visit_Compare(self, node: ast.Compare) -> None:
        self.visit_all([node.left, node.comparators[0]])
        self.visit_all(node.comparators[1:], certain=False)

    def visit_Dict(self, node: ast.Dict) -> None:
        self.visit_all(part for pair in zip(node.keys, node.values, strict=True) for part in pair)

    def visit_Assert(self, node: ast.Assert) -> None:
        self.visit_all([node.test, node.msg], certain=False)

    def visit_Call(self, node: ast.Call) -> None:
        if called_name(node) in _CONSUMERS:
            self._consumed.update(value for value in node.args[:1] if isinstance(value, ast.GeneratorExp))
            self._consumed.update(keyword.value for keyword in node.keywords if keyword.arg == "key")
        self.generic_visit(node)

    def generic_visit(self, node: ast.AST) -> None:
        if isinstance(node, Comprehension):
            self._comprehension(node)
        elif isinstance(node, FunctionNode | ast.Lambda):
            self._function(node)
        else:
            super().generic_visit(node)
        if not isinstance(node, ast.arg):
            self._write(bound_by(node))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.visit_all([*node.decorator_list, *node.bases, *node.keywords])
        inner = usage_of(*node.body)
        self._capture(inner.reads | inner.captures, inner.shared | declared(node, ast.Nonlocal))
        self._write(node.name)

    def _function(self, node: FunctionNode | ast.Lambda) -> None:
        self.visit_all([*getattr(node, "decorator_list", ()), node.args, getattr(node, "returns", None)])
        inner = usage_of(node.body) if isinstance(node, ast.Lambda) else usage_of(*node.body)
        outer = declared(node, ast.Nonlocal)
        own = (inner.writes | _parameter_names(node) | declared(node, ast.Global)) - outer
        if node in self._consumed:
            self._read(inner.reads - own)
        else:
            self._capture(inner.mentions - own, (inner.shared | outer) - own)

    def _comprehension(self, node: Comprehension) -> None:
        first, *others = node.generators
        self.visit(first.iter)
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        reader = _Reader()
        reader.visit_all([*first.ifs, *others, *results], certain=False)
        inner, own = reader.usage, bound_in(*(generator.target for generator in node.generators))
        self._read(inner.reads - own)
        self.usage.writes |= inner.writes - own
        self._capture(inner.captures - own, inner.shared - own)
        if isinstance(node, ast.GeneratorExp) and node not in self._consumed:
            self._capture(inner.mentions - own, inner.writes - own)

    def _capture(self, names: set[str], shared: set[str]) -> None:
        self._read(names | shared)
        self.usage.captures |= names
        self.usage.shared |= shared
