"""Reads what a function's arguments must be like for each of its branches to be taken."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import count, islice

from assertdebug.source.names import bound_in, mutated, names_used, stored_names
from assertdebug.source.syntax import SCOPES, FunctionNode, called_name, is_try, own_nodes, parameters, parse
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target

PICK = "#"
"""Starts the name that stands for a loop's place: in `for x in xs`, `x` is `xs[#1]`."""
_LONGEST_WAY = 12
_MOST_NODES = 200
_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)

Condition = tuple[ast.expr, bool]
Goal = tuple[Condition, ...]
"""The tests on the way to a branch and how each must come out, its own test last."""
_Meanings = dict[str, ast.expr]


@dataclass(frozen=True)
class Conditions:
    """In terms of the parameters, as far as temporaries and the file's constants can be written out.

    `limits` are the other constant expressions in the function and its helpers: any may be a threshold or a marker.
    """

    goals: tuple[Goal, ...]
    limits: tuple[ast.expr, ...]


@lru_cache(maxsize=8)
def conditions_of(target: Target) -> Conditions:
    function, module = function_node(target), parse(target.source)
    reader = _Reader(function)
    known = _constants(module.body, {})
    for owner in (node for node in module.body if isinstance(node, ast.ClassDef) and function in node.body):
        members = _constants(owner.body, known).items() - known.items()
        known |= {f"{holder}.{name}": value for name, value in members for holder in ("self", "cls", owner.name)}
    local = reader.parameters.union(stored_names(function))
    try:
        reader.read(function.body, (), {name: value for name, value in known.items() if name not in local})
    except RecursionError:
        reader.goals.clear()
    return Conditions(tuple(reader.goals), tuple(_limits(function, module, known)))


def compared(left: ast.expr, order: type[ast.cmpop], right: ast.expr) -> ast.Compare:
    return ast.Compare(left, [order()], [right])


def called(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name), list(arguments), [])


def _constants(statements: Sequence[ast.stmt], outer: _Meanings) -> _Meanings:
    known = dict(outer)
    for node in statements:
        match node:
            case ast.Assign([ast.Name(id=name)], value) | ast.AnnAssign(ast.Name(id=name), _, ast.expr() as value):
                if _is_small(meaning := _written_out(value, known)):
                    known[name] = meaning
    return known


def _limits(function: FunctionNode, module: ast.Module, known: _Meanings) -> Iterator[ast.expr]:
    callees = {called_name(node) for node in ast.walk(function) if isinstance(node, ast.Call)} - {function.name}
    tops = [inner for top in module.body for inner in (top.body if isinstance(top, ast.ClassDef) else [top])]
    waiting: list[ast.AST] = [function, *(top for top in tops if isinstance(top, FunctionNode) and top.name in callees)]
    for node in waiting:
        if isinstance(node, ast.Constant):
            yield node
        elif meaning := known.get(_dotted(node)):
            yield meaning
            waiting += getattr(meaning, "elts", getattr(meaning, "keys", []))
        elif node and not isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr) and not _is_docstring(node):
            waiting += ast.iter_child_nodes(node)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _dotted(node: ast.AST) -> str:
    match node:
        case ast.Name(id=name):
            return name
        case ast.Attribute(ast.Name(id=name), attribute):
            return f"{name}.{attribute}"
    return ""


def _is_small(node: ast.expr) -> bool:
    return next(islice(ast.walk(node), _MOST_NODES, None), None) is None


def _written_out(node: ast.expr, meanings: _Meanings) -> ast.expr:
    """A copy, since the tree is shared."""

    def copied(part: object) -> object:
        if isinstance(part, list):
            return list(map(copied, part))
        if not isinstance(part, ast.AST):
            return part
        if isinstance(part, ast.NamedExpr):
            return copied(part.value)
        return meanings.get(_dotted(part)) or type(part)(**{name: copied(v) for name, v in ast.iter_fields(part)})

    result = copied(node) if _is_small(node) else ast.Name("?")
    assert isinstance(result, ast.expr)
    return result


