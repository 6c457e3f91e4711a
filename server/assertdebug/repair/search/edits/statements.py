"""A surplus statement, or one at the wrong depth or in the wrong order."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.function_text import LOOPS
from assertdebug.repair.search.edits.layout import SIMPLE
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.source.syntax import JUMPS, FunctionNode
from assertdebug.values.text import TextEdit

MAX_MOVE = 4
_NESTING = (ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith)


def removals(code: EditableFunction) -> Iterator[Mutation]:
    layout = code.layout
    for owner, block in layout.blocks():
        for index, statement in enumerate(block):
            if not code.ran(statement) or isinstance(statement, ast.Assert | ast.Pass | FunctionNode):
                continue
            title = f"Remove {layout.name(statement)}"
            if len(block) > 1:
                size = sum(isinstance(node, ast.stmt) for node in ast.walk(statement))
                yield Mutation(
                    min(2.0 + 0.25 * size, 4.0), statement.lineno, title, (layout.put_instead(statement, ""),)
                )
            elif isinstance(owner, ast.If | ast.For | ast.While) and block is owner.orelse:
                edit = TextEdit(layout.span(owner.body[-1])[1], layout.span(statement)[1], "")
                yield Mutation(2.6, statement.lineno, f"{title} and its `else`", (edit,))
            if len(block) > 2 and index + 1 < len(block):
                edit = layout.put_instead(statement, "", block[index + 1])
                yield Mutation(3.8, statement.lineno, f"{title} and {layout.name(block[index + 1])}", (edit,))
            if isinstance(statement, ast.If):
                yield from _unconditional(code, statement)
    for branch in code.reached(ast.If):
        if layout.is_elif(branch):
            edit = TextEdit(layout.span(branch)[0], layout.span(branch.body[-1])[1], "")
            yield Mutation(2.8, branch.lineno, f"Remove the branch {layout.name(branch)}", (edit,))
        elif branch.orelse and layout.is_elif(branch.orelse[0]):
            edit = TextEdit(code.extent(branch)[0], code.extent(branch.orelse[0])[0] + len("el"), "")
            yield Mutation(2.8, branch.lineno, f"Remove the branch {layout.name(branch)}", (edit,))


def _unconditional(code: EditableFunction, branch: ast.If) -> Iterator[Mutation]:
    layout = code.layout
    for block, side in ((branch.body, "body"), (branch.orelse, "`else`")):
        if block and all(map(layout.stands_alone, block)):
            edit = layout.put_instead(branch, layout.moved(block, layout.indent(branch), with_comments=True))
            cost = 3.0 if branch.orelse else 2.6
            yield Mutation(cost, branch.lineno, f"Always run the {side} of {layout.name(branch)}", (edit,))


def depths(code: EditableFunction) -> Iterator[Mutation]:
    layout = code.layout
    for owner, block in layout.blocks():
        if isinstance(owner, _NESTING) and code.ran(owner):
            yield from _outwards(code, owner, block)
        for before, statement in pairwise(block):
            if isinstance(before, _NESTING) and code.ran(before):
                yield from _inwards(code, before, statement)
            if isinstance(statement, LOOPS) and isinstance(before, SIMPLE) and code.ran(before):
                first = statement.body[0]
                edits = (
                    layout.put_instead(before, ""),
                    layout.put_before(first, layout.moved([before], layout.indent(first))),
                )
                yield Mutation(2.8, before.lineno, f"Move {layout.name(before)} into {layout.name(statement)}", edits)


def _outwards(code: EditableFunction, owner: ast.stmt, block: list[ast.stmt]) -> Iterator[Mutation]:
    layout = code.layout
    whole = owner
    while layout.is_elif(whole):
        whole = code.statement_of(code.parents[whole])
    indent = layout.indent(whole)
    for count in range(1, min(len(block), MAX_MOVE)):
        tail = block[-count:]
        edits = layout.put_instead(tail[0], "", tail[-1]), layout.put_after(whole, layout.moved(tail, indent))
        title = f"Move {layout.name(tail[0])}{' and what follows' * (count > 1)} out of {layout.name(owner)}"
        yield Mutation(1.8 + 0.4 * count, owner.lineno, title, edits)
    for statement in block[:MAX_MOVE] if len(block) > 1 else ():
        edits = layout.put_before(whole, layout.moved([statement], indent)), layout.put_instead(statement, "")
        yield Mutation(2.8, owner.lineno, f"Move {layout.name(statement)} before {layout.name(whole)}", edits)
    loop = code.parents.get(whole)
    if isinstance(owner, ast.If) and block is owner.orelse and isinstance(loop, LOOPS) and loop.body[-1] is whole:
        # An `else: return` inside a searching loop gives up after the first item.
        text = layout.moved(block, layout.indent(loop), with_comments=True)
        edit = TextEdit(layout.span(owner.body[-1])[1], layout.span(block[-1])[1], text)
        yield Mutation(2.2, block[0].lineno, f"Move {layout.name(block[0])} after {layout.name(loop)}", (edit,))


def _inwards(code: EditableFunction, before: ast.stmt, statement: ast.stmt) -> Iterator[Mutation]:
    layout = code.layout
    holder: ast.stmt = before
    cost = 2.4
    while isinstance(holder, _NESTING) and all(map(layout.stands_alone, holder.body)):
        last = holder.body[-1]
        edits = (
            layout.put_after(last, layout.moved([statement], layout.indent(last))),
            layout.put_instead(statement, ""),
        )
        yield Mutation(cost, before.lineno, f"Move {layout.name(statement)} into {layout.name(holder)}", edits)
        holder, cost = last, cost + 0.6
    if isinstance(before, ast.If) and not before.orelse:
        yield layout.put_under(statement, "else:", 2.8)


def orders(code: EditableFunction) -> Iterator[Mutation]:
    layout = code.layout
    for _, block in layout.blocks():
        for index, statement in enumerate(block):
            text, gone = layout.moved([statement], layout.indent(statement)), layout.put_instead(statement, "")
            for at in range(max(0, index - MAX_MOVE), min(len(block), index + MAX_MOVE + 1)):
                other = block[at]
                if at in (index, index - 1) or not code.ran(block[min(at, index)]):
                    continue
                word, edit = (
                    ("before", layout.put_before(other, text))
                    if at < index
                    else ("after", layout.put_after(other, text))
                )
                title = f"Move {layout.name(statement)} {word} {layout.name(other)}"
                yield Mutation(2.0 + 0.4 * abs(at - index), block[min(at, index)].lineno, title, (gone, edit))
        for first, second in pairwise(block):
            if isinstance(first, ast.Assign) and isinstance(second, ast.Assign) and code.ran(first):
                targets, values = (
                    ", ".join(code.term(node).at(1) for node in pair)
                    for pair in ((first.targets[0], second.targets[0]), (first.value, second.value))
                )
                edit = TextEdit(code.extent(first)[0], code.extent(second)[1], f"{targets} = {values}")
                between = code.source.text[code.extent(first)[1] : code.extent(second)[0]].splitlines()
                comments = "\n".join(line.strip() for line in between if line.strip())
                above = [layout.put_before(first, layout.lines(layout.indent(first), comments))] if comments else []
                yield Mutation(3.2, first.lineno, f"Assign `{targets}` at once", (*above, edit))
    for branch in code.reached(ast.If):
        if branch.orelse and layout.is_elif(following := branch.orelse[0]) and isinstance(following, ast.If):
            spans = [(code.bracketed(node.test)[0], code.extent(node.body[-1])[1]) for node in (branch, following)]
            edits = tuple(TextEdit(*spans[at], code.source.text[slice(*spans[1 - at])]) for at in (0, 1))
            yield Mutation(2.8, branch.lineno, f"Test {layout.name(following)} before {layout.name(branch)}", edits)


def jumps(code: EditableFunction) -> Iterator[Mutation]:
    """The wrong way out of a loop, or none."""
    layout = code.layout
    for statement in code.reached(ast.Break, ast.Continue, ast.Return, ast.Pass):
        assert isinstance(statement, ast.stmt)
        for text in ("break", "continue") if code.loop_of(statement) else ():
            yield layout.reword(statement, text, 3.2 if isinstance(statement, ast.Return) else 1.8)
        if not isinstance(statement, ast.Return):
            yield from (layout.reword(statement, text, 3.4) for text in code.scope.exits)
    for owner, block in layout.blocks():
        last = block[-1]
        if isinstance(owner, ast.If | ast.ExceptHandler) and code.ran(last) and not isinstance(last, JUMPS):
            yield from (layout.add_after(last, text, 2.8) for text in ("break", "continue") if code.loop_of(last))
            yield from (layout.add_after(last, text, 3.4) for text in code.scope.exits)
            if isinstance(owner, ast.ExceptHandler):
                yield layout.add_after(last, "raise", 3.2)
