"""Every family of edits, in two tiers: the second is large, and is built only when it is needed."""

from collections.abc import Callable, Iterator

from assertdebug.propose.mutations import (
    additions,
    bounds,
    calls,
    conditions,
    constants,
    names,
    operators,
    statements,
    strings,
    traps,
)
from assertdebug.propose.mutations.repetition import repeated
from assertdebug.propose.mutations.rewriting import Mutation
from assertdebug.propose.mutations.workshop import Workshop

Family = Callable[[Workshop], Iterator[Mutation]]

SLIPS: tuple[Family, ...] = (
    *(operators.comparisons, operators.arithmetic, operators.groupings, operators.assignments),
    *(constants.numbers, constants.flags, constants.initial_values, constants.collections, strings.strings),
    *(bounds.off_by_one, bounds.ranges, bounds.slices),
    *(names.variables, names.repeated_variables, names.attributes, names.functions),
    *(calls.surplus_calls, calls.conversions, calls.arguments, calls.lookups),
    *(conditions.connectives, conditions.negations, conditions.choices, conditions.keywords),
    *(statements.removals, statements.depths, statements.orders, statements.jumps),
    *(traps.mutable_defaults, traps.aliases, traps.lost_results, traps.in_place_methods),
    *(traps.missing_returns, traps.bindings, traps.handlers),
)
OMISSIONS: tuple[Family, ...] = (names.stand_ins, additions.missing_operands, additions.missing_statements)


def mutations(code: Workshop, families: tuple[Family, ...]) -> Iterator[Mutation]:
    made = []
    for family in families:
        for mutation in family(code):
            made.append(mutation)
            yield mutation
    yield from repeated(code, made)
