"""Names a saved test after what is special about its call."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import count

from assertdebug.inputs.literals import is_plain, value_of
from assertdebug.inputs.spelling import receiver
from assertdebug.source.syntax import called_name, parameters
from assertdebug.source.targets import function_node
from assertdebug.values.code import Target

_MOST_WORDS = 5


def names_for(target: Target, statements: Sequence[ast.stmt]) -> Iterator[str]:
    """Best first, and without end. Each leaves `test_` to the caller."""
    nodes = [node for statement in statements for node in ast.walk(statement)]
    call = next((node for node in nodes if isinstance(node, ast.Call) and called_name(node) == target.name), None)
    names = [one.arg for one in parameters(function_node(target)) if one.arg != receiver(target)]
    given = (
        [*zip(names, call.args, strict=False), *((one.arg or "", one.value) for one in call.keywords)] if call else []
    )
    special = [words for name, node in given if (words := _special(name, node))][:2]
    spelled = _words(" ".join(ast.unparse(node) for _, node in given))
    stem, ending = _words(target.qualname), _ending(statements[-1])
    inputs = [f"with_{'_and_'.join(special)}"] * bool(special) + [f"of_{spelled}"] * bool(spelled)
    for words in inputs or [""]:
        yield "_".join(filter(None, [stem, words, ending]))
    yield from ("_".join(filter(None, [stem, *inputs[-1:], ending, str(number)])) for number in count(2))


def _special(name: str, node: ast.expr) -> str:
    value, name = value_of(node), name.strip("_")
    if not is_plain(value):
        return ""
    if value is None or isinstance(value, bool):
        return name if value else f"no_{name}"
    if isinstance(value, int | float):
        return f"zero_{name}" if value == 0 else f"negative_{name}" * (value < 0)
    if not isinstance(value, str | list | tuple | set | dict):
        return ""
    if isinstance(value, str) or not value:
        return f"empty_{name}" if not value else f"blank_{name}" * str(value).isspace()
    if len(set(map(repr, value))) < len(value):
        return f"repeated_{name}"
    return f"one_item_in_{name}" * (len(value) == 1)


def _ending(last: ast.stmt) -> str:
    match last:
        case ast.Expr():
            return "does_not_crash"
        case ast.With(items=[ast.withitem(context_expr=ast.Call(args=[error]))]):
            return f"raises_{_words(ast.unparse(error))}"
        case ast.Assert(test=ast.Compare(ops=[ast.Eq() | ast.Is()], comparators=[expected])):
            text = ast.unparse(expected)
            return (
                "is_empty"
                if text in ("[]", "{}", "()", "''")
                else f"is_{_words(text)}" * (len(text) <= 12 and bool(_words(text)))
            )
    return ""


def _words(text: str) -> str:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<!\w)-(?=\d)", "minus ", text))
    return "_".join(re.findall(r"[a-z0-9]+", text.lower())[:_MOST_WORDS])
