"""Writes an example as a test, in the style of the file that it joins."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from assertdebug.saved_tests.naming import names_for
from assertdebug.saved_tests.placing import file_for, making_importable
from assertdebug.source.edits import minimal_change
from assertdebug.source.files import read_source
from assertdebug.source.importing import with_imports
from assertdebug.source.layout import requoted, usual_quote
from assertdebug.source.names import all_names, bound_in, free_names
from assertdebug.source.syntax import parse
from assertdebug.values.cases import Case
from assertdebug.values.code import Project, Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import FileChange, SourceText, TextEdit

_UNFINISHED = "  # Add what this should return."


def regression_test(
    target: Target, project: Project, *cases: Case, buffers: Sequence[SourceText] = ()
) -> tuple[FileChange, ...]:
    """The first is to the module's test file, which may be new. A case that is already there is not added again."""
    path = file_for(target, project)
    unsaved = next((buffer for buffer in buffers if buffer.path == path), None)
    before = source = unsaved or (read_source(path) if path.exists() else SourceText(path, ""))
    for case in cases:
        if case.kind != "example":
            raise RunError(f"{case.id} is a test already.", "Only examples and generated cases need saving.")
        source = _with_test(source, target, project, case)
    return minimal_change(before, source.text), *(making_importable(path, project) if source != before else ())


def _with_test(source: SourceText, target: Target, project: Project, case: Case) -> SourceText:
    tree, statements = parse(source), _statements(case.code)
    names = names_for(target, statements)
    name = next(name for words in names if (name := f"test_{words}") not in all_names(tree))
    missing = set(free_names(ast.Module(statements, []))) & bound_in(parse(target.source)) - bound_in(tree)
    if alias := _alias_of(project.module, tree):
        statements, missing = [_Qualifier(alias, missing).visit(one) for one in statements], set()
    owner = _test_case_class(tree)
    statements = list(map(_for_unittest, statements)) if owner else statements
    tests = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.name.startswith("test")]
    if any(list(map(ast.unparse, test.body)) == list(map(ast.unparse, statements)) for test in tests):
        return source
    source = source.edited([_appended(source, target, owner, tests[-1] if tests else None, name, statements)])
    return with_imports(source, project.module, sorted(missing)) if missing else source


def _appended(
    source: SourceText,
    target: Target,
    owner: ast.ClassDef | None,
    like: ast.FunctionDef | None,
    name: str,
    statements: list[ast.stmt],
) -> TextEdit:
    step = (source.indent(like.body[0].lineno).removeprefix(source.indent(like.lineno)) if like else "") or "    "
    quote = usual_quote(source.text if like else target.source.text)
    body = [line for statement in statements for line in requoted(ast.unparse(statement), quote).splitlines()]
    body[-1] += _UNFINISHED * name.rstrip("_0123456789").endswith("does_not_crash")
    lines = [f"def {name}({'self' * bool(owner)}){' -> None' * bool(like and like.returns)}:"]
    lines += [step * (1 + (len(line) - len(line.lstrip(" "))) // 4) + line.lstrip(" ") for line in body]
    last = owner or next((one for one in reversed(parse(source).body) if not _runs_as_a_script(one)), None)
    is_at_the_end = owner is None and (last is None or last is parse(source).body[-1])
    at = len(source.text) if is_at_the_end or last is None else source.offset((last.end_lineno or 0) + 1)
    opening = "\n" * bool(at and source.text[at - 1] not in "\r\n") + "\n" * (1 if owner else 2 * bool(at))
    edit = TextEdit(at, at, opening + "".join(f"{step * bool(owner)}{line}\n" for line in lines))
    return replace(edit, text=source.with_newlines(edit.text))


def _runs_as_a_script(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)


def _test_case_class(tree: ast.Module) -> ast.ClassDef | None:
    """The last, in a file whose tests are all unittest's: its runner would pass a plain function over."""
    if any(isinstance(node, ast.FunctionDef) and node.name.startswith("test") for node in tree.body):
        return None
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    return next((one for one in reversed(classes) if any("TestCase" in ast.unparse(base) for base in one.bases)), None)


def _for_unittest(statement: ast.stmt) -> ast.stmt:
    match statement:
        case ast.Assert(test=ast.Compare(left=left, ops=[ast.Eq()], comparators=[right])):
            return ast.parse(f"self.assertEqual(({ast.unparse(left)}), ({ast.unparse(right)}))").body[0]
        case ast.Assert(test=test):
            return ast.parse(f"self.assertTrue(({ast.unparse(test)}))").body[0]
    return statement


def _alias_of(module: str, tree: ast.Module) -> str | None:
    """How the file names the module, if it imports it whole."""
    for node in tree.body:
        package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if package + alias.name == module:
                return alias.asname or alias.name
    return None


class _Qualifier(ast.NodeTransformer):
    def __init__(self, alias: str, names: set[str]) -> None:
        self._alias, self._names = alias, names

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.parse(f"{self._alias}.{node.id}", mode="eval").body if node.id in self._names else node


def _statements(code: str) -> list[ast.stmt]:
    match ast.parse(code.strip()).body:
        case [ast.Expr(value=claim)]:
            return ast.parse(f"assert ({ast.unparse(claim)})").body
        case [ast.Assign(targets=[ast.Name(id="_")], value=call)]:
            return ast.parse(ast.unparse(call)).body
        case statements:
            return statements
