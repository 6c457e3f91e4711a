"""Reads from a patch which code it can change the behaviour of."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from assertdebug.source.names import bound_in, free_names
from assertdebug.source.syntax import FunctionNode, body_without_docstring, parse
from assertdebug.source.targets import all_targets, function_node
from assertdebug.values.code import Target
from assertdebug.values.text import FileChange, SourceText


@dataclass(frozen=True)
class Footprint:
    """Its functions are those of the module and its classes, as they were before the patch."""

    edited: tuple[Target, ...]
    bystanders: tuple[Target, ...]
    """Unedited functions that use a name which the patch binds anew, as by an import."""
    modules: tuple[Path, ...]
    """The files in which more than the bodies of functions changes."""
    has_new_file: bool
    constants: tuple[tuple[Path, str], ...] = ()
    """The names that are assigned another value."""

    @property
    def affected(self) -> tuple[Target, ...]:
        return (*self.edited, *self.bystanders)


def footprint_of(changes: Sequence[FileChange]) -> Footprint:
    edited: list[Target] = []
    bystanders: list[Target] = []
    modules, constants = [], list[tuple[Path, str]]()
    for change in changes:
        kept = set(map(meaning_of, outer_functions(change.after)))
        before, after = (dict(_outline(parse(source).body, "")) for source in (change.before, change.after))
        differing = [node for text, node in (before | after).items() if (text in before) != (text in after)]
        if list(before) != list(after):
            modules.append(change.before.path)
        differing += _made_from(differing, after.values())
        assigned = (node for node in differing if isinstance(node, ast.Assign | ast.AnnAssign))
        constants += ((change.before.path, name) for name in sorted(bound_in(*assigned) & bound_in(*before.values())))
        # Whoever calls an edited function is meant to change with it.
        rebound = bound_in(*differing) - {function.name for function in outer_functions(change.before)}
        members = bound_in(*(node for node in differing if node.col_offset and not isinstance(node, FunctionNode)))
        for function in outer_functions(change.before):
            if meaning_of(function) not in kept:
                edited.append(function)
            elif (
                "*" in rebound
                or rebound.intersection(free_names(function_node(function)))
                or members & _attributes(function)
            ):
                bystanders.append(function)
    has_new_file = any(not change.before.text for change in changes)
    return Footprint(tuple(edited), tuple(bystanders), tuple(modules), has_new_file, tuple(constants))


def _made_from(differing: Sequence[ast.stmt], statements: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The assignments whose value follows that of a changed one."""
    changed = bound_in(*(node for node in differing if not isinstance(node, FunctionNode)))
    for node in statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and changed.intersection(free_names(node)):
            changed |= bound_in(node)
            yield node


def meaning_of(function: Target) -> tuple[str, ...]:
    """The same whatever its layout, comments and docstring."""
    node = function_node(function)
    parts = (*node.decorator_list, node.args, *body_without_docstring(node))
    return function.qualname, type(node).__name__, *map(ast.dump, parts)


def words_read(function: Target) -> set[str]:
    return _attributes(function).union(free_names(function_node(function)))


def _attributes(function: Target) -> set[str]:
    return {node.attr for node in ast.walk(function_node(function)) if isinstance(node, ast.Attribute)}


def outer_functions(source: SourceText) -> list[Target]:
    outer: list[Target] = []
    for function in all_targets(source):
        if not outer or function.line > outer[-1].last_line:
            outer.append(function)
    return outer


def _outline(statements: Sequence[ast.stmt], owner: str) -> Iterator[tuple[str, ast.stmt]]:
    """What runs when the module is imported: each statement, but of a function only the heading and the docstring."""
    for node in statements:
        if isinstance(node, FunctionNode):
            parts = [*node.decorator_list, node.args, *filter(None, [node.returns])]
            yield repr((owner, type(node), node.name, list(map(ast.dump, parts)), ast.get_docstring(node))), node
        elif isinstance(node, ast.ClassDef):
            yield (
                repr((owner, node.name, list(map(ast.dump, [*node.decorator_list, *node.bases, *node.keywords])))),
                node,
            )
            yield from _outline(node.body, f"{owner}{node.name}.")
        else:
            yield owner + ast.dump(node), node
