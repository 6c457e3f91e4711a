"""Saves an example as an ordinary pytest test."""

import ast
import keyword
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source
from assertdebug.source.names import all_names, bound_in, free_names
from assertdebug.source.syntax import parse
from assertdebug.values.cases import Case
from assertdebug.values.code import Project, Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import FileChange, SourceText, TextEdit


def regression_test(target: Target, project: Project, *cases: Case, buffers: Sequence[SourceText] = ()) -> FileChange:
    """Appends to the module's test file, or starts one. A case that is already there is not added again."""
    path = _test_file(target, project)
    unsaved = next((buffer for buffer in buffers if buffer.path == path), None)
    before = source = unsaved or (read_source(path) if path.exists() else SourceText(path, ""))
    for case in cases:
        if case.kind != "example":
            raise RunError(f"{case.id} is a test already.", "Only examples and generated cases need saving.")
        source = _with_test(source, target, project, case)
    return minimal_change(before, source.text)


def _with_test(source: SourceText, target: Target, project: Project, case: Case) -> SourceText:
    tree, statements = parse(source), _statements(case.code)
    tests = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    if any(list(map(ast.unparse, test.body)) == list(map(ast.unparse, statements)) for test in tests):
        return source
    stem = f"test_{target.qualname.replace('.', '_').lower().strip('_')}"
    names = (stem, *(f"{stem}_{number}" for number in range(2, len(source.lines) + 3)))
    name = next(name for name in names if name not in all_names(tree))
    step = next((source.indent(test.body[0].lineno) for test in tests), "") or "    "
    body = "".join(f"{step}{line}\n" for statement in statements for line in ast.unparse(statement).splitlines())
    used = set(free_names(ast.Module(statements, [])))
    missing = sorted(used & bound_in(parse(target.source)) - bound_in(tree))
    imports = _imports(project.module, missing) if missing else ""
    ending = "\n" * bool(source.text and source.text[-1] not in "\r\n")
    at, end = _after_imports(source, tree), len(source.text)
    if at == end:
        ending, imports = ending + imports, ""
    edits = (TextEdit(at, at, imports), TextEdit(end, end, f"{ending}\n\ndef {name}():\n{body}"))
    return source.edited(replace(edit, text=source.with_newlines(edit.text)) for edit in edits)


def _imports(module: str, names: list[str]) -> str:
    if all(part.isidentifier() and not keyword.iskeyword(part) for part in module.split(".")):
        return f"from {module} import {', '.join(names)}\n"
    # No import statement can name a script such as `01-sums.py`.
    return "".join(f'{name} = __import__("importlib").import_module("{module}").{name}\n' for name in names)


def _statements(code: str) -> list[ast.stmt]:
    match ast.parse(code.strip()).body:
        case [ast.Expr(value=claim)]:
            return ast.parse(f"assert ({ast.unparse(claim)})").body
        case [ast.Assign(targets=[ast.Name(id="_")], value=call)]:
            return ast.parse(ast.unparse(call)).body
        case statements:
            return statements


def _test_file(target: Target, project: Project) -> Path:
    stem = re.sub(r"\W", "_", project.module.rpartition(".")[2] or target.path.stem)
    name = f"test_{stem}.py"
    folders = [folder for folder in (project.root / "tests", project.root / "test") if folder.is_dir()]
    existing = [target.path.with_name(name), *(path for folder in folders for path in sorted(folder.rglob(name)))]
    is_lone_script = project.import_root == target.path.parent != project.root
    folder = folders[0] if folders and not is_lone_script else target.path.parent
    return next((path for path in existing if path.is_file()), folder / name)


def _after_imports(source: SourceText, module: ast.Module) -> int:
    leading = module.body[:1] if ast.get_docstring(module) else []
    leading += [node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom)]
    if leading:
        return source.offset((leading[-1].end_lineno or 0) + 1)
    first = module.body[0] if module.body else None
    lines = [node.lineno for node in (first, *vars(first).get("decorator_list", ()))] if first else []
    return source.offset(min(lines)) if lines else len(source.text)
