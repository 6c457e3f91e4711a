"""Marks of code that nobody would write on purpose. A slip often leaves one, and a coincidental fix often makes one."""

import ast
from collections import Counter
from functools import lru_cache
from itertools import pairwise

from assertdebug.source.names import loaded_names, names_used
from assertdebug.source.syntax import JUMPS
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target

_DIRECTIONS = {ast.Lt: "up", ast.LtE: "up", ast.Gt: "down", ast.GtE: "down"}
_NEUTRAL = {ast.Add: (0,), ast.Sub: (0,), ast.Mult: (0, 1), ast.Div: (1,), ast.FloorDiv: (1,), ast.Pow: (0, 1)}


@lru_cache(maxsize=4)
def smells_of(function: Target) -> Counter[str]:
    tree = function_node(function)
    nodes = list(ast.walk(tree))
    found = Counter(smell for node in nodes if (smell := _smell_of(node)))
    read = set(loaded_names(tree))
    bound = names_used(tree) | {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {node.name for node in nodes[1:] if isinstance(node, ast.FunctionDef)}
    # Unpacking binds names whether or not they are wanted.
    bound -= {
        item.id for node in nodes if isinstance(node, ast.Tuple) for item in node.elts if isinstance(item, ast.Name)
    }
    found.update(f"unused {name}" for name in bound - read if not name.startswith("_"))
    for node in nodes:
        for block in (getattr(node, name, None) for name in ("body", "orelse")):
            if isinstance(block, list):
                found.update(smell for pair in pairwise(block) if (smell := _smell_of_neighbours(*pair)))
    return found


def _smell_of(node: ast.AST) -> str | None:
    match node:
        case ast.Compare(ops=[first, second]) if _DIRECTIONS.get(type(first)) != _DIRECTIONS.get(type(second)):
            return "crooked chain"
        case ast.Compare(left=left, comparators=[right]) if _same(left, right) or _are_constant(left, right):
            return "idle comparison"
        case ast.Compare(left=ast.BinOp(op=ast.Add() | ast.Sub(), right=ast.Constant()), comparators=[right]):
            return "number on both sides" if isinstance(getattr(right, "operand", right), ast.Constant) else None
        case ast.BinOp() | ast.AugAssign() if _is_idle(node):
            return "idle arithmetic"
        case ast.BoolOp(values=items) if _has_repeats(items):
            return "repeated clause"
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items) if len(items) > 3 and _has_repeats(
            items
        ):
            return "repeated item"
        case ast.Expr(value=ast.Name() | ast.Attribute() | ast.BinOp() | ast.Compare() | ast.Subscript()):
            return "idle statement"
        case ast.Assign(targets=[target], value=value) if ast.unparse(target) == ast.unparse(value):
            return "idle statement"
        case ast.If(test=ast.Constant()) | ast.IfExp(test=ast.Constant()):
            return "constant test"
        case ast.If(body=body, orelse=other) if list(map(ast.dump, body)) == list(map(ast.dump, other)):
            return "equal branches"
        case ast.IfExp(body=chosen, orelse=otherwise) if _same(chosen, otherwise):
            return "equal branches"
        case ast.For(body=body) | ast.While(body=body) if isinstance(body[-1], ast.Return | ast.Break):
            return None if any(isinstance(inner, ast.Continue) for inner in ast.walk(node)) else "loop of one pass"
    return None


def _is_idle(node: ast.BinOp | ast.AugAssign) -> bool:
    left, right = (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)
    if _same(left, right):
        return isinstance(node.op, ast.Add | ast.Sub | ast.Div | ast.FloorDiv | ast.Mod)
    operands = (left, right) if isinstance(node.op, ast.Add | ast.Mult) else (right,)
    return any(isinstance(one, ast.Constant) and one.value in _NEUTRAL.get(type(node.op), ()) for one in operands)


def _has_repeats(nodes: list[ast.expr]) -> bool:
    return len(set(map(ast.dump, nodes))) < len(nodes)


def _smell_of_neighbours(first: ast.stmt, second: ast.stmt) -> str | None:
    if isinstance(first, JUMPS):
        return "unreachable code"
    match first, second:
        case (
            ast.Assign(targets=[ast.Name(id=name)]) | ast.AugAssign(target=ast.Name(id=name)),
            ast.Assign(targets=[ast.Name(id=again)], value=value),
        ) if name == again and not any(getattr(node, "id", None) == name for node in ast.walk(value)):
            return "overwritten value"
        case ast.If(body=[ast.Return() as early], orelse=[]), ast.Return() if ast.dump(early) == ast.dump(second):
            return "equal branches"
    return None


def _same(first: ast.expr, second: ast.expr) -> bool:
    return ast.dump(first) == ast.dump(second)


def _are_constant(*nodes: ast.expr) -> bool:
    return all(isinstance(node, ast.Constant) for node in nodes)
