"""Reads from an edit that it would end a command's crash by leaving the work out."""

import ast
import builtins
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import pairwise

from assertdebug.present.wording import shortened
from assertdebug.source.names import declared, loaded_names, stored_names
from assertdebug.source.syntax import FunctionNode, called_name, own_nodes, parameters
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import CaseResult, Failure

Nodes = Sequence[ast.AST]

_ALIKE = 0.7
_OUTPUT = frozenset({"print", "write", "writelines", "writerow", "dump"})
_ENDINGS = frozenset({"exit", "quit", "_exit"})
_SLIPS = frozenset({"NameError", "UnboundLocalError", "TypeError", "AttributeError"})
_TYPE_TEST = re.compile(r"\b(isinstance|type|hasattr|callable)\(")
_STEERING = re.compile(r"(while|return) ")
_WORK = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Raise, ast.Delete, ast.For, ast.While, ast.Return)


def crashes(baseline: Baseline) -> list[CaseResult]:
    """The failing commands of which nobody has said what they should give."""
    return [
        one
        for one in baseline.failing
        if one.case.command and one.failure and one.failure.exception != "WrongResult" and not one.case.is_generated
    ]


def surplus(find: Callable[[ast.AST], Iterable[str]], these: Nodes, those: Nodes) -> list[str]:
    counts = [Counter(found for node in nodes for found in find(node)) for nodes in (these, those)]
    return list(counts[0] - counts[1])


def gains(find: Callable[[ast.AST], Iterable[str]], before: Nodes, after: Nodes) -> bool:
    return sum(len(list(find(node))) for node in after) > sum(len(list(find(node))) for node in before)


def skipped_work(before: Nodes, after: Nodes, failure: Failure, may_rewrite: bool) -> str | None:
    """Both are the nodes of the definitions that it touches. Returns how it does so.

    A model `may_rewrite` several statements as one, which a small edit never does.
    """

    def only_lost(find: Callable[[ast.AST], Iterable[str]]) -> list[str]:
        return [] if surplus(find, after, before) else surplus(find, before, after)

    if removed := _removed(before, after, may_rewrite):
        return f"removes `{shortened(removed[0], 80)}`"
    crashing = _OUTPUT | {frame.function for frame in failure.frames}
    lost = [name for name in surplus(_calls, before, after) if name in crashing]
    gained = [name for name in surplus(_calls, after, before) if may_rewrite or not hasattr(builtins, name)]
    if lost and not gained:
        return f"no longer calls `{lost[0]}`"
    if surplus(_early_ends, after, before):
        return "always leaves early"
    if gained := surplus(_unused, after, before):
        return f"leaves `{gained[0]}` unused"
    # Where a call has too many arguments, one must go. And `len(x)` rightly takes the place of `x.length`.
    is_replaced = failure.exception == "AttributeError" and surplus(_calls, after, before)
    if (lost := only_lost(_operands)) and "argument" not in failure.message and not is_replaced:
        return f"drops `{lost[0]}` from the calculation"
    if failure.exception == "TypeError" and only_lost(_operators) and only_lost(_constants):
        return "drops a part of the calculation"
    if failure.exception in _SLIPS and failure.exception in surplus(_caught, after, before):
        return f"catches the {failure.exception}"
    if _is_always_wrong(before, failure) and _only_steers(before, after, failure.frames[-1].line):
        return "steers round a line that cannot work"
    return None


def dodges(before: Nodes, after: Nodes, failure: Failure) -> bool:
    """`"a" * 1` raises no TypeError and `a * 0` no ZeroDivisionError, but seldom was another operator meant."""
    is_swapped = surplus(_operators, before, after) and surplus(_operators, after, before)
    return failure.exception in ("TypeError", "ZeroDivisionError") and bool(is_swapped)


def _removed(before: Nodes, after: Nodes, may_rewrite: bool) -> list[str]:
    """The statements that are gone, unless something new may do their work."""
    lost = surplus(_work, before, after)
    for text in surplus(_work, after, before):
        if not (forerunner := get_close_matches(text, lost, 1, _ALIKE * may_rewrite)):
            return []
        lost.remove(forerunner[0])
    return lost


def _is_always_wrong(nodes: Nodes, failure: Failure) -> bool:
    """Whether the crash is among the nodes, and comes of a wrong name or type, which no other path would mend."""
    is_a_slip = failure.exception in _SLIPS - {"UnboundLocalError"} and "NoneType" not in failure.message
    functions = {node.name for node in nodes if isinstance(node, FunctionNode)}
    return is_a_slip and any(frame.function in functions for frame in failure.frames[-1:])


