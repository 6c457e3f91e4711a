"""Puts the imports, constants and helpers that a rewritten function needs where they belong.

Nothing else in a draft is taken, so example calls, prints and tests never reach the user's file.
"""

import ast
import builtins
from collections.abc import Iterator

from assertdebug.source.drafts import Draft
from assertdebug.source.logical_lines import indent_unit, logical_lines
from assertdebug.source.merging import merge
from assertdebug.source.names import bound_by, bound_in, free_names, names_used
from assertdebug.source.syntax import SCOPES, FunctionNode, parameters, parse
from assertdebug.source.targets import all_targets, function_node
from assertdebug.values.code import Target
from assertdebug.values.text import SourceText, TextEdit

_Import = ast.Import | ast.ImportFrom


def additions(target: Target, draft: Draft, rewritten: list[FunctionNode]) -> list[TextEdit]:
    source = target.source
    methods = _new_methods(target, draft, rewritten)
    needed = {name for node in [*rewritten, *methods] for name in free_names(node)}
    known = _module_names(parse(source)) | _enclosing_names(target) | {target.name}
    definitions = _new_definitions(draft, needed, known)
    needed = needed.union(*map(free_names, definitions))
    unit = indent_unit(logical_lines(source, target.first_line, target.last_line))

    def written(statement: ast.stmt, indent: str = "") -> str:
        return merge([], draft.lines(statement), indent, unit, source.newline)

    owner = next(node for node in parse(source).body if (node.end_lineno or 0) >= target.line)
    above = source.offset(_first_line(source, owner))
    edits = _import_edits(source, owner, list(_new_imports(draft, needed, known, definitions, source)))
    edits += [TextEdit(above, above, written(node) + source.newline * 2) for node in definitions]
    if methods:
        end = source.offset(target.last_line, len(source.line(target.last_line)))
        indent = source.indent(target.line)
        edits += [TextEdit(end, end, source.newline * 2 + written(node, indent).rstrip()) for node in methods]
    return edits


def _new_methods(target: Target, draft: Draft, rewritten: list[FunctionNode]) -> list[FunctionNode]:
    function = function_node(target)
    classes = [node for node in ast.walk(parse(target.source)) if isinstance(node, ast.ClassDef)]
    owner = next((node for node in classes if function in node.body), None)
    if owner is None:
        return []
    existing = {name for node in _lineage(owner, classes) for name in bound_in(*node.body)}
    bodies = [node.body for node in draft.statements if isinstance(node, ast.ClassDef) and node.name == owner.name]
    offered = {
        node.name: node
        for body in [draft.statements, *bodies]
        for node in body
        if isinstance(node, FunctionNode) and node.name not in existing
    }
    receivers = {"self", "cls", "type(self)", owner.name, *(parameter.arg for parameter in parameters(function)[:1])}
    taken: list[FunctionNode] = []
    pending = list(rewritten)
    while pending:
        for node in ast.walk(pending.pop()):
            if not isinstance(node, ast.Attribute) or node.attr not in offered:
                continue
            # A function outside the draft's class may be the model's copy of another module's.
            if offered[node.attr] not in draft.statements or ast.unparse(node.value) in receivers:
                taken.append(offered.pop(node.attr))
                pending.append(taken[-1])
    return taken


def _lineage(owner: ast.ClassDef, classes: list[ast.ClassDef]) -> list[ast.ClassDef]:
    """The class, and those of its ancestors that are among `classes`."""
    lineage = [owner]
    for known in lineage:
        bases = {name for base in known.bases for name in names_used(base)}
        lineage.extend(node for node in classes if node.name in bases and node not in lineage)
    return lineage


def _new_definitions(draft: Draft, needed: set[str], known: set[str]) -> list[ast.stmt]:
    kinds = FunctionNode | ast.ClassDef | ast.Assign | ast.AnnAssign
    offered = {name: node for node in draft.statements if isinstance(node, kinds) for name in bound_in(node)}
    taken: list[ast.stmt] = []
    pending = sorted(needed)
    while pending:
        name = pending.pop()
        # A helper that hid a built-in would change the rest of the file too.
        if name in offered and name not in known and not hasattr(builtins, name) and offered[name] not in taken:
            taken.append(offered[name])
            pending += sorted(free_names(offered[name]))
    return sorted(taken, key=lambda node: node.lineno)


def _new_imports(
    draft: Draft, needed: set[str], known: set[str], definitions: list[ast.stmt], source: SourceText
) -> Iterator[str]:
    present = {line for node in parse(source).body if isinstance(node, _Import) for _, line in _single_imports(node)}
    offered = [pair for node in draft.statements if isinstance(node, _Import) for pair in _single_imports(node)]
    defined = bound_in(*definitions) | {name for name, _ in offered}
    unexplained = needed - known - defined - set(dir(builtins))
    for name, line in offered:
        # `import os.path` is news even where `os` is known.
        is_new = name not in known or (line.startswith(f"import {name}.") and f"import {name}" in present)
        if line not in present and (unexplained if name == "*" else name in needed and is_new):
            present.add(line)
            yield line


def _single_imports(node: _Import) -> Iterator[tuple[str, str]]:
    """Each name that the statement binds, with a statement that imports it alone."""
    prefix = "" if isinstance(node, ast.Import) else f"from {'.' * node.level}{node.module or ''} "
    for alias in node.names:
        yield str(bound_by(alias)), f"{prefix}import {ast.unparse(alias)}"


def _import_edits(source: SourceText, owner: ast.stmt, lines: list[str]) -> list[TextEdit]:
    if not lines:
        return []
    module, text = parse(source), "".join(line + source.newline for line in lines)
    head = module.body[1:] if ast.get_docstring(module, clean=False) is not None else module.body
    imports = [node for node in head if isinstance(node, _Import) and node.lineno < owner.lineno]
    if imports:
        at = source.offset((imports[-1].end_lineno or 0) + 1)
        return [TextEdit(at, at, text)]
    at = source.offset(_first_line(source, head[0]))
    return [TextEdit(at, at, text + source.newline * (2 if isinstance(head[0], SCOPES) else 1))]


def _first_line(source: SourceText, statement: ast.stmt) -> int:
    """Where a top-level statement starts, with its decorators and the comment directly above it."""
    line = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
    floor = max((node.end_lineno or 0 for node in parse(source).body if node.lineno < line), default=0)
    while line - 1 > floor and source.line(line - 1).startswith("#") and not _must_lead(source, line - 1):
        line -= 1
    return line


def _must_lead(source: SourceText, line: int) -> bool:
    return line <= 2 and (source.line(line).startswith("#!") or "coding" in source.line(line))


def _module_names(module: ast.Module) -> set[str]:
    # Names bound only for a type checker, or only when run as a script, are not there for the function.
    absent = ("TYPE_CHECKING", "__name__")
    live = (n for n in module.body if not (isinstance(n, ast.If) and any(w in ast.unparse(n.test) for w in absent)))
    return bound_in(*live)


def _enclosing_names(target: Target) -> set[str]:
    """The variables of the functions around a nested one."""
    others = (other for other in all_targets(target.source) if other.line != target.line)
    around = [function_node(other) for other in others if other.holds(target.path, target.line)]
    arguments = {parameter.arg for node in around for parameter in parameters(node)}
    return arguments | {name for node in around for name in bound_in(*node.body)}
