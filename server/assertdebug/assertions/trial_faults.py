"""Faulty versions of a function. An assertion is worth writing if it would catch some of them."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from random import Random

from assertdebug.assertions.function_parts import returns
from assertdebug.repair.search.edits import (
    bounds,
    call_slips,
    condition_slips,
    constants,
    name_slips,
    operators,
    statements,
    strings,
)
from assertdebug.repair.search.edits.catalogue import Family
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.source.syntax import FunctionNode, loops
from assertdebug.source.targets import function_node, relocate
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText

_MOST_OF_A_FAMILY = 2000
_FAMILIES: tuple[Family, ...] = (
    *(operators.comparisons, operators.arithmetic, operators.assignments, constants.numbers, constants.flags),
    *(
        strings.strings,
        bounds.off_by_one,
        bounds.ranges,
        name_slips.variables,
        call_slips.surplus_calls,
        call_slips.arguments,
    ),
    *(condition_slips.connectives, condition_slips.negations, statements.removals, statements.jumps),
)


def faulty_versions(target: Target, count: int) -> Iterator[SourceText]:
    """Single slips, taken from each family in turn. All keep the loops and returns, where assertions stand.

    Each costs a parse of the file, so they come one at a time.
    """
    code, random = EditableFunction(target), Random(0)
    families: list[list[Mutation]] = []
    for family in _FAMILIES:
        slips = islice(family(code), _MOST_OF_A_FAMILY)
        families.append(sorted(slips, key=lambda mutation: mutation.cost + 2 * random.random()))
    seen: set[SourceText] = set()
    for mutation in (mutation for row in zip_longest(*families) for mutation in row if mutation):
        try:
            source = target.source.edited(mutation.edits)
            if source in seen or _places(function_node(relocate(target, source))) != _places(code.function):
                continue
        except (RunError, ValueError):
            continue
        seen.add(source)
        yield source
        if len(seen) == count:
            return


def _places(function: FunctionNode) -> tuple[int, int]:
    return len(loops(function)), len(returns(function))
