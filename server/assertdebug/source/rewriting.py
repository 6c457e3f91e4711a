"""Reduces a rewritten function to a minimal edit. The user's decorators, signature, docstring and comments stay."""

import ast
import copy
import tokenize
import warnings
from collections.abc import Iterator, Sequence

from assertdebug.source.additions import additions
from assertdebug.source.drafts import Draft, UnusableCode, is_abridged
from assertdebug.source.edits import minimal_change
from assertdebug.source.logical_lines import LogicalLine, indent_unit, logical_lines
from assertdebug.source.merging import merge
from assertdebug.source.syntax import FunctionNode, body_without_docstring, extent, parameters, text_of
from assertdebug.source.targets import function_node, relocate
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import FileChange, SourceText, TextEdit


def rewrite_function(target: Target, code: str, others: Sequence[Target] = ()) -> FileChange:
    """Takes `target` from `code`, with what it needs. `others` are functions of that file which may change too.

    The change has no edits when the code means what the file already says. Raises UnusableCode.
    """
    try:
        text = _rewritten(target, Draft.read(code), others)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(text, target.path.name, "exec", dont_inherit=True)
    except RunError as error:
        raise UnusableCode(error.cause) from None
    except (SyntaxError, tokenize.TokenError, ValueError, RecursionError) as error:
        raise UnusableCode(f"The reply is not valid Python: {getattr(error, 'msg', error)}.") from None
    return minimal_change(target.source, text)


def _rewritten(target: Target, draft: Draft, others: Sequence[Target]) -> str:
    changed = [other for other in others if (new := draft.namesake(other)) and not is_abridged(new, other)]
    if draft.namesake(target) or not changed:
        draft = draft.with_name_of(target)
        changed = [target, *changed]
    for function in changed:
        draft = draft.with_parameters_of(function)
    source, taken = target.source, []
    for function in changed:
        written = draft.namesake(function)
        assert written is not None
        if is_abridged(written, function):
            raise UnusableCode(f"The reply leaves out part of {function.name}. The whole function is needed.")
        source = _with_body(relocate(function, source), written)
        taken.append(_as_taken(written, function))
    return source.edited(additions(relocate(target, source), draft, taken)).text


def _with_body(target: Target, written: Target) -> SourceText:
    source = target.source.edited(_default_edits(target, written))
    target = relocate(target, source)
    if _body_meaning(target) == _body_meaning(written):
        return source
    target = _with_body_on_own_line(target)
    source = target.source
    lines = logical_lines(source, target.first_line, target.last_line)
    old, unit = _body_lines(target), indent_unit(lines)
    indent = next(line.indent for line in lines if line.depth == 1)
    text = merge(old, _body_lines(_with_body_on_own_line(written)), indent, unit, source.newline)
    start, end = source.offset(lines[-len(old) - 1].end_line + 1), source.offset(lines[-1].end_line + 1)
    if source.text[end - 1] not in "\r\n":
        text = ("" if old else source.newline) + text.removesuffix(source.newline)
    return source.edited([TextEdit(start, end, text)])


def _body_meaning(function: Target) -> list[str]:
    return [ast.dump(statement) for statement in body_without_docstring(function_node(function))]


def _body_lines(function: Target) -> list[LogicalLine]:
    body = body_without_docstring(function_node(function))
    if not body:
        return []
    first = min(node.lineno for node in [body[0], *getattr(body[0], "decorator_list", ())])
    lines = logical_lines(function.source, function.first_line, function.last_line)
    return [line for line in lines if line.end_line >= first]


def _with_body_on_own_line(function: Target) -> Target:
    """Breaks `def f(): return 1`, and a statement that shares a line with the docstring."""
    source, node = function.source, function_node(function)
    lines = logical_lines(source, function.first_line, function.last_line)
    indent = next((line.indent for line in lines if line.depth == 1), lines[0].indent + indent_unit(lines))
    edits = []
    for statement in dict.fromkeys([node.body[0], *body_without_docstring(node)[:1]]):
        start = extent(source, statement)[0]
        before = source.text[source.offset(statement.lineno) : start]
        if before.strip():
            edits.append(TextEdit(start - len(before) + len(before.rstrip("; \t")), start, source.newline + indent))
    return relocate(function, source.edited(edits)) if edits else function


def _default_edits(target: Target, written: Target) -> Iterator[TextEdit]:
    """A wrong default is a bug like any other, so it is the one part of a signature that may change."""
    theirs = _defaults(function_node(written))
    for name, old in _defaults(function_node(target)).items():
        if name in theirs and ast.dump(old) != ast.dump(theirs[name]):
            yield TextEdit(*extent(target.source, old), text_of(written.source, theirs[name]))


def _defaults(function: FunctionNode) -> dict[str, ast.expr]:
    arguments = function.args
    positional = zip(reversed([*arguments.posonlyargs, *arguments.args]), reversed(arguments.defaults), strict=False)
    named = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    return {parameter.arg: default for parameter, default in [*positional, *named] if default}


def _as_taken(written: Target, target: Target) -> FunctionNode:
    """The model's function without the parts that are not taken from it, whose imports are not needed."""
    node = copy.deepcopy(function_node(written))
    node.decorator_list, node.returns = function_node(target).decorator_list, None
    for parameter in parameters(node):
        parameter.annotation = None
    return node
