"""Python's own traps: a shared default, an alias, a lost result, a missing `return`, a late binding."""

import ast
from collections.abc import Iterator

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.function_text import LOOPS
from assertdebug.repair.search.edits.mutation import Mutation, quoted
from assertdebug.repair.search.edits.terms import LAMBDA, OR, Term
from assertdebug.source.names import names_used, stored_names
from assertdebug.source.syntax import JUMPS, FunctionNode
from assertdebug.values.text import TextEdit

_COPIES = {"list": "list({})", "dict": "dict({})", "set": "set({})"}
_IN_PLACE = {"sort": "sorted({})", "reverse": "{}[::-1]"}


def mutable_defaults(code: EditableFunction) -> Iterator[Mutation]:
    signature = code.function.args
    positional = [*signature.posonlyargs, *signature.args]
    defaults = [
        *zip(positional[len(positional) - len(signature.defaults) :], signature.defaults, strict=True),
        *zip(signature.kwonlyargs, signature.kw_defaults, strict=True),
    ]
    for parameter, default in defaults if code.body and code.layout.stands_alone(code.body[0]) else ():
        if isinstance(default, ast.List | ast.Dict | ast.Set | ast.Call):
            first, name = code.body[0], parameter.arg
            lines = code.layout.lines(code.layout.indent(first), f"if {name} is None:\n\t{name} = {code.text(default)}")
            edits = code.edit(default, Term("None")), code.layout.put_before(first, lines)
            yield Mutation(
                1.0, first.lineno, f"Give {quoted(name)} a new {quoted(code.text(default))} on each call", edits
            )


def aliases(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.values:
        parent = code.parents[node]
        is_kept = isinstance(
            parent, ast.Assign | ast.AnnAssign | ast.Return | ast.Yield | ast.For | ast.Call | ast.keyword
        )
        if is_kept and isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            shape = code.shape(node)
            for kind in sorted(shape.kinds & _COPIES.keys()):
                template = "list({})" if isinstance(parent, ast.For) else _COPIES[kind]
                yield code.replace(node, code.term(node).inside(template), 2.4)
            if "list" in shape.items:
                yield code.replace(node, f"[list(row) for row in {code.term(node).at(OR)}]", 3.2)
            if "copy" in code.scope.module_names:
                yield from (
                    code.replace(node, code.term(node).inside(f"copy.{how}({{}})"), 3.2) for how in ("copy", "deepcopy")
                )
            if any("copy" in code.facts.members.get(kind, {}) for kind in shape.kinds):
                yield code.replace(node, code.term(node).then(".copy()"), 2.6)
        match node:
            case ast.BinOp(left=ast.List(elts=[row]), op=ast.Mult(), right=count) if not isinstance(row, ast.Constant):
                yield code.replace(node, f"[{code.text(row)} for _ in range({code.text(count)})]", 1.4)
    for statement in code.reached(ast.Assign):
        if len(statement.targets) > 1 and code.layout.stands_alone(statement):
            lines = "\n".join(f"{code.text(target)} = {code.text(statement.value)}" for target in statement.targets)
            edit = code.layout.put_instead(statement, code.layout.lines(code.layout.indent(statement), lines))
            yield Mutation(
                2.2, statement.lineno, f"Give each name in {code.layout.name(statement)} its own value", (edit,)
            )


def lost_results(code: EditableFunction) -> Iterator[Mutation]:
    layout = code.layout
    for statement in code.reached(ast.Expr):
        value, text = statement.value, code.text(statement.value)
        if isinstance(value, ast.Yield | ast.YieldFrom):
            if value.value:
                keyword = "yield from" if isinstance(value, ast.Yield) else "yield"
                yield layout.reword(statement, f"{keyword} {code.text(value.value)}", 2.6)
            continue
        is_dropped = code.shape(value).kinds != {"None"}
        yield layout.reword(statement, f"return {text}", 1.6 if is_dropped else 3.8)
        for keyword, kind in (("await", "coroutine"), ("yield from", "iterator")):
            if code.shape(value).is_a({kind}):
                yield layout.reword(statement, f"{keyword} {text}", 1.4)
        if isinstance(value, ast.Call) and code.text(value.func) == "print" and len(value.args) == 1:
            yield layout.reword(statement, f"return {code.text(value.args[0])}", 1.4)
        if isinstance(value, ast.Call) and is_dropped:
            if code.text(value.func).endswith(("Error", "Exception")):
                yield layout.reword(statement, f"raise {text}", 1.0)
            subjects = [*([value.func.value] if isinstance(value.func, ast.Attribute) else []), *value.args]
            options = dict.fromkeys(code.scope.variables(statement), 3.6) | {
                # A new value of the subject's own kind is made for nothing else.
                code.text(node): 0.8 if code.shape(node).is_a(code.shape(value).kinds) else 1.8
                for node in subjects
                if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
            }
            yield from (layout.reword(statement, f"{name} = {text}", cost) for name, cost in options.items())
        elif isinstance(value, ast.Attribute | ast.Name):
            yield layout.reword(statement, f"{text}()", 1.0)
        elif isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq):
            yield code.rewrite(statement, [code.operator_edit(value.left, value.comparators[0], "=")], 1.0)
        elif isinstance(value, ast.BinOp):
            yield layout.reword(statement, f"{code.text(value.left)} = {text}", 1.6)
    for returned in code.reached(ast.Return):
        if returned.value and code.shape(returned.value).is_a(
            set(code.hints.raised) | {name for name, _ in code.hints.wanted}
        ):
            yield layout.reword(returned, f"raise {code.text(returned.value)}", 1.0)


