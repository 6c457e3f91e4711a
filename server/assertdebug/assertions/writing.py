"""Writes assertions into a function. Each added statement carries a mark, so that it can be taken out again."""

import ast
from collections.abc import Sequence

from assertdebug.assertions import function_parts
from assertdebug.assertions.side_effects import side_effect
from assertdebug.assertions.style import Style
from assertdebug.inputs.spelling import is_generator
from assertdebug.source.edits import minimal_change
from assertdebug.source.names import free_names, rebound
from assertdebug.source.syntax import body_without_docstring, extent, loops
from assertdebug.source.targets import function_node, relocate
from assertdebug.values.code import MARK, Assertion, Target
from assertdebug.values.text import FileChange, SourceText, TextEdit


def write_assertions(target: Target, assertions: Sequence[Assertion]) -> FileChange:
    """Leaves out what the function already asserts, and what has no place: see `has_place`."""
    present = asserted(target)
    wanted = [item for item in dict.fromkeys(assertions) if has_place(target, item)]
    wanted = [item for item in wanted if _normal(item.expression) not in present]
    if not wanted:
        return FileChange(target.source, ())
    writer = _Writer(_with_indented_body(target, f"  {MARK}"))
    return minimal_change(target.source, writer.source.edited(writer.edits(wanted)).text)


def state_precondition(target: Target, expression: str) -> FileChange:
    """A leading assert, with no mark: it is the user's own from now on."""
    writer = _Writer(_with_indented_body(target))
    lines = writer.style.assertion(writer.indent, expression, "", set(function_parts.parameter_names(writer.function)))
    return minimal_change(target.source, writer.source.edited([writer.at_entry(lines)]).text)


def has_place(target: Target, assertion: Assertion) -> bool:
    """A generator has no result, and a loop on one line has no room for an invariant."""
    function = function_node(target)
    if assertion.kind != "invariant":
        return assertion.kind == "input" or not is_generator(function)
    return any(loop.lineno == assertion.line and starts_line(target.source, loop.body[0]) for loop in loops(function))


def asserted(target: Target) -> set[str]:
    """The expressions of the function's asserts, also with `result` for each name that it returns."""
    function = function_node(target)
    tests = {function_parts.unparsed(node.test) for node in ast.walk(function) if isinstance(node, ast.Assert)}
    names = {node.value.id: "result" for node in function_parts.returns(function) if isinstance(node.value, ast.Name)}
    return tests | {function_parts.renamed(test, names) for test in tests}


def starts_line(source: SourceText, statement: ast.stmt) -> bool:
    return statement.col_offset == len(source.indent(statement.lineno))


def _normal(expression: str) -> str:
    return function_parts.unparsed(ast.parse(expression, mode="eval"))


def _with_indented_body(target: Target, mark: str = "") -> Target:
    """`def f(x): return x` gets a line for its body. The mark tells `removing` to take that back."""
    source, first = target.source, function_node(target).body[0]
    if starts_line(source, first):
        return target
    start = extent(source, first)[0]
    gap = TextEdit(
        len(source.text[:start].rstrip()),
        start,
        mark + source.newline + source.indent(target.line) + Style(target).step,
    )
    return relocate(target, source.edited([gap]))


