"""Carries a function's type hints over to its helpers."""

import ast
import builtins

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.outline import Outline
from assertdebug.decompose.placement import placement_for
from assertdebug.source.names import names_used
from assertdebug.source.syntax import own_nodes, parameters, parse, text_of
from assertdebug.source.targets import all_targets


class Hints:
    """Hints that were written, and those that literals make plain. A function with none gets helpers with none."""

    def __init__(self, outline: Outline) -> None:
        self._anatomy = outline
        function = outline.function
        self._typed = bool(function.returns) or any(parameter.annotation for parameter in parameters(function))
        self._lazy = any(
            isinstance(node, ast.ImportFrom) and node.module == "__future__" and alias.name == "annotations"
            for node in parse(outline.source).body
            for alias in getattr(node, "names", ())
            if isinstance(alias, ast.alias)
        )

    def of_variable(self, name: str) -> str | None:
        function = self._anatomy.function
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
        return self._of_literals(name) if self._typed else None

    def of_result(self, cut: Cut) -> str | None:
        if not self._typed or cut.shape == "optional":
            return None
        whole = self._text(self._anatomy.function.returns, was_evaluated=True)
        if cut.yields:
            return whole if not cut.outputs and cut.shape != "flag" else None
        if cut.shape == "flag":
            return "bool"
        if cut.shape == "tail" and cut.returns_value:
            is_generator = any(
                isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(self._anatomy.function)
            )
            return None if is_generator else whole
        hints = [hint for name in cut.outputs if (hint := self.of_variable(name))]
        if len(hints) < len(cut.outputs):
            return None
        return f"tuple[{', '.join(hints)}]" if len(hints) > 1 else (hints or ["None"])[0]

    def _text(self, hint: ast.expr | None, was_evaluated: bool) -> str | None:
        if hint is None:
            return None
        text = ast.unparse(hint) if hint.lineno != hint.end_lineno else text_of(self._anatomy.source, hint)
        names = names_used(hint)
        function_only = {parameter.name for parameter in getattr(self._anatomy.function, "type_params", ())}
        if names & (function_only | {"Final"} | (set() if was_evaluated else self._anatomy.flow.variables)):
            return None
        # The hint of a local variable is never evaluated, so it may name what exists only for type checkers.
        is_safe = was_evaluated and not placement_for(self._anatomy.target).leaves_class
        is_builtin = names <= set(dir(builtins)) and not any(quote in text for quote in "'\"")
        # Where the helper stands, `list` may have become a method of that name.
        is_hidden = any(function.name in names for function in all_targets(self._anatomy.source))
        if self._lazy or ((is_safe or is_builtin) and not is_hidden) or isinstance(hint, ast.Constant):
            return text
        return repr(text) if '"' in text else f'"{text}"'

    def _of_literals(self, name: str) -> str | None:
        nodes = list(own_nodes(self._anatomy.function))
        values = {target: node.value for node in nodes if isinstance(node, ast.Assign) for target in node.targets}
        values |= {
            node.target: node.value
            for node in nodes
            if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add)
        }
        stores = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        kinds = {_kind(values.get(node)) for node in stores if isinstance(node.ctx, ast.Store)}
        return kinds.pop() if len(kinds) == 1 else None


def _kind(value: ast.expr | None) -> str | None:
    if isinstance(value, ast.Constant) and isinstance(value.value, str | bytes | int | float):
        return type(value.value).__name__
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Name):
        return {"len": "int", "int": "int", "str": "str", "float": "float", "bool": "bool"}.get(value.func.id)
    return "str" if isinstance(value, ast.JoinedStr) else None


def _describes_each(hint: str) -> bool:
    """False for `*Ts`, `P.args` and `Unpack[...]`, which describe all the arguments together."""
    return not (hint.startswith("*") or hint.endswith((".args", ".kwargs")) or "Unpack[" in hint)
