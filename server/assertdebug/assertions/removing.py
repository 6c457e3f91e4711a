"""Takes out the statements that `writing` added, and puts the returns back as they were."""

import ast
import io
import re
import tokenize
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from assertdebug.assertions import function_parts
from assertdebug.assertions.old_checkers import was_generated
from assertdebug.assertions.writing import starts_line
from assertdebug.source.edits import minimal_change
from assertdebug.source.names import rebound
from assertdebug.source.syntax import blocks_in, extent
from assertdebug.source.targets import all_targets, function_node, outermost, relocate
from assertdebug.values.code import MARK, Target
from assertdebug.values.text import FileChange, SourceText, TextEdit


def has_added_assertions(target: Target) -> bool:
    return MARK in target.text and any(_Remover(target).edits())


def strip_assertions(target: Target) -> FileChange:
    """The user's own statements stay, with all that they use. So does an added one whose mark they deleted."""
    source = target.source
    for function in sorted(_with_own_helpers(target), key=lambda one: -one.line):
        stripped = source.edited(_Remover(relocate(function, source)).edits())
        source = _on_one_line_again(relocate(function, stripped))
    return minimal_change(target.source, source.text)


def _with_own_helpers(target: Target) -> list[Target]:
    """Implement writes assertions into the helpers too. They are those that nothing else in the file mentions."""
    found, text = [target], target.source.text
    others = [one for one in all_targets(target.source) if one == outermost(one) != target and MARK in one.text]
    for _ in others:
        for other in (one for one in others if one not in found):
            mention = re.compile(rf"\b{re.escape(other.name)}\b")
            by_callers = sum(len(mention.findall(one.text)) for one in found)
            if by_callers and by_callers + len(mention.findall(other.text)) == len(mention.findall(text)):
                found.append(other)
    return found


def _on_one_line_again(target: Target) -> SourceText:
    source, body = target.source, function_node(target).body
    header = source.line(body[0].lineno - 1)
    if not header.endswith(f":  {MARK}") or MARK in source.line(body[0].lineno):
        return source
    start, end = source.offset(body[0].lineno - 1, len(header) - len(f"  {MARK}")), extent(source, body[0])[0]
    is_simple = len({one.lineno for one in body}) == 1 and not hasattr(body[0], "body")
    return source.edited([TextEdit(start, end, " ") if is_simple else TextEdit(start, start + len(f"  {MARK}"), "")])