def in_place_methods(code: EditableFunction) -> Iterator[Mutation]:
    """`sort` and its like change their object and return None."""
    for node in code.reached(ast.Call):
        if not isinstance(node.func, ast.Attribute):
            continue
        statement, subject = code.parents[node], code.text(node.func.value)
        if node.func.attr in _IN_PLACE:
            copy = _IN_PLACE[node.func.attr].replace("{}", ", ".join([subject, *map(code.text, node.keywords)]))
            if isinstance(statement, ast.Expr):
                yield code.layout.reword(statement, f"{subject} = {copy}", 2.6)
            else:
                yield code.replace(node, copy, 1.2)
        if isinstance(statement, ast.Assign) and code.shape(node).kinds == {"None"}:
            yield code.layout.reword(statement, code.text(node), 1.6)
        if node.func.attr == "append" and len(node.args) == 1:
            yield code.replace(node, f"{subject}.insert(0, {code.text(node.args[0])})", 3.4)
        if node.func.attr == "insert" and len(node.args) == 2:
            yield code.replace(node, f"{subject}.append({code.text(node.args[1])})", 3.0)


def missing_returns(code: EditableFunction) -> Iterator[Mutation]:
    for function in [code.function, *code.every(ast.FunctionDef, ast.AsyncFunctionDef)]:
        assert isinstance(function, FunctionNode)
        last = function.body[-1]
        if isinstance(last, JUMPS) or last not in code.parents or not code.layout.stands_alone(last):
            continue
        options = dict.fromkeys(("True", "False", "0", "-1", "[]", *code.scope.variables(last)), 2.8)
        options |= dict.fromkeys(stored_names(function), 2.0)
        yield from (code.layout.add_after(last, f"return {text}", cost) for text, cost in options.items())
    for bare in code.reached(ast.Return):
        for name in code.scope.variables(bare) if bare.value is None else ():
            yield code.layout.reword(bare, f"return {name}", 2.4)


def bindings(code: EditableFunction) -> Iterator[Mutation]:
    """A lambda that sees only the loop's last value, and an inner function that shadows what it means to change."""
    for node in code.reached(ast.Lambda):
        loops = [outer for outer in code.ancestors(node) if isinstance(outer, (*LOOPS, ast.ListComp, ast.DictComp))]
        read = names_used(node.body)
        late = sorted(read & {name for loop in loops for name in stored_names(loop)})
        if late:
            colon = code.source.text.rindex(":", 0, code.extent(node.body)[0])
            text = (", " if node.args.args else " ") + ", ".join(f"{name}={name}" for name in late)
            yield code.rewrite(node, [TextEdit(colon, colon, text)], 2.0)
    for function in [code.function, *code.reached(ast.FunctionDef)]:
        first = next((statement for statement in function.body if statement in code.parents), None)
        outer = code.scope.module_names if function is code.function else code.scope.variables(function)
        keyword = "global" if function is code.function else "nonlocal"
        for name in dict.fromkeys(stored_names(function)):
            if name in outer and first and code.layout.stands_alone(first):
                yield code.layout.add_before(first, f"{keyword} {name}", 2.0)


def replacement_templates(code: EditableFunction) -> Iterator[Mutation]:
    """`re.sub` reads backslashes in what it is to put in."""
    for call in code.reached(ast.Call):
        if (
            code.text(call.func) == "re.sub"
            and len(call.args) > 2
            and isinstance(call.args[1], ast.Name | ast.Attribute)
        ):
            yield code.replace(call.args[1], Term(f"lambda _: {code.text(call.args[1])}", LAMBDA), 2.6)
