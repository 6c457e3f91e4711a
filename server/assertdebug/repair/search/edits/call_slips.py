"""A missing or surplus call, conversion or argument, and arguments in the wrong order."""

import ast
from collections.abc import Iterator
from itertools import combinations

from assertdebug.repair.search.edits.constants import MAX_ITEMS
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.function_text import Located, place_of
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.terms import AWAIT, OR, Term
from assertdebug.values.facts import COLLECTIONS, ITERABLES, NUMBERS, Shape
from assertdebug.values.text import TextEdit

_ITEMS = {"list({})": 3.2, "sorted({})": 3.0, "set({})": 3.4, "tuple({})": 3.4, "len({})": 3.8, "reversed({})": 3.8}
_ITEMS |= {"sorted(set({}))": 4.0, "list(dict.fromkeys({}))": 4.4, "enumerate({})": 4.2}
_ITEMS |= {"sum({})": 4.2, "max({})": 4.4, "min({})": 4.4, "sorted({}, reverse=True)": 4.0, '"".join({})': 4.2}
_CONVERSIONS: dict[str, dict[str, float]] = {
    "int": {"abs({})": 2.8, "str({})": 3.6, "float({})": 4.0, "bool({})": 4.2, "max({}, 0)": 3.8, "max({}, 1)": 4.2},
    "float": {"abs({})": 2.8, "int({})": 3.0, "round({})": 3.2, "round({}, 2)": 3.8, "str({})": 4.0, "max({}, 0)": 3.8}
    | {"math.floor({})": 3.6, "math.ceil({})": 3.6},
    "str": {".lower()": 2.8, ".upper()": 3.2, ".strip()": 3.0, ".rstrip()": 3.6, ".lstrip()": 3.8, ".split()": 4.0}
    | {"int({})": 3.4, "float({})": 3.8, "len({})": 3.8, "list({})": 4.0, "set({})": 4.0, "sorted({})": 4.2}
    | {
        ".capitalize()": 4.2,
        ".encode()": 3.8,
        "repr({})": 4.0,
        "re.escape({})": 3.2,
    },
    "bytes": {".decode()": 3.0, ".lower()": 3.4, ".strip()": 3.4, "len({})": 3.8},
    "bool": {"int({})": 4.0},
    "dict": {".items()": 3.2, ".values()": 3.2, "dict({})": 3.0, "list({})": 3.6, "sorted({})": 3.8, "len({})": 4.0},
    **dict.fromkeys(("list", "tuple", "set", "iterable", "iterator"), _ITEMS),
}
_ANY_VALUE = {"str({})": 4.0, "int({})": 4.2, "float({})": 4.2, "bool({})": 4.4, "[{}]": 4.4, "list({})": 4.4}
_ANY_VALUE |= {"tuple({})": 4.6, "type({})": 4.6, "iter({})": 4.6}
_CHANGES_OF_TYPE = ("str(", "int(", "float(", "list(", "tuple(", "[", ".encode", ".decode")
_SORTING = (
    "reverse=True",
    "key=len",
    "key=str.lower",
)
_USUAL_ARGUMENTS = {
    **dict.fromkeys(("sorted", "sort"), _SORTING),
    **dict.fromkeys(("min", "max"), (*_SORTING[1:], "default=0", "default=None")),
    **dict.fromkeys(("split", "rsplit"), ("1", '" "', '","')),
    **dict.fromkeys(("get", "pop", "next", "getattr"), ("None", "0", '""', "[]", "False")),
    **dict.fromkeys(
        ("match", "search", "fullmatch", "findall", "compile"), ("re.IGNORECASE", "re.DOTALL", "re.MULTILINE")
    ),
    "enumerate": ("1",),
    "round": ("1", "2"),
    "int": ("2", "16"),
    "replace": ("1",),
    "zip": ("strict=True",),
    "open": ('encoding="utf-8"',),
    "splitlines": ("True",),
    "sub": ("count=1", "flags=re.IGNORECASE"),
}


