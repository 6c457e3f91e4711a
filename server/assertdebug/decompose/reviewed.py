"""A model's own wording of a decomposition: puts it into the file, and tells which statements must run to prove it."""

import ast
import re
from collections.abc import Iterator

from assertdebug.decompose.decomposer import Decomposition, with_any_imported
from assertdebug.decompose.extraction import reindented
from assertdebug.decompose.outline import Outline, first_line
from assertdebug.llm.redaction import has_placeholder
from assertdebug.llm.replies import code_blocks
from assertdebug.source.additions import additions
from assertdebug.source.drafts import Draft, UnusableCode
from assertdebug.source.names import free_names, module_names
from assertdebug.source.syntax import blocks_in, body_without_docstring, parameters, parse
from assertdebug.source.targets import all_targets, function_node, outermost, relocate
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText, TextEdit
from assertdebug.verify.changed_lines import statements_of

_Block = tuple[str, ...]


def as_reviewed(made: Decomposition, reply: str, taken: frozenset[str]) -> SourceText:
    """The reply's helpers stand where those of `made` do. The function keeps its head. Raises UnusableCode."""
    target = made.original
    draft = Draft.read(next(reversed(code_blocks(reply)), "")).with_parameters_of(target)
    main = draft.namesake(target)
    helpers = [one for one in draft.functions if one == outermost(one) != main]
    if main is None or not helpers or not Outline(main).body or has_placeholder(draft.source.text):
        raise UnusableCode("Its code does not split the function.")
    if clashes := {one.name for one in helpers} & {*taken, *_words_in_use(target)}:
        raise UnusableCode(f"The name {min(clashes)} is taken.")
    source, old = made.source, [made.function(name) for name in made.helpers]
    indent, function = source.indent(old[0].line), made.function(target.name)
    gap = source.newline * (1 if indent else 2)
    texts = (_lines(one, one.first_line, indent, source.newline) for one in helpers)
    body = _lines(main, _start_of_the_body(main), source.indent(function.line), source.newline)
    edits = [
        TextEdit(source.offset(old[0].first_line), source.offset(old[-1].last_line + 1), gap.join(texts)),
        TextEdit(source.offset(_start_of_the_body(function)), source.offset(function.last_line + 1), body),
    ]
    try:
        source = source.edited(sorted(edits, key=lambda edit: edit.start))
        nodes = list(map(function_node, with_new_helpers(target, source)))
        source = with_any_imported(target.source, source.edited(additions(relocate(target, source), draft, nodes)))
    except RunError as error:
        raise UnusableCode(error.cause) from None
    _check_names(made, source)
    return source


def _words_in_use(target: Target) -> set[str]:
    """A function that is nested in the target may move out under its name."""
    nested = {one.name for one in function_node(target).body if isinstance(one, ast.FunctionDef)}
    elsewhere = target.source.text.replace(target.text, "")
    return {*re.findall(r"\w+", elsewhere), *({*re.findall(r"\w+", target.text)} - nested)}


def _start_of_the_body(function: Target) -> int:
    outline = Outline(function)
    return outline.heading_start(first_line(outline.body[0]))


def _lines(function: Target, first: int, indent: str, newline: str) -> str:
    source = function.source
    lines = map(source.line, range(first, function.last_line + 1))
    return "".join(reindented(line, source.indent(function.line), indent) + newline for line in lines)


def _check_names(made: Decomposition, source: SourceText) -> None:
    """A variable that a helper is no longer given would fail only on the way that reads it."""
    before, after = (
        {name for one in with_new_helpers(made.original, text) for name in free_names(function_node(one))}
        for text in (made.source, source)
    )
    # A nested function or an import may have moved to the module.
    old, new = (module_names(parse(text).body).keys() for text in (made.source, source))
    if unbound := (after - before - (new - old)) & Outline(made.original).flow.variables:
        raise UnusableCode(f"Its code reads `{min(unbound)}`, which is not set there.")


def with_new_helpers(target: Target, source: SourceText) -> list[Target]:
    """The function as it is in `source`, and then the functions that are new there."""
    known = {function.qualname for function in all_targets(target.source)}
    new = (one for one in all_targets(source) if one.qualname not in known)
    return [relocate(target, source), *new]


def reworded(target: Target, source: SourceText, moved: SourceText) -> list[range]:
    """The lines of each statement in a block that is neither the author's, nor one that was safely `moved`."""
    known = {meaning for function in (target, *with_new_helpers(target, moved)) for meaning, _ in _blocks(function)}
    found = []
    for function in with_new_helpers(target, source):
        starts = {one.lineno for meaning, block in _blocks(function) if meaning not in known for one in block}
        found += [lines for _, lines in statements_of(function) if lines.start in starts]
    return found


def _blocks(function: Target) -> Iterator[tuple[_Block, list[ast.stmt]]]:
    """What a function's body means depends on the order of its parameters too."""
    node = function_node(function)
    body = body_without_docstring(node)
    yield (*(one.arg for one in parameters(node)), *map(ast.dump, body)), body
    yield from ((tuple(map(ast.dump, block)), block) for block in blocks_in(node) if block is not node.body)