class _Writer:
    def __init__(self, target: Target) -> None:
        self.source, self.function, self.style = target.source, function_node(target), Style(target)
        self.indent = self.source.indent(self.function.body[0].lineno)
        self._variables = {*function_parts.parameter_names(self.function), *rebound(self.function)}

    def edits(self, assertions: Sequence[Assertion]) -> list[TextEdit]:
        inputs = [item for item in assertions if item.kind == "input"]
        outputs = [item for item in assertions if item.kind == "output"]
        # Input assertions go first where they can: only leading asserts count as preconditions.
        entry = self._asserts(self.indent, [item for item in inputs if not item.helpers])
        helpers = {ast.unparse(node): node for item in assertions for node in ast.parse(item.helpers).body}
        entry += [line for node in helpers.values() for line in self.style.helper(self.indent, node)]
        entry += self._asserts(self.indent, [item for item in inputs if item.helpers])
        at_loops = [
            self._after(loop.body[-1], self._asserts(self.source.indent(loop.body[0].lineno), invariants))
            for loop in reversed(loops(self.function))
            if (invariants := [item for item in assertions if item.kind == "invariant" and item.line == loop.lineno])
        ]
        checker, at_exits = self._outputs(outputs) if outputs else ([], [])
        # Insertions at one offset keep this order, which is from the deepest block outwards.
        ordered = sorted([*at_exits, *at_loops], key=lambda edit: -_depth(edit.text))
        return [self.at_entry(entry + checker), *ordered]

    def at_entry(self, lines: list[str]) -> TextEdit:
        body = body_without_docstring(self.function)
        before = [
            *self.function.body[: len(self.function.body) - len(body)],
            *function_parts.leading_asserts(self.function),
        ]
        if before:
            return self._insert(before[-1].end_lineno or 0, lines)
        line = min(node.lineno for node in (body[0], *vars(body[0]).get("decorator_list", ()))) - 1
        while self.source.line(line).strip()[:1] in ("", "#"):
            line -= 1
        return self._insert(line, lines)

    def _outputs(self, outputs: list[Assertion]) -> tuple[list[str], list[TextEdit]]:
        """The edits at the returns. Only where each returns a constant do they need a function that checks it."""
        exits, last = function_parts.returns(self.function), self.function.body[-1]
        if function_parts.is_a_procedure(self.function) and not isinstance(last, ast.Return):
            outputs = [item for item in outputs if "result" not in free_names(ast.parse(item.expression))]
            return [], [self._after(last, self._asserts(self.indent, outputs))]
        main = function_parts.main_exit(self.function)
        if main and starts_line(self.source, main):
            return [], self._inline(main, outputs)
        name, deeper = function_parts.fresh_name(self.function, "checked"), self.indent + self.style.step
        default = "=None" * any(node.value is None for node in exits)
        checker = [f"{self.indent}def {name}(result{default}):  {MARK}"]
        checker += [*self._asserts(deeper, outputs), f"{deeper}return result  {MARK}"]
        return checker, [edit for node in exits for edit in self._wrapped(node, name)]

    def _inline(self, node: ast.Return, outputs: list[Assertion]) -> list[TextEdit]:
        indent = self.source.indent(node.lineno)
        if isinstance(node.value, ast.Name):
            return [self._insert(node.lineno - 1, self._asserts(indent, outputs, node.value.id))]
        needs_the_value = any("result" in free_names(ast.parse(item.expression)) for item in outputs)
        if not needs_the_value and not side_effect(node):
            return [self._insert(node.lineno - 1, self._asserts(indent, outputs))]
        name = function_parts.fresh_name(self.function, "result", "returned")
        start = extent(self.source, node)[0]
        lines = [*self._asserts(indent, outputs, name), f"{indent}return {name}  {MARK}"]
        return [TextEdit(start, start + len("return"), f"{name} ="), self._after(node, lines)]

    def _wrapped(self, node: ast.Return, name: str) -> list[TextEdit]:
        start, end = extent(self.source, node)
        if node.value is None:
            return [TextEdit(end, end, f" {name}()")]
        start = end - len(self.source.text[start + len("return") : end].lstrip(" \t"))
        space = " " * self.source.text[start - 1].isalpha()
        # The keyword tells `removing` that these parentheses were not there before.
        is_bare = isinstance(node.value, ast.Tuple) and not _is_parenthesised(self.source.text[start:end])
        opening, closing = (f"{name}(result=(", "))") if is_bare else (f"{name}(", ")")
        return [TextEdit(start, start, space + opening), TextEdit(end, end, closing)]

    def _asserts(self, indent: str, assertions: list[Assertion], result: str = "result") -> list[str]:
        lines = []
        for item in assertions:
            expression = (
                function_parts.renamed(item.expression, {"result": result}) if result != "result" else item.expression
            )
            lines += self.style.assertion(indent, expression, item.reason, {*self._variables, result}, MARK)
        return lines

    def _after(self, statement: ast.stmt, lines: list[str]) -> TextEdit:
        return self._insert(statement.end_lineno or statement.lineno, lines)

    def _insert(self, after_line: int, lines: list[str]) -> TextEdit:
        """At the end of the line, before its line break, which the last line of a file may lack."""
        at = self.source.offset(after_line, len(self.source.line(after_line)))
        return TextEdit(at, at, "".join(self.source.newline + line for line in lines))


def _depth(inserted: str) -> float:
    """How far inserted lines are indented. Text within a line comes before any new line."""
    line = inserted.lstrip("\r\n")
    return len(line) - len(line.lstrip()) if line != inserted else float("inf")


def _is_parenthesised(text: str) -> bool:
    call = ast.parse(f"f({text})", mode="eval").body
    return (
        isinstance(call, ast.Call) and len(call.args) == 1 and isinstance(call.args[0], ast.Tuple) and text[-1] == ")"
    )
