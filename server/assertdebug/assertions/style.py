"""Lays out added statements as the file would: its quotes, its indentation and its line length."""

import ast
import re
from collections.abc import Sequence

from assertdebug.assertions.function_parts import unparsed
from assertdebug.source.names import free_names
from assertdebug.source.targets import function_node
from assertdebug.values.code import MARK, Target

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_USUAL_WIDTHS = (88, 100, 120)
_MOST_SHOWN = 4


class Style:
    def __init__(self, target: Target) -> None:
        source, function = target.source, function_node(target)
        code = re.sub(r'(?s)""".*?"""|\'\'\'.*?\'\'\'|#[^\n]*', "", source.text)
        quotes = [found[0][0] for found in _STRING.finditer(code)]
        self.quote = "'" if quotes.count("'") > quotes.count('"') else '"'
        outer, inner = source.indent(function.lineno), source.indent(function.body[0].lineno)
        self.step = inner.removeprefix(outer) or ("\t" if "\n\t" in source.text else "    ")
        longest = max(len(line.rstrip()) for line in source.lines)
        self.width = next((width for width in _USUAL_WIDTHS if longest <= width), _USUAL_WIDTHS[-1])

    def assertion(self, indent: str, expression: str, reason: str, variables: set[str], mark: str = "") -> list[str]:
        """`variables` are the names whose values the message may show, besides the saved ones."""
        test = _STRING.sub(self._requoted, expression)
        shown = shown_in(ast.parse(expression, mode="eval"), variables)
        reason = re.sub(r"[^ -~]|[\\{}'\"]", "", reason).strip(" .:")[:60]
        words = ": ".join(filter(None, (reason, ", ".join(f"{{{name}=}}" for name in shown))))
        message = f"{'f' * bool(shown)}{self.quote}{words or 'failed'}{self.quote}"
        comment, deeper = f"  {mark}" * bool(mark), indent + self.step
        layouts: Sequence[list[str]] = (
            [f"{indent}assert {test}, {message}{comment}"],
            [f"{indent}assert {test}, (", f"{deeper}{message}", f"{indent}){comment}"],
            [f"{indent}assert (", f"{deeper}{test}", f"{indent}), {message}{comment}"],
        )
        return next((lines for lines in layouts if max(map(len, lines)) <= self.width), layouts[-1])

    def helper(self, indent: str, statement: ast.stmt) -> list[str]:
        lines = []
        for line in unparsed(statement).splitlines():
            depth = (len(line) - len(line.lstrip(" "))) // 4
            lines.append(indent + self.step * depth + _STRING.sub(self._requoted, line.lstrip(" ")))
        return [f"{lines[0]}  {MARK}", *lines[1:]]

    def _requoted(self, found: re.Match[str]) -> str:
        inside = found[0][1:-1]
        return found[0] if {"'", '"'} & set(inside) else f"{self.quote}{inside}{self.quote}"


def shown_in(tree: ast.AST, variables: set[str]) -> list[str]:
    """Of an object whose attributes the assertion reads, the attributes are shown."""
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute) and node not in called]
    shown = []
    for name in free_names(tree):
        if name in variables or name.startswith("old_"):
            shown += [ast.unparse(node) for node in attributes if ast.unparse(node.value) == name] or [name]
    return list(dict.fromkeys(shown))[:_MOST_SHOWN]
