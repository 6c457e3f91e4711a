"""Code whose meaning depends on the function that it stands in."""

import ast
from functools import lru_cache

from assertdebug.decompose.outline import Outline, Region, first_line, last_line, nodes_in
from assertdebug.decompose.placement import placement_for
from assertdebug.source.names import names_used
from assertdebug.source.syntax import called_name, extent, is_try, own_nodes

_FRAME_READERS = frozenset({"_getframe", "currentframe", "extract_stack", "format_stack", "print_stack"})


def reads_own_variables(outline: Outline) -> str | None:
    """The name of a call that sees every local variable, and so would notice any cut."""
    for node in own_nodes(outline.function):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            name, count = node.func.id, len(node.args) + len(node.keywords)
            if (name in ("locals", "vars", "dir") and count == 0) or (name in ("eval", "exec") and count == 1):
                return name
    return None


def hazard_in(outline: Outline, region: Region) -> str | None:
    if not _has_own_lines(outline, region):
        return "they share a line with other code"
    for statement in region.statements:
        if hazard := _statement_hazard(outline, statement):
            return hazard
    if region.has(ast.Yield, ast.YieldFrom):
        if isinstance(outline.function, ast.AsyncFunctionDef):
            return "an asynchronous generator cannot hand over to another"
        # A generator turns an escaping StopIteration into RuntimeError, and `yield from` raises GeneratorExit anew.
        if _catches(region.suite.around, "StopIteration", "Exception") or _catches(region.nodes, "GeneratorExit"):
            return "exceptions would reach their handlers differently through a second generator"
        if any(
            isinstance(node, ast.With) and "StopIteration" in ast.dump(node.items[0]) for node in region.suite.around
        ):
            return "StopIteration would not pass through a second generator"
    if region.has(ast.Await, ast.AsyncFor, ast.AsyncWith) and _catches(region.suite.around, "StopIteration"):
        return "StopIteration would not pass through a second coroutine"
    return None


def _has_own_lines(outline: Outline, region: Region) -> bool:
    source, first = outline.source, region.statements[0]
    start, _ = extent(source, first)
    following = region.suite.statements[region.stop : region.stop + 1]
    return (
        not source.text[source.offset(first.lineno) : start].strip()
        and not (isinstance(first, ast.If) and source.text.startswith("elif", start))
        and all(first_line(statement) > region.last_line for statement in following)
    )


@lru_cache(maxsize=1024)
def _statement_hazard(outline: Outline, statement: ast.stmt) -> str | None:
    nodes = nodes_in(statement)
    handlers = [node for node in nodes if isinstance(node, ast.ExceptHandler)]
    for node in nodes:
        if isinstance(node, ast.Global | ast.Nonlocal):
            return "they declare a variable for the whole function"
        if isinstance(node, ast.Raise) and not node.exc and not any(_is_in(node, handler) for handler in handlers):
            return "they re-raise an exception that was caught elsewhere"
        if isinstance(node, ast.Call) and _counts_frames(node):
            return f"`{called_name(node)}` depends on the depth of the call stack"
        if is_try(node) and any(_jumps_anywhere(part) for part in node.finalbody):
            return "they jump out of a `finally`"
    names = {
        node.id if isinstance(node, ast.Name) else node.attr
        for node in ast.walk(statement)
        if isinstance(node, ast.Name | ast.Attribute)
    }
    if names & {parameter.name for parameter in getattr(outline.function, "type_params", ())}:
        return "they use the function's type parameters"
    placement = placement_for(outline.target)
    if "super" in names and not placement.receiver:
        return "`super()` works only in a method"
    if placement.leaves_class and any(name == "__class__" or _is_mangled(name) for name in names):
        return "they use names that are private to the class"
    return None


def _is_in(node: ast.stmt, handler: ast.ExceptHandler) -> bool:
    return handler.lineno <= node.lineno <= last_line(handler.body[-1])


def _jumps_anywhere(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Return | ast.Break | ast.Continue) for node in nodes_in(statement))


def _counts_frames(call: ast.Call) -> bool:
    return (
        called_name(call) in _FRAME_READERS
        or ast.unparse(call.func) == "inspect.stack"
        or any(keyword.arg == "stacklevel" for keyword in call.keywords)
        or (called_name(call) == "warn" and len(call.args) == 3)
    )


def _is_mangled(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


def _catches(nodes: tuple[ast.AST, ...] | list[ast.AST], *exceptions: str) -> bool:
    for handler in (handler for node in nodes if is_try(node) for handler in node.handlers):
        named = names_used(handler.type) if handler.type else None
        if named is None or named & {*exceptions, "BaseException"}:
            return True
    return False
