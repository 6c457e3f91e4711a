"""Groups the statements of a function's control-flow graph into basic blocks."""

from functools import lru_cache

from assertdebug.source.control_flow import Passage, control_flow
from assertdebug.source.statements import statements_in
from assertdebug.source.targets import function_node
from assertdebug.values.code import Block, Target


@lru_cache(maxsize=64)
def basic_blocks(target: Target) -> tuple[Block, ...]:
    """In source order."""
    blocks: list[Block] = []
    previous = None
    for (line, column), passage in control_flow(target).passages.items():
        if previous and _goes_on_into(previous, passage):
            blocks[-1] = Block(blocks[-1].line, blocks[-1].utf8_column, passage.last_line)
        elif passage.first.step != "nothing":
            blocks.append(Block(line, column, passage.last_line))
        previous = passage
    return tuple(blocks)


def line_blocks(target: Target) -> tuple[Block, ...]:
    """One for each line on which statements start."""
    statements = statements_in(function_node(target))
    return tuple(Block(one.line, one.nodes[0].col_offset, one.end_line) for one in statements)


def _goes_on_into(previous: Passage, passage: Passage) -> bool:
    """A loop's header is a block of its own, and a `try` has none."""
    return (
        previous.first.successors == [previous.end]
        and previous.end.successors == [passage.start]
        and previous.landings.on_error is passage.landings.on_error
        and passage.first.step not in ("loop", "iter", "nothing")
    )
