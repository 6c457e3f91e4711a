"""The variables that an assertion can speak of, by the kinds of value that they were seen to hold."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from assertdebug.assertions import function_parts
from assertdebug.assertions.side_effects import side_effect
from assertdebug.source.names import all_names, free_names, mutated, rebound, stored_names
from assertdebug.source.syntax import FunctionNode, own_nodes

Kinds = Mapping[str, Sequence[str]]
_MOST_VARIABLES = 8
_MOST_CONDITIONS = 60
_MOST_FILTERS = 30
_LONGEST_CONDITION = 60
_WITH_A_LENGTH = {"list", "tuple", "str", "bytes", "set", "dict", "sized"}


@dataclass(frozen=True)
class Variable:
    """`kind` is a type's name, with "number" for a mix of int and float. `item` is the same for what it contains."""

    name: str
    kind: str
    item: str = ""
    optional: bool = False
    columns: tuple[str, ...] = ()
    """Of a data frame."""

    @property
    def is_number(self) -> bool:
        return self.kind in ("int", "float", "number")

    @property
    def is_sequence(self) -> bool:
        return self.kind in ("list", "tuple", "str")

    @property
    def is_sized(self) -> bool:
        return self.is_sequence or self.kind in ("set", "dict")

    @property
    def has_numbers(self) -> bool:
        return self.item in ("int", "float", "number")

    @property
    def has_length(self) -> bool:
        """Also of the project's own collections, of which nothing else is known."""
        return self.is_sized or self.kind in ("sized", "bytes")

    @property
    def measure(self) -> str:
        """Itself or its length. Empty if it has neither."""
        return self.name if self.is_number else f"len({self.name})" * self.has_length

    @property
    def root(self) -> str:
        return re.split(r"[.\[]", self.name)[0]

    def holds_like(self, other: "Variable") -> bool:
        return (self.has_numbers and other.has_numbers) or (self.item == other.item != "")

    def could_hold(self, other: "Variable") -> bool:
        return (self.has_numbers and other.is_number) or self.item == other.kind


def variables_in(function: FunctionNode, kinds: Kinds) -> list[Variable]:
    """Of an object's attributes, those of the result and those that the function mentions."""
    mentioned = function_parts.attributes_in(function)
    return [
        each
        for name, seen in kinds.items()
        if name != "_" and (name in mentioned or not re.sub(r"^result\.", "", name).count("."))
        if (each := described(name, seen)).kind not in ("", "object", "sized", "bytes")
    ]


def described(name: str, seen: Sequence[str]) -> Variable:
    kinds = {each.partition("[")[0] for each in seen} - {"NoneType"}
    kind = _common(kinds) or "sized" * (len(kinds) > 1 and kinds <= _WITH_A_LENGTH)
    items = {item for each in seen for item in each.partition("[")[2].rstrip("]").split("|") if item}
    if kind == "frame":
        return Variable(name, kind, "", "NoneType" in seen, tuple(sorted(items)))
    return Variable(name, kind, "str" if kind == "str" else _common(items), "NoneType" in seen)


def _common(kinds: set[str]) -> str:
    return "number" if kinds == {"int", "float"} else next(iter(kinds)) if len(kinds) == 1 else ""


class Scope:
    """`given` names each argument's value on entry: `old_xs` where the function changes `xs`."""

    def __init__(self, function: FunctionNode, entry: Kinds) -> None:
        self.function = function
        self.arguments = [each for each in variables_in(function, entry) if each.name != "result"][:_MOST_VARIABLES]
        self.saved = function_parts.saved_values(function, [each.name for each in self.arguments])
        self.rebound, self.mutated = rebound(function), mutated(function)
        changed = self.rebound | self.mutated
        self.given = [
            replace(each, name=function_parts.old_name(each.name)) if each.name in self.saved else each
            for each in self.arguments
            if each.name in self.saved or each.name not in changed
        ]
        self.unchanged = set(function_parts.parameter_names(function)) - changed
        self._locals = {*stored_names(function), *function_parts.parameter_names(function)}
        self.item = next(name for name in ("item", "each", "member", "one") if name not in entry)

    def helpers_of(self, expression: str) -> str:
        statements = [text for name, text in self.saved.items() if function_parts.old_name(name) in expression]
        return "\n".join(statements)

    def conditions(self) -> list[str]:
        """The function's own tests of its arguments."""
        tests = (text for text, names in self._tests(self.function) if names and names <= self.unchanged)
        return list(dict.fromkeys(tests))[:_MOST_CONDITIONS]

    @cached_property
    def filters(self) -> list[tuple[str, str, str]]:
        """Each test that a loop makes of its items: the loop's variable, what it goes through, and the test."""
        return list(islice(self._filters(), _MOST_FILTERS))

    def _filters(self) -> Iterator[tuple[str, str, str]]:
        for node in ast.walk(self.function):
            match node:
                case ast.Call(
                    func=ast.Name(id="filter"), args=[ast.Lambda(args=ast.arguments(args=[item]), body=body), items]
                ):
                    node = ast.GeneratorExp(
                        body, [ast.comprehension(ast.Name(item.arg, ast.Store()), items, [body], 0)]
                    )
            for loop in [node] if isinstance(node, ast.For) else vars(node).get("generators", ()):
                own = all_names(loop.target)
                source = ast.unparse(loop.iter)
                if side_effect(loop.iter) or not self._locals_of(loop.iter) <= self.unchanged:
                    source = ""
                for text, names in self._tests(node):
                    if names & own and names <= own | self.unchanged:
                        yield ast.unparse(loop.target), source, text

    def _tests(self, scope: ast.AST) -> Iterator[tuple[str, set[str]]]:
        for node in own_nodes(scope):
            tests = [node.test] if isinstance(node, ast.If | ast.IfExp) else vars(node).get("ifs", [])
            if isinstance(node, ast.Return) and isinstance(node.value, ast.BoolOp):
                tests = node.value.values
            parts = [part for test in tests if isinstance(test, ast.BoolOp) for part in test.values]
            for test in (*tests, *parts):
                if len(text := function_parts.unparsed(test)) <= _LONGEST_CONDITION and not side_effect(test):
                    yield text, self._locals_of(test)

    def _locals_of(self, expression: ast.expr) -> set[str]:
        return self._locals.intersection(free_names(expression))
