"""Puts into words what a cut does to objects that outlive it."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.words import VERBS, noun, noun_of, words_of
from assertdebug.source.names import usage_of
from assertdebug.source.syntax import called_name

_LOOKUPS = (ast.Name, ast.Attribute, ast.Subscript)
_GROWERS = frozenset({"append", "extend", "add", "insert", "update", "setdefault", "appendleft"})


def effects_of(cut: Cut) -> Counter[str]:
    """Phrases such as `set_width` and `fill_rows`. Effects that have no good words are counted under ""."""
    phrases = (_phrase(cut, node) for node in cut.region.nodes)
    return Counter("" if phrase.endswith("_") else phrase for phrase in phrases if phrase is not None)


def grown(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The text of each container that gains items."""
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _GROWERS:
            yield ast.unparse(node.func.value)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield ast.unparse(node.value)


def _phrase(cut: Cut, node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        if _is_own(cut, node):
            return None
        is_item = isinstance(node, ast.Subscript) and not isinstance(node.slice, ast.Constant)
        return f"{'update' if is_item or isinstance(node.ctx, ast.Del) else 'set'}_{noun_of(node)}"
    call = node.value if isinstance(node, ast.Expr) else None
    call = call.value if isinstance(call, ast.Await) else call
    if not isinstance(call, ast.Call) or _is_own(cut, call.func):
        return None
    name, subject = called_name(call), noun_of(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    if name in _GROWERS:
        made = called_name(call.args[-1]) if call.args and isinstance(call.args[-1], ast.Call) else ""
        return f"add_{noun(made)}" if made[:1].isupper() else f"add_to_{subject}"
    verb, *rest = words_of(name) or [""]
    if verb not in VERBS or rest[-1:] in (["before"], ["after"], ["at"], ["to"], ["from"]):
        return ""
    return "_".join([verb, *rest]) if rest else f"{verb}_{noun_of(call.args[0]) if call.args else subject}"


def _is_own(cut: Cut, node: ast.expr) -> bool:
    """Whether it is part of an object that the cut makes or hands back."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    loops = (other.target for other in cut.region.nodes if isinstance(other, ast.For | ast.AsyncFor))
    aliases = (
        other for other in cut.region.nodes if isinstance(other, ast.Assign) and isinstance(other.value, _LOOKUPS)
    )
    borrowed = usage_of(*loops, *aliases).writes.union(cut.inputs)
    return isinstance(node, ast.Name) and (node.id in cut.outputs or node.id in cut.written - borrowed)
