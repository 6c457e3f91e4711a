"""What a `for` loop computes, said in one expression: a total, a collection, an extreme or a search.

The reading is rough. It ignores `break`, for one, and leaves it to the runs to refute what is wrong.
"""

import ast
import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations.argument_conditions import joined, negated
from assertdebug.assertions.relations.forms import Relation
from assertdebug.assertions.relations.variables import Kinds, Scope, variables_in
from assertdebug.assertions.side_effects import side_effect
from assertdebug.source.names import all_names, free_names, mutated, rebound
from assertdebug.source.syntax import loops

_LONGEST = 120
_MOST_LOOPS = 12
_MOST_STEPS = 60
_NOTHING = ("0", "0.0", "''", "[]", "set()")
_REASON = "not what the loop should give"


@dataclass(frozen=True)
class _Path:
    """The way to a statement: the `for` clauses, the tests passed, and what the loop's temporaries stand for."""

    clauses: str
    tests: tuple[str, ...]
    temporaries: Mapping[str, ast.expr]

    def text(self, expression: ast.expr) -> str:
        return function_parts.unparsed(self.expanded(expression))

    def expanded(self, expression: ast.expr) -> ast.expr:
        temporaries = self.temporaries

        class Expander(ast.NodeTransformer):
            def visit_Name(self, node: ast.Name) -> ast.expr:
                return temporaries.get(node.id, node)

        expanded: ast.expr = Expander().visit(copy.deepcopy(expression))
        return expanded

    def given(self, test: str) -> "_Path":
        return replace(self, tests=(*self.tests, test))

    def each(self, item: str) -> str:
        return f"{item}{self.clauses}" + (f" if {joined('and', *self.tests)}" if self.tests else "")


def searches(scope: Scope, at_exit: Kinds) -> list[str]:
    """The conditions under which a loop returns early."""
    found = [
        f"any({joined('and', *path.tests)}{path.clauses})"
        for steps in islice(_loops(scope), _MOST_LOOPS)
        for statement, path in steps
        if isinstance(statement, ast.Return) and path.tests
    ]
    return _usable(found, scope, at_exit)


def summaries(scope: Scope, at_exit: Kinds) -> list[Relation]:
    kinds = {each.name: each.kind for each in variables_in(scope.function, at_exit)}
    found, starts = [], _starts(scope)
    for steps in islice(_loops(scope), _MOST_LOOPS):
        parts: dict[str, list[tuple[str, str, _Path]]] = {}
        for statement, path in steps:
            if update := _update(statement):
                parts.setdefault(update[0], []).append((update[1], path.text(update[2]), path))
            match statement:
                case ast.Return(value=ast.expr() as value) if path.tests and not isinstance(value, ast.Constant):
                    found.append(f"result == next(({path.each(path.text(value))}), result)")
        for name, updates in parts.items():
            found += [f"{name} == {fold}" for fold in _folds(kinds.get(name, ""), starts.get(name, "0"), updates)]
    return [(text, _REASON) for text in _usable(found, scope, at_exit)]


def _loops(scope: Scope) -> Iterator[list[tuple[ast.stmt, _Path]]]:
    end = 0
    for loop in loops(scope.function):
        is_outermost, end = loop.lineno > end, max(end, loop.end_lineno or 0)
        if isinstance(loop, ast.For) and is_outermost:
            yield list(islice(_steps([loop], _Path("", (), {})), _MOST_STEPS))


def _steps(body: Sequence[ast.stmt], path: _Path) -> Iterator[tuple[ast.stmt, _Path]]:
    for statement in body:
        match statement:
            case ast.For(target=target, iter=items, body=inner):
                clauses = f"{path.each('')} for {ast.unparse(target).strip('()')} in {path.text(items)}"
                yield from _steps(inner, replace(path, clauses=clauses, tests=()))
            case ast.If(test=test, body=inner, orelse=otherwise) if not side_effect(test):
                text = path.text(test)
                yield from _steps(inner, path.given(text))
                yield from _steps(otherwise, path.given(negated(text)))
                if isinstance(inner[-1], ast.Continue):
                    path = path.given(negated(text))
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name not in all_names(value):
                if len(path.text(value)) <= _LONGEST:
                    path = replace(path, temporaries={**path.temporaries, name: path.expanded(value)})
            case _:
                yield statement, path


def _update(statement: ast.stmt) -> tuple[str, str, ast.expr] | None:
    """The variable that gathers, how it does, and what it takes in."""
    match statement:
        case ast.AugAssign(target=ast.Name(id=name), op=ast.Add() | ast.Sub() as operator, value=value):
            return name, "+" if isinstance(operator, ast.Add) else "-", value
        case ast.Expr(ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "add"), args=[value])):
            return name, "item", value
        case ast.Assign(
            targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id="min" | "max" as fold), args=[first, second])
        ):
            return name, fold, second if ast.unparse(first) == name else first
    return None


def _starts(scope: Scope) -> dict[str, str]:
    """The first value that the function gives each variable."""
    starts: dict[str, str] = {}
    for node in ast.walk(scope.function):
        pairs: list[tuple[ast.expr, ast.expr]] = []
        match node:
            case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
                pairs = list(zip(targets, values, strict=False))
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                pairs = [(target, value)]
        for target, value in pairs:
            if isinstance(target, ast.Name) and target.id not in starts:
                starts[target.id] = function_parts.unparsed(value)
    return starts


def _folds(kind: str, start: str, updates: list[tuple[str, str, _Path]]) -> Iterator[str]:
    how, item, path = updates[0]
    before = "" if start in _NOTHING else f"{start} + "
    if how in ("min", "max"):
        yield f"{how}([{start}, *({path.each(item)})])"
        return
    if kind in ("int", "float", "number"):
        yield before + " ".join(f"{sign} sum({way.each(term)})" for sign, term, way in updates).removeprefix("+ ")
    # Branches that each take something in become one conditional expression.
    choices = [f"{term} if {way.tests[-1]} else " for _, term, way in updates[:-1] if way.tests]
    each = replace(path, tests=()).each("".join(choices) + updates[-1][1]) if choices else path.each(item)
    if kind in ("int", "float", "number") and choices:
        yield f"{before}sum({each})"
    elif kind == "str":
        yield f"{before}''.join({each})"
    elif how == "item" and kind in ("list", "set"):
        yield f"{before}[{each}]" if kind == "list" else f"{{{each}}}"


def _usable(texts: list[str], scope: Scope, at_exit: Kinds) -> list[str]:
    """Short, harmless, and made from plain data that no loop changes. Any other variable might be an iterator."""
    plain = {each.name for each in variables_in(scope.function, at_exit)}
    for loop in loops(scope.function):
        plain -= rebound(loop) | mutated(loop)
    unfit = {*function_parts.parameter_names(scope.function), *scope.rebound} - {"result"} - plain
    return [text for text in texts if len(text) <= _LONGEST and _is_harmless(text, unfit)]


def _is_harmless(text: str, unfit: set[str]) -> bool:
    try:
        tree = ast.parse(text.replace("next((", "min(("), mode="eval")
    except SyntaxError:
        return False
    used = free_names(tree.body.comparators[0] if isinstance(tree.body, ast.Compare) else tree)
    return not side_effect(tree) and unfit.isdisjoint(used)
