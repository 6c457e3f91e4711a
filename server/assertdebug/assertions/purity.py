"""Tells by reading whether one of the project's functions may be called from an assertion."""

import ast
import textwrap

from assertdebug.assertions.side_effects import side_effect
from assertdebug.source.context import Context
from assertdebug.source.names import loaded_names, mutated, rebound
from assertdebug.source.syntax import body_without_docstring, parameters
from assertdebug.values.code import Target
from assertdebug.workspace.workspace import Workspace

_STATEMENTS = (
    *(ast.Return, ast.If, ast.For, ast.While, ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Break, ast.Continue),
    *(ast.Pass, ast.Assert, ast.Raise, ast.Match),
)
_ERRORS = frozenset({"ValueError", "TypeError", "KeyError", "IndexError"})
_FRESH = (ast.List, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)


def pure_functions(workspace: Workspace, function: Target, names: set[str]) -> frozenset[str]:
    """Those of the names that mean, in the function, one with no side effect and no call back to it."""
    context = Context(function, workspace.project_of(function.path), workspace.texts)

    def is_pure(name: str, callers: frozenset[str]) -> bool:
        text = context.definition(name) if name != function.name else None
        node = _function_in(text or "")
        if node is None or text is None:
            return False
        # A name in another file's function may mean something else here.
        called = set(loaded_names(node)) - callers - {name} if text in function.source.text else set()
        return _has_no_effect(node, {name, *callers, *(one for one in called if is_pure(one, callers | {name}))})

    return frozenset(name for name in names if is_pure(name, frozenset()))


def _function_in(text: str) -> ast.FunctionDef | None:
    try:
        node = ast.parse(textwrap.dedent(text)).body[0]
    except (SyntaxError, IndexError):
        return None
    return node if isinstance(node, ast.FunctionDef) and not node.decorator_list else None


def _has_no_effect(function: ast.FunctionDef, callable_names: set[str]) -> bool:
    """It may fill a list, a set or a dict that it has made."""
    nodes = [node for statement in body_without_docstring(function) for node in ast.walk(statement)]
    assignments = [node for node in nodes if isinstance(node, ast.Assign)]
    made = {ast.unparse(one) for node in assignments if isinstance(node.value, _FRESH) for one in node.targets}
    made -= {ast.unparse(one) for node in assignments if not isinstance(node.value, _FRESH) for one in node.targets}
    given = {parameter.arg for parameter in parameters(function)}
    grown = {ast.unparse(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
    if not mutated(function) <= made - given or grown & given or any("." in name for name in rebound(function)):
        return False
    for node in nodes:
        match node:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner)) as method)) if owner in made:
                method.attr = "count"  # To the vetting, that is a harmless method.
            case ast.stmt() if not isinstance(node, _STATEMENTS):
                return False
    return not any(side_effect(one, callable_names | _ERRORS) for one in body_without_docstring(function))
