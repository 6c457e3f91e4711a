"""Gives the helpers of a typed function hints: written ones, those that literals make plain, or those seen."""

import ast
import builtins
import re
from collections.abc import Mapping

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.placement import placement_for
from assertdebug.source.names import bound_in, names_used
from assertdebug.source.syntax import FunctionNode, own_nodes, parameters, parse, text_of
from assertdebug.source.targets import all_targets

SeenTypes = Mapping[str, Mapping[str, str]]
"""For each helper, the hint that fits what each parameter and "return" held in real runs."""
UNKNOWN = "Any"


def is_typed(function: FunctionNode) -> bool:
    return bool(function.returns) or any(parameter.annotation for parameter in parameters(function))


class Hints:
    """Of one cut's helper. Where `seen` is None, nothing has run yet, and what is unknown gets no hint."""

    def __init__(self, outline: Outline, cut: Cut, seen: Mapping[str, str] | None) -> None:
        self._outline, self._cut, self._seen = outline, cut, seen
        self._typed = is_typed(outline.function)
        self._lazy = any(
            isinstance(node, ast.ImportFrom) and node.module == "__future__" and alias.name == "annotations"
            for node in parse(outline.source).body
            for alias in getattr(node, "names", ())
            if isinstance(alias, ast.alias)
        )

    def of_parameter(self, name: str) -> str | None:
        seen = (self._seen or {}).get(name, UNKNOWN)
        if self._may_have_changed(name) and UNKNOWN not in seen and "None" not in seen:
            return self._written(seen)
        return self._known(name) or self._fallback(seen, name)

    def of_result(self) -> str | None:
        cut, function = self._cut, self._outline.function
        if not self._typed:
            return None
        whole = self._text(function.returns, was_evaluated=True)
        if cut.yields:
            return (whole if not cut.outputs and cut.shape != "flag" else None) or self._fallback(UNKNOWN)
        if cut.shape == "flag":
            return "bool"
        seen = (self._seen or {}).get("return", UNKNOWN)
        if cut.shape == "optional" or (cut.shape == "tail" and cut.returns_value):
            if not whole or any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function)):
                return self._fallback(seen)
            is_short_of_none = cut.shape == "optional" and not re.search(r"\b(None|Optional|Any)\b", whole)
            return self._written(whole.strip("'\"") + " | None") if is_short_of_none else whole
        hints = [
            self._narrowed(name, one) or self._known(name) or self._fallback(one, name)
            for name, one in zip(cut.outputs, _fields(seen, len(cut.outputs)), strict=True)
        ]
        if None in hints:
            return None
        return f"tuple[{', '.join(map(str, hints))}]" if len(hints) > 1 else (hints or ["None"])[0]

    def _narrowed(self, name: str, seen: str) -> str | None:
        """Lines that give a parameter its default hand back less than its hint allows."""
        is_given = any(one.arg == name and one.annotation for one in parameters(self._outline.function))
        may_be_none = self._is_ever_none(name)
        is_sure = is_given and not may_be_none and UNKNOWN not in seen and "None" not in seen
        is_optional = re.search("None|Optional", self._known(name) or "")
        return self._written(seen) if is_sure and is_optional else None

    def _may_have_changed(self, name: str) -> bool:
        """A parameter that has been tested for None, or set anew, is no longer just what its hint says."""
        function, first = self._outline.function, self._cut.region.first_line
        hint = next((one.annotation for one in parameters(function) if one.arg == name), None)
        uses = [node for node in own_nodes(function) if isinstance(node, ast.Name) and node.id == name]
        tests = [node.test for node in own_nodes(function) if isinstance(node, ast.If | ast.IfExp)]
        tested = [test.lineno for test in tests if name in names_used(test)]
        is_settled = any(line < first for line in tested) and not any(line >= first for line in tested)
        is_set = any(node.lineno < first and isinstance(node.ctx, ast.Store) for node in uses)
        is_a_union = hint is not None and bool(re.search(r"\||Optional|Union", ast.unparse(hint)))
        return (hint is not None and is_set) or (is_a_union and is_settled)

    def _known(self, name: str) -> str | None:
        function = self._outline.function
        for parameter in parameters(function):
            if parameter.arg == name:
                hint = self._text(parameter.annotation, was_evaluated=True)
                if parameter is function.args.vararg:
                    return f"tuple[{hint}, ...]" if hint and _describes_each(hint) else None
                if parameter is function.args.kwarg:
                    return f"dict[str, {hint}]" if hint and _describes_each(hint) else None
                return hint
        for node in own_nodes(function):
            if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name) and node.target.id == name:
                return self._text(node.annotation, was_evaluated=False)
        kinds = set(map(_kind, self._values_of(name)))
        return kinds.pop() if self._typed and len(kinds) == 1 else None

    def _fallback(self, seen: str, name: str = "") -> str | None:
        """The runs need not have met the None that the code assigns."""
        if not self._typed or self._seen is None:
            return None
        may_be_none = self._is_ever_none(name)
        if seen == "None" and name:
            return UNKNOWN
        return self._written(seen + " | None" * (may_be_none and seen != UNKNOWN and not seen.endswith("None")))

    def _written(self, hint: str) -> str:
        uses_optional = "Optional" in bound_in(parse(self._outline.source))
        if uses_optional and hint.endswith(" | None") and hint.count("|") == 1:
            hint = f"Optional[{hint.removesuffix(' | None')}]"
        return self._quoted(hint, names_used(ast.parse(hint)), is_safe=False)

    def _text(self, hint: ast.expr | None, was_evaluated: bool) -> str | None:
        if hint is None:
            return None
        text = ast.unparse(hint) if hint.lineno != hint.end_lineno else text_of(self._outline.source, hint)
        names = names_used(hint)
        function_only = {parameter.name for parameter in getattr(self._outline.function, "type_params", ())}
        if names & (function_only | {"Final"} | (set() if was_evaluated else self._outline.flow.variables)):
            return None
        # The hint of a local variable is never evaluated, so it may name what exists only for type checkers.
        is_safe = was_evaluated and not placement_for(self._outline.target).leaves_class
        return text if isinstance(hint, ast.Constant) else self._quoted(text, names, is_safe)

    def _quoted(self, text: str, names: set[str], is_safe: bool) -> str:
        """In quotes, unless all that it names is there by the time that the helper is defined."""
        target = self._outline.target
        above = [one for one in parse(target.source).body if (one.end_lineno or 0) < target.first_line]
        defined = bound_in(ast.Module([one for one in above if not isinstance(one, ast.If)], []))
        is_there = names <= {*dir(builtins), *defined, UNKNOWN} and not any(quote in text for quote in "'\"")
        # Where the helper stands, `list` may have become a method of that name.
        is_hidden = any(function.name in names for function in all_targets(target.source))
        if self._lazy or ((is_safe or is_there) and not is_hidden):
            return text
        return repr(text) if '"' in text else f'"{text}"'

    def _is_ever_none(self, name: str) -> bool:
        return any(isinstance(one, ast.Constant) and one.value is None for one in self._values_of(name))

    def _values_of(self, name: str) -> list[ast.expr | None]:
        """One for each place that sets the variable. None where it is no plain assignment."""
        nodes = list(own_nodes(self._outline.function))
        values = {target: node.value for node in nodes if isinstance(node, ast.Assign) for target in node.targets}
        values |= {
            node.target: node.value
            for node in nodes
            if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add)
        }
        stores = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        return [values.get(node) for node in stores if isinstance(node.ctx, ast.Store)]


def _fields(hint: str, count: int) -> list[str]:
    """Of the tuple in which a helper returns that many results."""
    match ast.parse(hint, mode="eval").body:
        case ast.Subscript(slice=ast.Tuple(elts=fields)) if count > 1 and len(fields) == count:
            texts = list(map(ast.unparse, fields))
            return texts[:1] * count if texts[-1] == "..." else texts
    return [hint if count == 1 else UNKNOWN] * count


def _kind(value: ast.expr | None) -> str | None:
    if isinstance(value, ast.Constant) and isinstance(value.value, str | bytes | int | float):
        return type(value.value).__name__
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
        return {"len": "int", "int": "int", "str": "str", "float": "float", "bool": "bool"}.get(value.func.id)
    return "str" if isinstance(value, ast.JoinedStr) else None


def _describes_each(hint: str) -> bool:
    """False for `*Ts`, `P.args` and `Unpack[...]`, which describe all the arguments together."""
    return not (hint.startswith("*") or hint.endswith((".args", ".kwargs")) or "Unpack[" in hint)
