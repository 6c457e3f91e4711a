"""Adds names to a file's imports, where its author would."""

import ast
import keyword
import sys
from collections.abc import Sequence
from itertools import takewhile

from assertdebug.source.layout import line_length
from assertdebug.source.syntax import extent, parse
from assertdebug.values.text import SourceText, TextEdit


def with_imports(source: SourceText, module: str, names: Sequence[str]) -> SourceText:
    """They join the statement that imports from that module, if there is one and it has room."""
    tree = parse(source)
    imports = [node for node in tree.body if isinstance(node, ast.ImportFrom) and not node.level]
    for node in (node for node in imports if node.module == module and node.names[0].name != "*"):
        text = f"from {module} import {', '.join(sorted([*map(ast.unparse, node.names), *names]))}"
        if node.lineno == node.end_lineno and len(text) <= line_length(source):
            return source.edited([TextEdit(*extent(source, node), text)])
    at = _after_imports(source, tree, module)
    before, after = source.text[:at], source.text[at:]
    opening = "\n" * bool(before and before[-1] not in "\r\n") + "\n" * before.rstrip().endswith(('"""', "'''"))
    gap = "\n\n" * (not before and bool(after.strip()))
    return source.edited([TextEdit(at, at, source.with_newlines(opening + _statements(module, names) + gap))])


def _statements(module: str, names: Sequence[str]) -> str:
    if all(part.isidentifier() and not keyword.iskeyword(part) for part in module.split(".")):
        return f"from {module} import {', '.join(names)}\n"
    # No import statement can name a script such as `01-sums.py`.
    return "".join(f'{name} = __import__("importlib").import_module("{module}").{name}\n' for name in names)


def _after_imports(source: SourceText, tree: ast.Module, module: str) -> int:
    """A module of the standard library goes with the others of its kind."""
    imports: list[ast.stmt] = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    if _is_standard(module):
        imports = list(takewhile(lambda node: _is_standard(ast.unparse(node).split()[1]), imports)) or imports
    if leading := [*tree.body[: bool(ast.get_docstring(tree))], *imports]:
        return source.offset((leading[-1].end_lineno or 0) + 1)
    first = tree.body[0] if tree.body else None
    lines = [node.lineno for node in (first, *vars(first).get("decorator_list", ()))] if first else []
    return source.offset(min(lines)) if lines else len(source.text)


def _is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names
