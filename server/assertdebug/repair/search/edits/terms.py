"""Expressions as text that knows how tightly it binds, so that edits carry just the brackets they need."""

import ast
from typing import NamedTuple

TUPLE, LAMBDA, CHOICE, OR, AND, NOT, COMPARE, BIT_OR, BIT_XOR, BIT_AND, SHIFT, SUM, PRODUCT, SIGN, POWER = range(15)
AWAIT, ATOM = 15, 16

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.BitAnd: "&",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.MatMult: "@",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.And: "and",
    ast.Or: "or",
}
OPPOSITES = {"<": ">=", "<=": ">", "==": "!=", "is": "is not", "in": "not in"}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}
_LEVELS = {
    "or": OR,
    "and": AND,
    "|": BIT_OR,
    "^": BIT_XOR,
    "&": BIT_AND,
    "<<": SHIFT,
    ">>": SHIFT,
    "**": POWER,
    **dict.fromkeys(OPPOSITES, COMPARE),
    **dict.fromkeys(("+", "-"), SUM),
    **dict.fromkeys(("*", "/", "//", "%", "@"), PRODUCT),
}


class Term(NamedTuple):
    text: str
    level: int = ATOM

    def at(self, level: int) -> str:
        """The text, fit to stand where `level` is needed."""
        return self.text if self.level >= level else f"({self.text})"

    def join(self, symbol: str, right: "Term | str") -> "Term":
        right = Term(right) if isinstance(right, str) else right
        left_level, right_level = _operand_levels(symbol)
        return Term(f"{self.at(left_level)} {symbol} {right.at(right_level)}", _LEVELS[symbol])

    def then(self, trailer: str) -> "Term":
        """With an attribute, a call or a subscript after it."""
        return Term(self.at(ATOM) + trailer)

    def inside(self, template: str) -> "Term":
        """As an argument in a template such as `abs({})`."""
        return Term(template.replace("{}", self.at(LAMBDA)))

    def negated(self) -> "Term":
        return Term(f"not {self.at(NOT)}", NOT)


def literal(text: str) -> Term:
    return Term(text, SIGN if text.startswith("-") else ATOM)


def level_of(node: ast.expr) -> int:
    match node:
        case ast.BinOp(op=operator) | ast.BoolOp(op=operator):
            return _LEVELS[SYMBOLS[type(operator)]]
        case ast.UnaryOp(op=sign):
            return NOT if isinstance(sign, ast.Not) else SIGN
        case ast.Compare():
            return COMPARE
        case ast.IfExp():
            return CHOICE
        case ast.Lambda():
            return LAMBDA
        case ast.Await():
            return AWAIT
        case ast.NamedExpr() | ast.Yield() | ast.YieldFrom() | ast.Tuple() | ast.Starred():
            return TUPLE
    return ATOM


def level_needed(node: ast.expr, parent: ast.AST) -> int:
    """How tightly an expression must bind to take the place of `node` with no brackets."""
    match parent:
        case ast.BinOp():
            return _operand_levels(SYMBOLS[type(parent.op)])[node is parent.right]
        case ast.BoolOp() | ast.UnaryOp():
            return level_of(parent)
        case ast.Compare() | ast.Starred():
            return BIT_OR
        case ast.IfExp():
            return CHOICE if node is parent.orelse else OR
        case ast.comprehension():
            return OR
        case ast.Attribute() | ast.Await():
            return ATOM
        case ast.Subscript(value=owner) | ast.Call(func=owner) if owner is node:
            return ATOM
        case ast.Return() | ast.Assign() | ast.AugAssign() | ast.Expr() | ast.Subscript():
            return TUPLE
    return LAMBDA


def _operand_levels(symbol: str) -> tuple[int, int]:
    level = _LEVELS[symbol]
    if level == POWER:
        return AWAIT, SIGN
    if level == COMPARE:
        return BIT_OR, BIT_OR
    return level, level if level in (OR, AND) else level + 1
