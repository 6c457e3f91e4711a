"""Has a statement tell the recorder of its calls, its conditions and what it reads.

That is done in a second copy of each expression, which runs only while blocks are recorded. No frame is added, and
nothing is evaluated twice.
"""

import ast
import builtins
import copy
from collections.abc import Sequence
from typing import Any, Literal

from assertdebug_probe.rendering.libraries import words_in_use
from assertdebug_probe.syntax_trees import call_of, named, own_nodes, placed

RECORDER = "__assertdebug__"
"""The recorder's name among the builtins, so that no module or function gains a variable."""
IS_ON = f"{RECORDER}.on"

Kind = Literal["read", "set", "test", "operand"]
Mark = tuple[Kind, int, tuple[str | int, ...]]
"""With its line, and its terms. A number among them stands for the operand that has it."""

_BUILTINS = frozenset(vars(builtins))
_SYMBOLS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_SYMBOLS |= {ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in"}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MOST_NODES = 400


def recorder_call(name: str, *arguments: ast.expr | str | int | None) -> ast.expr:
    return call_of(f"{RECORDER}.{name}", *arguments)


def _noted(kind: Kind, terms: Sequence[str | int], value: ast.expr, at: ast.expr | ast.stmt) -> ast.expr:
    mark: Any = (kind, at.lineno, tuple(terms))
    return placed(recorder_call("note", ast.Constant(mark), value), at)


class LineProbes(ast.NodeTransformer):
    """For one function."""

    def __init__(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        nodes = list(own_nodes(function))
        self._locals = {node.arg for node in nodes if isinstance(node, ast.arg)}
        self._locals |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        self._globals = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        self._locals -= self._globals
        self._operands = self._depth = 0
        words = (getattr(node, "attr", None) or getattr(node, "value", None) for node in nodes)
        words_in_use.update(word for word in words if type(word) is str)

    def watch(self, statement: ast.stmt) -> None:
        """Changes its own expressions in place. pytest explains a failed assert from its syntax, so that stays."""
        if isinstance(statement, ast.Assert) or type(statement).__name__ == "TypeAlias":
            return
        for field in ("value", "test", "iter", "subject", "exc"):
            plain = getattr(statement, field, None)
            if isinstance(plain, ast.expr) and sum(1 for _ in ast.walk(plain)) <= _MOST_NODES:
                watched = self._watched(statement, field, copy.deepcopy(plain))
                if ast.dump(watched) != ast.dump(plain):
                    setattr(statement, field, placed(ast.IfExp(named(IS_ON), watched, plain), plain))

    def _watched(self, statement: ast.stmt, field: str, node: ast.expr) -> ast.expr:
        if field == "test":
            return self._condition(node)
        if isinstance(statement, ast.Expr) and isinstance(node, ast.Call):
            return self._call(node, reads_the_owner=False)
        watched: ast.expr = self.visit(node)
        match statement:
            case ast.Assign(targets=[ast.Attribute() | ast.Subscript() as target]):
                return _noted("set", [ast.unparse(target)], watched, node)
        return watched

    def after(self, statement: ast.stmt, rest: Sequence[ast.stmt]) -> list[ast.stmt]:
        """Notes the variables that it sets, where the end of the block will not show them as they were then."""
        if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign) or statement.value is None:
            return []
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        parts = (part for target in targets for part in ast.walk(target))
        names = [part.id for part in parts if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]
        later = {part.id for other in rest if names for part in ast.walk(other) if isinstance(part, ast.Name)}
        notes = (_noted("set", [name], named(name), statement) for name in names if name in later | self._globals)
        return [placed(ast.Expr(ast.BoolOp(ast.And(), [named(IS_ON), note])), statement) for note in notes]

    def _condition(self, node: ast.expr) -> ast.expr:
        """Only its truth matters, and that is asked for once, as it would be anyway."""
        if isinstance(node, ast.BoolOp):
            node.values = list(map(self._condition, node.values))
            return node
        if isinstance(node, ast.Constant):
            return node
        terms: list[str | int]
        if isinstance(node, ast.Compare):
            terms = self._compared(node)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            is_compound = isinstance(node.operand, ast.BoolOp | ast.Compare)
            node.operand, term = (self._condition(node.operand), "(…)") if is_compound else self._operand(node.operand)
            terms = ["not", term]
        elif isinstance(node, ast.Call):
            terms, node = [ast.unparse(node)], self.visit(node)
        elif self._depth and isinstance(node, ast.Attribute | ast.Subscript):
            # Among the notes of a comprehension's passes, a bare `True` would belong to nothing.
            terms, node = [ast.unparse(node)], self._inside(node)
        else:
            node, term = self._operand(node)
            terms = [term]
        return _noted("test", terms, ast.IfExp(node, ast.Constant(True), ast.Constant(False)), node)

    def _compared(self, node: ast.Compare) -> list[str | int]:
        (node.left, first), *others = map(self._operand, [node.left, *node.comparators])
        node.comparators = [operand for operand, _ in others]
        pairs = zip(node.ops, others, strict=True)
        return [first, *(piece for operator, (_, term) in pairs for piece in (_SYMBOLS[type(operator)], term))]

    def _operand(self, node: ast.expr) -> tuple[ast.expr, str | int]:
        if isinstance(node, ast.Constant):
            return node, repr(node.value)
        self._operands += 1
        number = self._operands
        return _noted("operand", [number], self._inside(node), node), number

    def _inside(self, node: ast.expr) -> ast.expr:
        """Its parts are watched, and its own value is not noted as read."""
        if isinstance(node, ast.Attribute | ast.Subscript):
            node.value = self._inside(node.value)
            if isinstance(node, ast.Subscript):
                node.slice = self.visit(node.slice)
            return node
        inside: ast.expr = node if isinstance(node, ast.Name) else self.visit(node)
        return inside

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        return _noted("test", self._compared(node), node, node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test, node.body, node.orelse = self._condition(node.test), self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_global = isinstance(node.ctx, ast.Load) and node.id not in self._locals and node.id not in _BUILTINS
        return _noted("read", [node.id], node, node) if is_global else node

    def visit_Attribute(self, node: ast.Attribute | ast.Subscript) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            return node
        return _noted("read", [ast.unparse(node)], self._inside(node), node)

    visit_Subscript = visit_Attribute

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node

    def visit_Await(self, node: ast.Await) -> ast.expr:
        node.value = self.visit(node.value)
        match node.value:
            case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr="called"), args=[call]) if (
                owner == RECORDER
            ):
                node.value = call
                return placed(recorder_call("called", node), node)
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return self._call(node, reads_the_owner=True)

    def _call(self, node: ast.Call, reads_the_owner: bool) -> ast.expr:
        if isinstance(node.func, ast.Attribute) and reads_the_owner:
            node.func.value = self.visit(node.func.value)
        else:
            node.func = self._inside(node.func)
        node.args = list(map(self.visit, node.args))
        node.keywords = list(map(self.visit, node.keywords))
        if isinstance(node.func, ast.Name) and node.func.id in _BUILTINS:
            return node
        node.func = placed(recorder_call("calling", node.func, node.lineno, len(node.args + node.keywords)), node.func)
        for index, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                argument.value = recorder_call("passing", "*", argument.value)
            else:
                node.args[index] = recorder_call("passing", "", argument)
        for keyword in node.keywords:
            keyword.value = recorder_call("passing", f"{keyword.arg}=" if keyword.arg else "**", keyword.value)
        return placed(recorder_call("called", node), node)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, _COMPREHENSIONS):
            return super().generic_visit(node)
        node.generators[0].iter = self.visit(node.generators[0].iter)
        if self._depth < 2:  # Each level doubles the code.
            self._depth += 1
            for clause in node.generators:
                clause.ifs = [_while_there_is_room(test, self._condition(copy.deepcopy(test))) for test in clause.ifs]
            for field in ("elt", "key", "value"):
                if (plain := getattr(node, field, None)) and not isinstance(plain, ast.Starred):
                    setattr(node, field, _while_there_is_room(plain, self.visit(copy.deepcopy(plain))))
            self._depth -= 1
        return node


def _while_there_is_room(plain: ast.expr, watched: ast.expr) -> ast.expr:
    """A comprehension may have millions of passes."""
    if ast.dump(plain) == ast.dump(watched):
        return plain
    return placed(ast.IfExp(named(f"{RECORDER}.has_room"), watched, plain), plain)