def surplus_calls(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.values:
        if isinstance(node, ast.Call):
            for argument in node.args:
                if not isinstance(argument, ast.Starred | ast.Constant):
                    fits = code.shape(node).resembles(code.shape(argument))
                    yield code.replace(
                        node, code.term(argument), (2.2 if len(node.args) == 1 else 2.8) + 0.6 * (not fits)
                    )
            if isinstance(node.func, ast.Attribute):
                yield code.replace(node, code.term(node.func.value), 2.2)
        elif isinstance(node, ast.Subscript):
            yield code.replace(node, code.term(node.value), 2.2 if isinstance(node.slice, ast.Slice) else 3.2)
            if not isinstance(node.slice, ast.Slice):
                yield code.replace(node, code.term(node.slice), 3.4)
        elif isinstance(node, ast.List | ast.Tuple) and len(node.elts) == 1:
            yield code.replace(node, code.term(node.elts[0]), 3.0)
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp) and len(node.generators) == 1:
            yield code.replace(node, code.term(node.generators[0].iter), 3.4)


def conversions(code: EditableFunction) -> Iterator[Mutation]:
    helpers = _helpers(code)
    for node in code.values:
        if isinstance(node, ast.Constant) or code.is_changed_in_place(node):
            continue
        term = code.term(node)
        for template, cost in conversions_for(code, code.shape(node)).items():
            yield code.replace(node, converted(term, template), cost)
        if code.shape(node).is_a({"list", "tuple", "set"}) and code.shape(node).items == {"str"}:
            for method in ("lower", "strip"):
                yield code.replace(node, f"[item.{method}() for item in {term.at(OR)}]", 3.6)
        if code.shape(node).is_a({"callable"}):
            yield code.replace(node, term.then("()"), 1.8)
        if code.shape(node).is_a({"coroutine"}):
            yield code.replace(node, Term(f"await {term.text}", AWAIT), 1.0)
        for helper, cost in helpers.items() if not isinstance(node, ast.Compare | ast.BoolOp) else ():
            yield code.replace(node, term.inside(f"{helper}({{}})"), cost)
    for parent in code.reached(ast.Compare, ast.BinOp, ast.Call):
        yield from _convert_siblings(code, parent)


def _convert_siblings(code: EditableFunction, parent: ast.expr) -> Iterator[Mutation]:
    """One conversion of both sides of an operator, or of all the arguments of a call."""
    children = (
        [*parent.args, *(one.value for one in parent.keywords)]
        if isinstance(parent, ast.Call)
        else ast.iter_child_nodes(parent)
    )
    sides = [
        side for side in children if isinstance(side, ast.expr) and not isinstance(side, ast.Constant | ast.Starred)
    ]
    is_ordering = isinstance(parent, ast.Compare) and isinstance(parent.ops[0], ast.Lt | ast.LtE | ast.Gt | ast.GtE)
    for template, cost in conversions_for(code, code.shape(sides[0])).items() if len(sides) > 1 else ():
        cost += 0.3 if isinstance(parent, ast.Compare) else 0.8
        cost += 1.5 * (is_ordering and template.startswith(("str", "repr", "bool")))
        yield code.rewrite(parent, [code.edit(side, converted(code.term(side), template)) for side in sides], cost)


def converted(term: Term, template: str) -> Term:
    return term.then(template) if template.startswith(".") else term.inside(template)


def conversions_for(code: EditableFunction, shape: Shape) -> dict[str, float]:
    """Templates that suit a value of this shape, with their costs."""
    options = dict(_ANY_VALUE) if not shape.kinds <= NUMBERS | COLLECTIONS else {}
    for kind in sorted(shape.kinds) or ("int", "list"):
        options |= _CONVERSIONS.get(kind, {})
    discount = 1.0 if {"TypeError", "AttributeError"} & set(code.hints.raised) else 0.0
    return {
        template.replace('"', code.scope.quote): cost - discount * template.startswith(_CHANGES_OF_TYPE)
        for template, cost in options.items()
        if _is_imported(code, template)
    }


def _is_imported(code: EditableFunction, text: str) -> bool:
    return all(module in code.scope.module_names for module in ("math", "re") if f"{module}." in text)


def _helpers(code: EditableFunction) -> dict[str, float]:
    """The project's own functions of one argument that are near at hand: called here, or defined here."""
    names = {node.name: 3.8 for node in code.every(ast.FunctionDef) if len(node.args.args) == 1}
    for node in code.every(ast.Call):
        name = code.text(node.func)
        if len(node.args) == 1 and (name in code.scope.module_names or name.startswith("self.")):
            names.setdefault(name, 4.0)
    return dict(list(names.items())[:6])