def _only_steers(before: Nodes, after: Nodes, line: int) -> bool:
    """Whether it changes nothing but conditions and ways out, of which none is the crashing line or tests a type."""

    def conditions(node: ast.AST) -> list[str]:
        return [ast.unparse(node.test)] if isinstance(node, ast.If | ast.While) else []

    tests = [node.test for node in before if isinstance(node, ast.If | ast.While)]
    if any(test.lineno <= line <= (test.end_lineno or 0) for test in tests):
        return False
    changed = surplus(conditions, after, before)
    lost, gained = surplus(_work, before, after), surplus(_work, after, before)
    has_same_work = all(text.startswith("while ") for text in lost) and all(map(_STEERING.match, gained))
    return bool(changed) and has_same_work and not any(map(_TYPE_TEST.search, changed))


def _constants(node: ast.AST) -> list[str]:
    return [repr(node.value)] if isinstance(node, ast.Constant) else []


def _operators(node: ast.AST) -> list[str]:
    return [type(node.op).__name__] if isinstance(node, ast.BinOp | ast.AugAssign) else []


def _work(node: ast.AST) -> Iterator[str]:
    if isinstance(node, _WORK) and not isinstance(getattr(node, "value", node), ast.Constant | None):
        yield ast.unparse(node).partition("\n")[0]
    elif isinstance(node, ast.Assign):
        yield ast.unparse(node)


def _calls(node: ast.AST) -> list[str]:
    return [called_name(node)] if isinstance(node, ast.Call) else []


def _operands(node: ast.AST) -> list[str]:
    """The variables and attributes that a statement reads, other than to call or to test them."""
    if not isinstance(node, _WORK) or isinstance(node, ast.For | ast.While):
        return []
    nodes = list(ast.walk(node))
    called = {one.func for one in nodes if isinstance(one, ast.Call)}
    stored = [ast.unparse(node.target)] if isinstance(node, ast.AugAssign) else []
    read = (one for one in nodes if isinstance(getattr(one, "ctx", None), ast.Load) and one not in called)
    return stored + [name for one in read if (name := getattr(one, "id", None) or getattr(one, "attr", None))]


def _is_an_end(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Call() as call):
            return called_name(call) in _ENDINGS
        case ast.If(test=ast.Constant(value=value), body=body) if value:
            return _is_an_end(body[-1])
    return isinstance(statement, ast.Return | ast.Break | ast.Continue)


def _early_ends(node: ast.AST) -> Iterator[str]:
    for block in (getattr(node, name, None) for name in ("body", "orelse")):
        if isinstance(block, list):
            yield from ("code" for first, _ in pairwise(block) if _is_an_end(first))
    is_cut = isinstance(node, ast.For | ast.While) and isinstance(node.body[-1], ast.Return | ast.Break)
    if is_cut and not any(isinstance(inner, ast.Continue) for inner in ast.walk(node)):
        yield "loop"


def _unused(node: ast.AST) -> Iterator[str]:
    """Also a result that a statement works out and throws away."""
    if isinstance(node, FunctionNode):
        names = {*stored_names(node), *(one.arg for one in parameters(node))} - {"self", "cls", *loaded_names(node)}
        names = (names | _assigned_in_vain(node)) - declared(node, ast.Global) - declared(node, ast.Nonlocal)
        yield from sorted(name for name in names if not name.startswith("_"))
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Name | ast.Attribute | ast.BinOp | ast.Subscript):
        yield shortened(ast.unparse(node), 60)


def _assigned_in_vain(function: FunctionNode) -> set[str]:
    """The variables that nothing reads after an assignment to them."""
    read_until: dict[str, int] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Name | ast.For | ast.While | ast.Lambda | FunctionNode) and node is not function:
            # A loop may read it on its next pass, and a closure at any time.
            last = function if isinstance(node, ast.Lambda | FunctionNode) else node
            end = (last.end_lineno or 0) + (not isinstance(node, ast.Name))
            read_until |= {name: max(end, read_until.get(name, 0)) for name in loaded_names(node)}
    return {
        target.id
        for node in own_nodes(function)
        if isinstance(node, ast.Assign)
        for target in node.targets
        if isinstance(target, ast.Name) and read_until.get(target.id, 0) <= (node.end_lineno or 0)
    }


def _caught(node: ast.AST) -> list[str]:
    return loaded_names(node.type) if isinstance(node, ast.ExceptHandler) and node.type else []
