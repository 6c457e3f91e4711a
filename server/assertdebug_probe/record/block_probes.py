"""Adds recording calls to a function's syntax tree, at the block boundaries that the server found. Lines stay."""

import ast
import builtins
import copy
from collections.abc import Sequence
from typing import NamedTuple

from assertdebug_probe.protocol.set_up import TracedFunction
from assertdebug_probe.syntax_trees import SCOPES, call_of, named, own_nodes, placed

RECORDER = "__assertdebug__"
"""The recorder's name among the builtins, so that no module or function gains a variable."""

_READS_ITS_FRAME = frozenset({"locals", "vars", "exec", "eval"})
_BUILTINS = frozenset(vars(builtins))
_IS_ON = f"{RECORDER}.on"


class Site(NamedTuple):
    """A block of a traced function. Its number in the recorder's list of sites is what a probe passes."""

    function: str
    path: str
    line: int
    end_line: int


def instrument(tree: ast.Module, functions: Sequence[TracedFunction], sites: list[Site]) -> None:
    """Changes `tree` in place and appends to `sites`."""
    by_line = {function["line"]: function for function in functions}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno in by_line:
            _Instrumenter(node, by_line[node.lineno], sites).run()


def _call(name: str, *arguments: ast.expr | str | int | None) -> ast.expr:
    return call_of(f"{RECORDER}.{name}", *arguments)


class _Instrumenter:
    def __init__(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, function: TracedFunction, sites: list[Site]
    ) -> None:
        self._node = node
        self._entry = len(sites)
        sites.append(Site(function["qualname"], function["path"], node.lineno, node.lineno))
        self._starts: dict[tuple[int, int], int] = {}
        for line, column, end_line in function["blocks"]:
            self._starts[line, column] = len(sites)
            sites.append(Site(function["qualname"], function["path"], line, end_line))
        self._names = self._names_to_read()

    def run(self) -> None:
        node = self._node
        docstring = node.body[:1] if ast.get_docstring(node, clean=False) is not None else []
        falling_off = placed(ast.Expr(_call("returning", None)), node.body[-1])
        body = [*self._statements(node.body[len(docstring) :], None), falling_off]
        first = node.body[0]
        # A bare `raise` leaves the traceback as it was.
        raised = ast.ExceptHandler(None, None, [ast.Expr(_call("raising")), ast.Raise()])
        guarded = ast.Try(body, [raised], [], self._reading([ast.Expr(_call("leave"))]))
        enter = self._reading([ast.Expr(_call("enter", self._entry))])
        declarations = self._hoist_declarations(guarded)
        node.body = [*docstring, *declarations, *(placed(statement, first) for statement in (*enter, guarded))]

    def _hoist_declarations(self, body: ast.Try) -> list[ast.stmt]:
        """`global` and `nonlocal` must precede the reads that `_reading` adds."""
        if not self._names:
            return []
        found: list[ast.stmt] = []
        for parent in [body, *(node for node in own_nodes(body) if not isinstance(node, SCOPES))]:
            for _, children in ast.iter_fields(parent):
                for index, child in enumerate(children) if isinstance(children, list) else ():
                    if isinstance(child, ast.Global | ast.Nonlocal):
                        found.append(child)
                        children[index] = ast.copy_location(ast.Pass(), child)
        return found

    def _names_to_read(self) -> list[str]:
        """Before 3.13, reading a frame rewrites the dict that `locals()` gave out. Such functions are read by name."""
        nodes = list(own_nodes(self._node))
        if not any(isinstance(node, ast.Name) and node.id in _READS_ITS_FRAME for node in nodes):
            return []
        stored = (node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        return list(dict.fromkeys([*(node.arg for node in nodes if isinstance(node, ast.arg)), *stored])) or ["_"]

    def _reading(self, probes: list[ast.stmt]) -> list[ast.stmt]:
        if not self._names:
            return probes
        reads: list[ast.stmt] = [ast.Expr(_call("start_reading"))]
        for name in self._names:
            read = ast.Expr(_call("read", name, ast.Name(name, ast.Load())))
            reads.append(
                ast.Try([read], [ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [ast.Pass()])], [], [])
            )
        return [ast.If(named(_IS_ON), reads, []), *probes]

    def _probe(self, site: int, at: ast.stmt) -> list[ast.stmt]:
        probe = ast.Expr(ast.BoolOp(ast.Or(), [_call("skip"), _call("at", site)]))
        return [placed(statement, at) for statement in self._reading([probe])]

    def _statements(self, statements: list[ast.stmt], loop: tuple[int, ast.stmt] | None) -> list[ast.stmt]:
        """`loop` is the header that a `continue` here goes straight to."""
        result: list[ast.stmt] = []
        for statement in statements:
            site = self._starts.get((statement.lineno, statement.col_offset))
            if site is not None:
                result += self._probe(site, statement)
            if isinstance(statement, ast.Continue) and loop:
                result += self._probe(*loop)
            if not isinstance(statement, SCOPES):
                self._descend(statement, site, loop)
            result.append(statement)
        return result

    def _descend(self, statement: ast.stmt, site: int | None, loop: tuple[int, ast.stmt] | None) -> None:
        for field in ("value", "test", "iter", "subject", "exc"):
            if (
                isinstance(expression := getattr(statement, field, None), ast.expr)
                and type(statement).__name__ != "TypeAlias"
            ):
                setattr(statement, field, _watch_calls(expression, isinstance(statement, ast.Assert)))
        if isinstance(statement, ast.Return) and statement.value:
            statement.value = placed(_call("returning", statement.value), statement.value)
        if isinstance(statement, ast.For | ast.AsyncFor | ast.While) and site is not None:
            statement.body = self._statements(statement.body, (site, statement)) + self._probe(site, statement)
            statement.orelse = self._statements(statement.orelse, loop)
            return
        if getattr(statement, "finalbody", None):
            loop = None
        for holder in (statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                if isinstance(body := getattr(holder, field, None), list):
                    setattr(holder, field, self._statements(body, loop))
            if isinstance(holder, ast.ExceptHandler):
                holder.body.insert(0, placed(ast.Expr(_call("catching")), holder.body[0]))


def _watch_calls(expression: ast.expr, in_assert: bool) -> ast.expr:
    """A second copy of the expression, used while recording, shows its calls to the recorder. No frame is added."""
    nodes = list(ast.walk(expression))
    # pytest explains a failed assert from its syntax; a generator outlives the block that made it.
    if in_assert or not any(map(_may_call_the_project, nodes)):
        return expression
    watched = _CallWatcher().visit(copy.deepcopy(expression))
    return placed(ast.IfExp(named(_IS_ON), watched, expression), expression)


def _may_call_the_project(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and not (isinstance(node.func, ast.Name) and node.func.id in _BUILTINS)


class _CallWatcher(ast.NodeTransformer):
    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node

    def visit_Await(self, node: ast.Await) -> ast.expr:
        if isinstance(node.value, ast.Call) and _may_call_the_project(node.value):
            node.value = self._announced(node.value)
            return placed(_call("called", node), node)
        self.generic_visit(node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if _may_call_the_project(node):
            return placed(_call("called", self._announced(node)), node)
        self.generic_visit(node)
        return node

    def _announced(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        node.func = ast.copy_location(_call("calling", node.func), node.func)
        for index, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                argument.value = _call("passing", "*", argument.value)
            else:
                node.args[index] = _call("passing", "", argument)
        for keyword in node.keywords:
            keyword.value = _call("passing", f"{keyword.arg}=" if keyword.arg else "**", keyword.value)
        return node
