"""Which variables a piece of code reads, binds and keeps hold of."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field

from assertdebug.source.syntax import FunctionNode, own_nodes

# These finish with a generator or a `key` function before they return, so neither outlives the call.
_CONSUMERS = frozenset(
    {"all", "any", "dict", "extend", "frozenset", "join", "list", "max", "min", "next", "set", "sort", "sorted"}
    | {"sum", "tuple", "update"}
)
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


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


def declared(function: ast.AST, kind: type[ast.Global] | type[ast.Nonlocal]) -> set[str]:
    return {name for node in own_nodes(function) if isinstance(node, kind) for name in node.names}


def called_name(call: ast.Call) -> str:
    """The last name in what is called: `join` for `", ".join(...)`."""
    return call.func.id if isinstance(call.func, ast.Name) else getattr(call.func, "attr", "")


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

    def visit_alias(self, node: ast.alias) -> None:
        self._write(node.asname or node.name.partition(".")[0])

    def generic_visit(self, node: ast.AST) -> None:
        if isinstance(node, Comprehension):
            self._comprehension(node)
        elif isinstance(node, FunctionNode | ast.Lambda):
            self._function(node)
        else:
            super().generic_visit(node)
        if isinstance(node, ast.MatchAs | ast.MatchStar | ast.ExceptHandler | FunctionNode):
            self._write(node.name)
        elif isinstance(node, ast.MatchMapping):
            self._write(node.rest)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self.visit_all([*node.decorator_list, *node.bases, *node.keywords])
        inner = usage_of(*node.body)
        self._capture(inner.reads | inner.captures, inner.shared | declared(node, ast.Nonlocal))
        self._write(node.name)

    def _function(self, node: FunctionNode | ast.Lambda) -> None:
        self.visit_all([*getattr(node, "decorator_list", ()), node.args, getattr(node, "returns", None)])
        inner = usage_of(node.body) if isinstance(node, ast.Lambda) else usage_of(*node.body)
        outer = declared(node, ast.Nonlocal)
        arguments = {child.arg for child in ast.iter_child_nodes(node.args) if isinstance(child, ast.arg)}
        own = (inner.writes | arguments | declared(node, ast.Global)) - outer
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
        inner, own = reader.usage, usage_of(*(generator.target for generator in node.generators)).writes
        self._read(inner.reads - own)
        self.usage.writes |= inner.writes - own
        self._capture(inner.captures - own, inner.shared - own)
        if isinstance(node, ast.GeneratorExp) and node not in self._consumed:
            self._capture(inner.mentions - own, inner.writes - own)

    def _capture(self, names: set[str], shared: set[str]) -> None:
        self._read(names | shared)
        self.usage.captures |= names
        self.usage.shared |= shared