def arguments(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.reached(ast.Call):
        given: list[Located] = sorted([*node.args, *node.keywords], key=code.extent)
        for first, second in combinations([*node.args, *(keyword.value for keyword in node.keywords)][:8], 2):
            yield code.rewrite(node, code.exchange(first, second), 2.0 if len(given) == 2 else 2.6)
        for index, argument in enumerate(given) if len(given) <= MAX_ITEMS else ():
            if not isinstance(argument, ast.GeneratorExp):
                yield code.rewrite(
                    node, [code.without(given, index)], 2.0 if isinstance(argument, ast.keyword) else 2.4
                )
            if isinstance(argument, ast.Starred):
                yield code.replace(argument, code.term(argument.value), 2.6)
            elif isinstance(argument, ast.Name) and code.shape(argument).may_be(ITERABLES - {"str"}):
                yield code.replace(argument, f"*{argument.id}", 3.8)
            elif isinstance(argument, ast.keyword) and argument.arg:
                start = code.extent(argument)[0]
                for name in _unfilled(code, node):
                    yield code.rewrite(node, [TextEdit(start, start + len(argument.arg), name)], 3.2)
        for text, cost in _missing_arguments(code, node).items():
            yield code.rewrite(node, with_argument(code, node, text), cost)


def _unfilled(code: EditableFunction, node: ast.Call) -> list[str]:
    named = {keyword.arg for keyword in node.keywords}
    return [name for name in code.facts.parameters.get(place_of(node.func), ())[len(node.args) :] if name not in named]


def _missing_arguments(code: EditableFunction, node: ast.Call) -> dict[str, float]:
    variables = code.scope.variables(node)
    at_hand = [*variables, *(term.text for term in code.scope.attributes(node))]
    options = dict.fromkeys(variables, 4.2) if not node.keywords else {}
    for parameter in _unfilled(code, node)[:12]:
        options |= {f"{parameter}={value}": 4.6 for value in variables}
        options |= {f"{parameter}={value}": 3.6 for value in ("True", "False", "None", "0", "1")}
        # An option that the caller has under the same name was most likely meant to be passed on.
        options |= {
            f"{parameter}={value}": 1.6 for value in at_hand if value.rpartition(".")[2].lstrip("_") == parameter
        }
    usual = _USUAL_ARGUMENTS.get(code.text(node.func).rpartition(".")[2], ())
    for rank, text in enumerate(usual):
        if _is_imported(code, text):
            options[text.replace('"', code.scope.quote)] = 2.6 if rank == 0 else 3.8
    for stars, rest in (("*", code.function.args.vararg), ("**", code.function.args.kwarg)):
        if rest:
            options[stars + rest.arg] = 2.6
    return options


def with_argument(code: EditableFunction, node: ast.Call, text: str) -> list[TextEdit]:
    given: list[Located] = sorted([*node.args, *node.keywords], key=code.extent)
    close = code.extent(node)[1] - 1
    if not given:
        return [TextEdit(close, close, text)]
    start, end = code.extent(given[-1])
    if end > close:  # A lone generator needs brackets of its own once it has company.
        return [TextEdit(start, start, "("), TextEdit(end, end, f", {text})")]
    if isinstance(given[-1], ast.keyword) and given[-1].arg is None:
        return [TextEdit(start, start, f"{text}, ")]
    end += len(code.source.text[end:close].split(",")[0].split("#")[0].rstrip())
    return [TextEdit(end, end, f", {text}")]


def lookups(code: EditableFunction) -> Iterator[Mutation]:
    """A lookup that should tolerate a missing key or attribute, or one that should not."""
    quote = code.scope.quote
    for node in code.values:
        if isinstance(node, ast.Subscript) and code.shape(node.value).is_a({"dict"}):
            key = code.text(node.slice)
            for default, cost in (("", 2.6), (", 0", 3.0), (f", {key}", 3.6), (", []", 3.6), (f", {quote * 2}", 3.6)):
                yield code.replace(node, code.term(node.value).then(f".get({key}{default})"), cost)
        elif isinstance(node, ast.Attribute) and "AttributeError" in code.hints.raised:
            yield code.replace(node, f"getattr({code.text(node.value)}, {quote}{node.attr}{quote}, None)", 3.4)
        elif (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and node.func.attr == "get"
            and node.args
        ):
            yield code.replace(node, code.term(node.func.value).then(f"[{code.text(node.args[0])}]"), 3.2)
        if code.shape(node).is_a({"None"}) and not isinstance(node, ast.Constant) and not code.is_test(node):
            for default in ("0", quote * 2, "[]", "{}", "()"):
                yield code.replace(node, code.term(node).join("or", default), 3.4)
