"""An `except` that names the wrong exceptions, and one that is missing."""

import ast
from collections.abc import Iterator

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.vocabulary import early_results

_MOST_RESULTS = 8
_OF_THE_DATA = (
    "KeyError",
    "IndexError",
    "ValueError",
    "StopIteration",
    "OverflowError",
    "OSError",
    "UnicodeDecodeError",
)


def wrong_handlers(code: EditableFunction) -> Iterator[Mutation]:
    for handler in code.reached(ast.ExceptHandler):
        if handler.type is not None:
            caught = [code.text(item) for item in getattr(handler.type, "elts", [handler.type])]
            for name in code.hints.raised:
                if name not in caught:
                    yield code.replace(handler.type, f"({', '.join([*caught, name])})", 1.6)
                    yield code.replace(handler.type, name, 2.8)


def missing_handlers(code: EditableFunction) -> Iterator[Mutation]:
    """Around the statement that an exception came through: it should reach the caller as another, or end the work."""
    for statement in code.reached(ast.Assign, ast.Return, ast.Expr):
        assert isinstance(statement, ast.stmt)
        has_raised = not code.hints.raised_at.isdisjoint(range(statement.lineno, (statement.end_lineno or 0) + 1))
        for name in code.hints.raised if code.layout.stands_alone(statement) else ():
            for wanted, message in code.hints.wanted:
                words = repr(message) if message else "str(error)"
                for text in [*code.scope.raises(wanted), f"raise {wanted}({words})"]:
                    yield code.layout.put_under(statement, "try:", 4.0, f"except {name} as error:\n\t{text} from error")
            if has_raised and name in _OF_THE_DATA and not code.hints.wanted:
                ways = {"continue": 3.8} if code.loop_of(statement) else {}
                ways |= list(early_results(code, ()).items())[:_MOST_RESULTS]
                for text, cost in ways.items():
                    yield code.layout.put_under(statement, "try:", cost - 0.2, f"except {name}:\n\t{text}")