class _Reader:
    """The reading is rough: it only suggests inputs, and runs show what they reach."""

    def __init__(self, function: FunctionNode) -> None:
        self.goals: list[Goal] = []
        self.parameters = {parameter.arg for parameter in parameters(function)}
        self._picks = count()

    def read(self, statements: Sequence[ast.stmt], way: Goal, meanings: _Meanings) -> None:
        meanings = dict(meanings)
        for node in statements:
            if isinstance(node, ast.For | ast.AsyncFor | ast.While):
                self._forget(node, meanings)
            way = self._statement(node, way, meanings)[-_LONGEST_WAY:]
            match node:
                case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                    self._bind(target, _written_out(value, meanings), meanings)
                case ast.AugAssign(target, operator, value):
                    self._bind(target, _written_out(ast.BinOp(target, operator, value), meanings), meanings)
                case _:
                    self._forget(node, meanings)

    def _statement(self, node: ast.stmt, way: Goal, meanings: _Meanings) -> Goal:
        """Returns the way on to the next statement."""
        match node:
            case ast.If(test, body, otherwise) | ast.While(test, body, otherwise):
                taken, skipped = self._fork(test, way, meanings)
                self.read(body, taken, meanings)
                self.read(otherwise, skipped, meanings)
                return skipped if isinstance(body[-1], _JUMPS) else way
            case ast.For(target, items, body, otherwise) | ast.AsyncFor(target, items, body, otherwise):
                self._expression(items, way, meanings)
                self.read(body, way, self._each(target, items, meanings))
                self.read(otherwise, way, meanings)
            case ast.Match(subject, cases):
                for case in cases:
                    test = ast.BoolOp(ast.And(), [_as_test(subject, case.pattern), *filter(None, [case.guard])])
                    self.read(case.body, self._fork(test, way, meanings)[0], meanings)
            case ast.With(body=body) | ast.AsyncWith(body=body):
                self.read(body, way, meanings)
            case ast.Assert(test):
                return (*way, (_written_out(test, meanings), True))
            case _ if is_try(node):
                for block in (node.body, *(handler.body for handler in node.handlers), node.orelse, node.finalbody):
                    self.read(block, way, meanings)
            case _:
                self._expression(node, way, meanings)
        return way

    def _fork(self, test: ast.expr, way: Goal, meanings: _Meanings) -> tuple[Goal, Goal]:
        for node in ast.walk(test):
            if isinstance(node, ast.NamedExpr):
                self._bind(node.target, _written_out(node.value, meanings), meanings)
        self._expression(test, way, meanings, is_test=True)
        written = _written_out(test, meanings)
        ways = (*way, (written, True)), (*way, (written, False))
        self.goals += ways if names_used(written) & self.parameters else ()
        return ways

    def _expression(self, node: ast.AST, way: Goal, meanings: _Meanings, is_test: bool = False) -> None:
        """The choices that are made inside an expression, also by a slice, a limit or a lookup."""
        match node:
            case _ if isinstance(node, SCOPES):
                return
            case ast.IfExp(test, body, otherwise):
                for branch, onward in zip((body, otherwise), self._fork(test, way, meanings), strict=True):
                    self._expression(branch, onward, meanings)
                return
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                for clause in node.generators:
                    meanings = self._each(clause.target, clause.iter, meanings)
                    for test in clause.ifs:
                        way = self._fork(test, way, meanings)[0]
                self._expression(node.value if isinstance(node, ast.DictComp) else node.elt, way, meanings)
                return
        hidden = None if is_test else _hidden_test(node)
        if hidden is node and isinstance(node, ast.expr):
            self._fork(node, way, meanings)
            return
        if hidden and names_used(written := _written_out(hidden, meanings)) & self.parameters:
            self.goals.append((*way, (written, True)))
        for child in ast.iter_child_nodes(node):
            self._expression(child, way, meanings, is_test and isinstance(node, ast.BoolOp | ast.UnaryOp))

    def _each(self, target: ast.expr, items: ast.expr, meanings: _Meanings) -> _Meanings:
        inside = dict(meanings)
        self._bind(target, _item(_written_out(items, meanings), ast.Name(f"{PICK}{next(self._picks)}")), inside)
        return inside

    def _bind(self, target: ast.expr, value: ast.expr, meanings: _Meanings) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            for index, part in enumerate(target.elts):
                given = value.elts[index : index + 1] if isinstance(value, ast.Tuple) else []
                self._bind(part, given[0] if given else ast.Subscript(value, ast.Constant(index)), meanings)
        elif isinstance(target, ast.Name) and _is_small(value):
            meanings[target.id] = value
        elif isinstance(target, ast.Name):
            meanings.pop(target.id, None)

    def _forget(self, node: ast.stmt, meanings: _Meanings) -> None:
        """What it may change. A parameter is taken to stay much as it was."""
        walrus = {inner.target.id for inner in own_nodes(node) if isinstance(inner, ast.NamedExpr)}
        for name in (bound_in(node) | mutated(node)) - self.parameters - walrus:
            meanings.pop(name, None)


