"""Lays out added statements as the file would: its quotes, its indentation and its line length."""

import ast
import re

from assertdebug.assertions.function_parts import unparsed
from assertdebug.source.layout import line_length, requoted, usual_quote
from assertdebug.source.names import free_names
from assertdebug.source.targets import function_node
from assertdebug.values.code import MARK, Target

_MOST_SHOWN = 4


class Style:
    def __init__(self, target: Target) -> None:
        source, function = target.source, function_node(target)
        self.quote, self.width = usual_quote(source.text), line_length(source)
        outer, inner = source.indent(function.lineno), source.indent(function.body[0].lineno)
        self.step = inner.removeprefix(outer) or ("\t" if "\n\t" in source.text else "    ")

    def assertion(self, indent: str, expression: str, reason: str, variables: set[str], mark: str = "") -> list[str]:
        """`variables` are the names whose values the message may show, besides the saved ones."""
        test = requoted(expression, self.quote)
        shown = shown_in(ast.parse(expression, mode="eval"), variables)
        reason = re.sub(r"[^ -~]|[\\{}'\"]", "", reason).strip(" .:")[:60]
        words = ": ".join(filter(None, (reason, ", ".join(f"{{{name}=}}" for name in shown))))
        # The test speaks for itself, so a message is not worth a line of its own.
        messages = [f", {'f' * bool(shown)}{self.quote}{words}{self.quote}"] * bool(words)
        messages += [f", {self.quote}{reason}{self.quote}"] * bool(reason)
        comment = f"  {mark}" * bool(mark)
        lines = (f"{indent}assert {test}{message}{comment}" for message in (*messages, ""))
        fitting = next((line for line in lines if len(line) <= self.width), None)
        if fitting:
            return [fitting]
        opening, inside = f"{indent}assert {test}, (", f"{self.quote}{reason}{self.quote}"
        if not reason or len(opening) > self.width:
            opening, inside = f"{indent}assert (", test
        return [opening, f"{indent}{self.step}{inside}", f"{indent}){comment}"]

    def helper(self, indent: str, statement: ast.stmt) -> list[str]:
        lines = []
        for line in unparsed(statement).splitlines():
            depth = (len(line) - len(line.lstrip(" "))) // 4
            lines.append(indent + self.step * depth + requoted(line.lstrip(" "), self.quote))
        return [f"{lines[0]}  {MARK}", *lines[1:]]


def shown_in(tree: ast.AST, variables: set[str]) -> list[str]:
    """Of an object whose attributes the assertion reads, the attributes are shown."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node not in called]
    shown = []
    for name in free_names(tree):
        if name in variables or name.startswith("old_"):
            shown += [ast.unparse(node) for node in attributes if ast.unparse(node.value) == name] or [name]
    return list(dict.fromkeys(shown))[:_MOST_SHOWN]