class _Remover:
    def __init__(self, target: Target) -> None:
        self._source, self._function = target.source, function_node(target)
        self._marked_lines = _marked_lines(target)
        self._returned = [node.value for node in function_parts.returns(self._function) if node.value]
        self._blocks = list(blocks_in(self._function))

    def edits(self) -> Iterator[TextEdit]:
        added = [statement for block in self._blocks for statement in self._added_in(block)]
        results = [pair for block in self._blocks for pair in self._results_in(block, added)]
        going = [statement for statement in added if not isinstance(statement, ast.Return)]
        checkers = {node: calls for node in going if isinstance(node, ast.FunctionDef) and (calls := self._calls(node))}
        for checker in checkers:
            asserts = self._added_asserts(checker)
            if len(asserts) < len(checker.body) - 1:
                going.remove(checker)
            going += asserts
        callees = {call.func for calls in checkers.values() for call in calls}
        going = self._unused(going + [returning for _, returning in results], callees)
        for checker, calls in checkers.items():
            if checker in going:
                going = [statement for statement in going if statement not in checker.body]
                yield from (_unwrapped(self._source, call) for call in calls)
        yield from (_as_return(self._source, assignment) for assignment, _ in results)
        lines = {line for statement in going for line in range(statement.lineno, (statement.end_lineno or 0) + 1)}
        lines.update(line for one in going if isinstance(one, ast.FunctionDef) for line in self._blanks_around(one))
        yield from (TextEdit(self._end_of(line - 1), self._end_of(line), "") for line in sorted(lines))

    def _blanks_around(self, helper: ast.FunctionDef) -> list[int]:
        """Those that a formatter has put in. None is written above a helper, so one there shows that it has run."""
        above, below = helper.lineno - 1, (helper.end_lineno or 0) + 1
        blanks = [line for line in (above, below) if not self._source.line(line).strip()]
        return blanks if above in blanks or helper is self._function.body[0] else []

    def _added_in(self, block: list[ast.stmt]) -> list[ast.stmt]:
        """A block cannot be left empty."""
        marked = self._marked_in(block)
        return marked if len(marked) < len(block) else []

    def _marked_in(self, block: list[ast.stmt]) -> list[ast.stmt]:
        sharing = {one for one, following in pairwise(block) if one.end_lineno == following.lineno}
        return [statement for statement in block if self._is_marked(statement) and statement not in sharing]

    def _is_marked(self, statement: ast.stmt) -> bool:
        if not isinstance(statement, ast.Assert | ast.Assign | ast.Return | ast.FunctionDef):
            return False
        last = statement.body[0].lineno - 1 if isinstance(statement, ast.FunctionDef) else statement.end_lineno or 0
        is_marked = not self._marked_lines.isdisjoint(range(statement.lineno, last + 1))
        if is_marked and isinstance(statement, ast.FunctionDef):
            is_marked = not statement.decorator_list and bool(self._calls(statement) or _only_computes(statement))
        return is_marked and starts_line(self._source, statement)

    def _results_in(self, block: list[ast.stmt], added: Collection[ast.stmt]) -> Iterator[tuple[ast.Assign, ast.stmt]]:
        """Each `result = value` that was a `return value`, with the added `return result`."""
        for pair in pairwise(node for node in block if node not in added or isinstance(node, ast.Return)):
            match pair:
                case ast.Assign(targets=[ast.Name(id=assigned)]) as first, ast.Return(ast.Name(id=name)) as last:
                    if name == assigned and last in added:
                        yield first, last

    def _calls(self, checker: ast.FunctionDef) -> list[ast.Call]:
        """The returns that pass their value through it. There are none for any other helper."""
        if ast.unparse(checker.body[-1]) != "return result":
            return []
        return [
            call for call in self._returned if isinstance(call, ast.Call) and ast.unparse(call.func) == checker.name
        ]

    def _added_asserts(self, checker: ast.FunctionDef) -> list[ast.stmt]:
        if marked := self._marked_in(checker.body):
            return [statement for statement in marked if isinstance(statement, ast.Assert)]
        variables = {"result", *function_parts.parameter_names(self._function), *rebound(self._function)}
        alone = (one for one, following in pairwise(checker.body) if one.end_lineno != following.lineno)
        return [one for one in alone if starts_line(self._source, one) and was_generated(one, variables)]

    def _unused(self, going: list[ast.stmt], ignored: Collection[ast.AST]) -> list[ast.stmt]:
        """Without the saved values and helpers that something which stays has need of."""
        while True:
            needed = set(_names_outside(self._function.body, {*going, *ignored}))
            unused = [statement for statement in going if _defined(statement) not in needed]
            if len(unused) == len(going):
                return going
            going = unused

    def _end_of(self, line: int) -> int:
        return self._source.offset(line, len(self._source.line(line)))


def _marked_lines(target: Target) -> set[int]:
    """By tokens, since a line of a string can end like a comment."""
    text = "".join(f"{target.source.line(number)}\n" for number in range(target.line, target.last_line + 1))
    comments = (word for word in tokenize.generate_tokens(io.StringIO(text).readline) if word.type == tokenize.COMMENT)
    return {word.start[0] + target.line - 1 for word in comments if word.string.rstrip().endswith(MARK)}


def _only_computes(helper: ast.FunctionDef) -> bool:
    """No helper is written with a check of its own, so one that has any is the user's by now."""
    return not any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(helper))


def _defined(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.FunctionDef(name=name):
            return name
    return None


def _names_outside(nodes: Iterable[ast.AST], left_out: Collection[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if node not in left_out:
            yield from [node.id] if isinstance(node, ast.Name) else _names_outside(ast.iter_child_nodes(node), left_out)


def _as_return(source: SourceText, assignment: ast.Assign) -> TextEdit:
    start = extent(source, assignment)[0]
    end = source.text.index("=", start) + 1
    return TextEdit(start, end, "return" + " " * f"_{source.text[end]}".isidentifier())


def _unwrapped(source: SourceText, call: ast.Call) -> TextEdit:
    start, end = extent(source, call)
    inside = source.text[source.text.index("(", start) + 1 : end - 1]
    if call.keywords:
        inside = inside.strip().removeprefix("result=(").removesuffix(")")
    if not _stands_alone(inside):
        inside = f"({inside})"  # A formatter has since broken the call over lines.
    return TextEdit(start if inside else len(source.text[:start].rstrip(" ")), end, inside)


def _stands_alone(expression: str) -> bool:
    try:
        return len(ast.parse(f"return {expression}").body) == 1
    except SyntaxError:
        return False
