"""What an assertion can name where a function ends, and which of those values bear on one another."""

import ast
import re
from collections.abc import Mapping

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations import influence
from assertdebug.assertions.relations.variables import Kinds, Scope, Variable, described
from assertdebug.source.names import all_names, free_names, names_used

_MOST_SUBJECTS = 8
_MOST_OTHERS = 14
_LIMIT = re.compile("max|min|limit|capacity|width|size|count")


class ExitTerms:
    """The `subjects` are the results and what is `changed` in the arguments."""

    def __init__(self, scope: Scope, kinds: Mapping[str | int, Kinds]) -> None:
        function, main = scope.function, function_parts.main_exit(scope.function)
        self._scope, self._sources, self._taken = scope, influence.sources(function), all_names(function)
        self._parameters = set(function_parts.parameter_names(function))
        bound, returned = influence.bound_at_the_exit(function), main.value if main else None
        mentioned = function_parts.attributes_in(function)
        parts = returned.elts if isinstance(returned, ast.Tuple) else [returned]
        self._named = {part.id for part in parts if isinstance(part, ast.Name)}
        # What is returned under a name of its own is spoken of by that name.
        usable = bound | (set() if len(self._named) == len(parts) else {"result"})
        self._all = [
            each
            for name, seen in kinds.get("output", {}).items()
            if not (each := described(name, seen)).optional and each.root in usable and not self.is_unsafe(name)
            if name in mentioned or "." not in name or _is_of_interest(each, kinds)
        ]
        self._compared = {ast.unparse(operand) for node in ast.walk(function) for operand in _compared_in(node)}
        starred = {one.arg for one in (function.args.vararg, function.args.kwarg) if one}
        self.keys = sorted(self._parameters - starred - {"self", "cls"})
        kept = self._parameters - scope.rebound - starred
        self.changed = [each for each in self._all if each.root in kept and each.name in kinds.get("changed", ())]
        self._named |= (names_used(returned) if returned else set()) & (scope.mutated - self._parameters)
        results = [each for each in self._all if each.root in ("result", *self._named - kept)]
        self.subjects = [each for each in (*results, *self.changed) if each.measure][:_MOST_SUBJECTS]
        self._saved = {self.on_entry(each): each.measure for each in self.changed if each.measure}

    def is_unsafe(self, name: str) -> bool:
        """Another caller may pass what has no length."""
        is_given = name in self._parameters and name != "self"
        return is_given and function_parts.may_be_iterator(self._scope.function, name) and not self._is_number(name)

    def _is_number(self, name: str) -> bool:
        return any(each.name == name and not each.is_sized for each in self._scope.arguments)

    def is_a_limit(self, variable: Variable) -> bool:
        """One that is given, and that the code compares with or names as one."""
        is_given = variable.root in self._parameters and variable.name not in self._scope.rebound
        is_aimed_at = variable.name in self._compared or _LIMIT.search(variable.name.rpartition(".")[2])
        return is_given and variable not in self.changed and bool(is_aimed_at)

    def related_to(self, subject: Variable) -> list[Variable]:
        roots = {subject.root, *self._sources.get(subject.root, ())}
        if subject in self.changed:
            roots |= self._parameters | {each.root for each in self.subjects}
        related = [each for each in self._all if each != subject and each.root in roots]
        related.sort(key=lambda each: (each not in self.subjects, each.root not in self._parameters))
        return related[:_MOST_OTHERS]

    def on_entry(self, variable: Variable) -> str:
        """The name under which its number or length is saved. Empty if it has none."""
        name = function_parts.old_name(variable.name) + "_count" * variable.has_length
        name = name.replace("old_self_count", "old_length")
        return name if variable in self.changed and name not in self._taken else ""

    def helpers_of(self, expression: str) -> str:
        names = free_names(ast.parse(expression))
        return "\n".join(f"{name} = {self._saved[name]}" for name in names if name in self._saved)


def _compared_in(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE(), *_], rights):
            return [left, *rights]
        case ast.Call(ast.Name(id="min" | "max"), operands):
            return operands
    return []


def _is_of_interest(attribute: Variable, kinds: Mapping[str | int, Kinds]) -> bool:
    """Of those that the function does not mention: what it changes in `self` by a call, and the result's numbers."""
    if attribute.name.count(".") > 1:
        return False
    if attribute.root == "result":
        return attribute.is_number and "._" not in attribute.name
    return attribute.root == "self" and attribute.name in kinds.get("changed", ())