def _item(items: ast.expr, pick: ast.Name) -> ast.expr:
    match items:
        case ast.Call(ast.Name("enumerate"), [inner, *_]):
            return ast.Tuple([ast.Subscript(called("range", called("len", inner)), pick), _item(inner, pick)])
        case ast.Call(ast.Name("zip"), inners):
            return ast.Tuple([_item(inner, pick) for inner in inners])
        case ast.Call(ast.Attribute(table, "items" | "keys" | "values" as part), []):
            key = _item(table, pick)
            value = ast.Subscript(table, key)
            return key if part == "keys" else value if part == "values" else ast.Tuple([key, value])
        case ast.Call(ast.Name("range")):
            return ast.Subscript(items, pick)
    return ast.Subscript(called("list", items), pick)


def _hidden_test(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Compare() | ast.BoolOp():
            return node
        case ast.Subscript(whole, ast.Slice(lower, upper)) if bound := upper or lower:
            return compared(called("len", whole), ast.Gt, called("abs", bound))
        case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
            return None if isinstance(key, ast.Slice) else compared(key, ast.In, called("dict", table))
        case ast.Call(ast.Name("min" | "divmod"), [one, other]):
            one, other = (other, one) if isinstance(one, ast.Constant) else (one, other)
            return compared(one, ast.Gt, other)
        case ast.Call(ast.Name("max"), [one, other]):
            one, other = (other, one) if isinstance(one, ast.Constant) else (one, other)
            return compared(one, ast.Lt, other)
        case ast.Call(
            ast.Attribute(_, "startswith" | "endswith" | "match" | "fullmatch" | "search" | "sub" | "findall")
        ):
            return called("bool", node)
        case ast.Call(ast.Attribute(text, "removeprefix" | "removesuffix" as name), [part]):
            return ast.Call(ast.Attribute(text, "startswith" if name == "removeprefix" else "endswith"), [part], [])
    return None


def _as_test(subject: ast.expr, pattern: ast.pattern) -> ast.expr:
    parts: list[ast.expr] = []
    match pattern:
        case ast.MatchValue(value):
            return compared(subject, ast.Eq, value)
        case ast.MatchSingleton(single):
            return compared(subject, ast.Is, ast.Constant(single))
        case ast.MatchOr(patterns):
            return ast.BoolOp(ast.Or(), [_as_test(subject, one) for one in patterns])
        case ast.MatchAs(ast.pattern() as inner):
            return _as_test(subject, inner)
        case ast.MatchSequence(patterns) if isinstance(subject, ast.Tuple):
            parts = list(map(_as_test, subject.elts, patterns))
        case ast.MatchSequence(patterns):
            stars = [index for index, one in enumerate(patterns) if isinstance(one, ast.MatchStar)]
            parts = [
                compared(called("len", subject), ast.GtE if stars else ast.Eq, ast.Constant(len(patterns) - len(stars)))
            ]
            leading = enumerate(patterns[: min(stars, default=None)])
            parts += [_as_test(ast.Subscript(subject, ast.Constant(index)), one) for index, one in leading]
        case ast.MatchMapping(keys, patterns):
            parts = [_as_test(ast.Subscript(subject, key), one) for key, one in zip(keys, patterns, strict=True)]
        case ast.MatchClass(kwd_attrs=names, kwd_patterns=patterns):
            parts = [_as_test(ast.Attribute(subject, name), one) for name, one in zip(names, patterns, strict=True)]
    return ast.BoolOp(ast.And(), parts) if parts else ast.Constant(True)
