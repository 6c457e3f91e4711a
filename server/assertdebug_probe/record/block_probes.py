"""Adds recording calls to a function's syntax tree, at the block boundaries that the server found. Lines stay."""

import ast
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from assertdebug_probe.protocol.set_up import TracedFunction
from assertdebug_probe.record.line_probes import IS_ON, LineProbes, recorder_call
from assertdebug_probe.syntax_trees import SCOPES, named, own_nodes, placed

_READS_ITS_FRAME = frozenset({"locals", "vars", "exec", "eval"})


class Site(NamedTuple):
    """A block of a traced function. Its number in the recorder's list of sites is what a probe passes."""

    function: str
    path: str
    line: int
    end_line: int


def instrument(tree: ast.Module, functions: Sequence[TracedFunction], sites: list[Site], is_bare: bool = False) -> None:
    """Changes `tree` in place and appends to `sites`. Bare code only counts, and a debugger can step through it."""
    by_line = {function["line"]: function for function in functions}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno in by_line:
            _Instrumenter(node, by_line[node.lineno], sites, is_bare).run()


class _Instrumenter:
    def __init__(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef, function: TracedFunction, sites: list[Site], is_bare: bool
    ) -> None:
        self._node, self._sites = node, sites
        self._lines = None if is_bare else LineProbes(node)
        self._entry = len(sites)
        sites.append(Site(function["qualname"], function["path"], node.lineno, node.lineno))
        self._starts: dict[tuple[int, int], int] = {}
        for line, column, end_line in function["blocks"]:
            self._starts[line, column] = len(sites)
            sites.append(Site(function["qualname"], function["path"], line, end_line))
        self._names = [] if is_bare else self._names_to_read()

    def run(self) -> None:
        node = self._node
        docstring = node.body[:1] if ast.get_docstring(node, clean=False) is not None else []
        if self._lines is None:
            body = self._statements(node.body[len(docstring) :], None)
            node.body = [
                *docstring,
                placed(ast.Expr(recorder_call("enter", self._entry)), (body or docstring)[0]),
                *body,
            ]
            return
        falling_off = placed(ast.Expr(recorder_call("returning", None)), node.body[-1])
        body = [*self._statements(node.body[len(docstring) :], None), falling_off]
        first = node.body[0]
        # A bare `raise` leaves the traceback as it was.
        raised = ast.ExceptHandler(None, None, [ast.Expr(recorder_call("raising")), ast.Raise()])
        guarded = ast.Try(body, [raised], [], self._reading([ast.Expr(recorder_call("leave"))]))
        enter = self._reading([ast.Expr(recorder_call("enter", self._entry))])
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
        reads: list[ast.stmt] = [ast.Expr(recorder_call("start_reading"))]
        for name in self._names:
            read = ast.Expr(recorder_call("read", name, ast.Name(name, ast.Load())))
            reads.append(
                ast.Try([read], [ast.ExceptHandler(ast.Name("NameError", ast.Load()), None, [ast.Pass()])], [], [])
            )
        return [ast.If(named(IS_ON), reads, []), *probes]

    def _probe(self, site: int, at: ast.stmt) -> list[ast.stmt]:
        probe = ast.Expr(ast.BoolOp(ast.Or(), [recorder_call("skip"), recorder_call("at", site)]))
        return [placed(statement, at) for statement in self._reading([probe])]

    def _statements(self, statements: list[ast.stmt], loop: tuple[int, ast.stmt] | None) -> list[ast.stmt]:
        """`loop` is the header that a `continue` here goes straight to."""
        result: list[ast.stmt] = []
        end = 0
        for at, statement in enumerate(statements):
            site = self._starts.get((statement.lineno, statement.col_offset))
            if site is not None:
                result += self._probe(site, statement)
                end = self._sites[site].end_line
            rest = list(takewhile(lambda later: later.lineno <= end, islice(statements, at + 1, None)))  # noqa: B023
            bindings = self._lines.after(statement, rest) if self._lines else []
            if isinstance(statement, ast.Continue) and loop:
                result += self._probe(*loop)
            if not isinstance(statement, SCOPES):
                self._descend(statement, site, loop)
            result += [statement, *bindings]
        return result

    def _descend(self, statement: ast.stmt, site: int | None, loop: tuple[int, ast.stmt] | None) -> None:
        if self._lines:
            self._lines.watch(statement)
        if isinstance(statement, ast.Return) and statement.value:
            statement.value = placed(recorder_call("returning", statement.value), statement.value)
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
            if isinstance(holder, ast.ExceptHandler) and self._lines:
                holder.body.insert(0, placed(ast.Expr(recorder_call("catching")), holder.body[0]))
