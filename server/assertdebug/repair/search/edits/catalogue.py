"""Every family of edits, in two tiers: the second is large, and is built only when it is needed."""

from collections.abc import Callable, Iterator

from assertdebug.repair.search.edits import (
    bounds,
    call_slips,
    condition_slips,
    constants,
    handlers,
    idioms,
    name_slips,
    omissions,
    operators,
    real_values,
    statements,
    strings,
    traps,
    undoing,
)
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.repetition import with_repeats

Family = Callable[[EditableFunction], Iterator[Mutation]]

SLIPS: tuple[Family, ...] = (
    *(operators.comparisons, operators.arithmetic, operators.groupings, operators.assignments),
    *(constants.numbers, constants.flags, constants.initial_values, constants.collections, strings.strings),
    *(bounds.off_by_one, bounds.ranges, bounds.slices),
    *(name_slips.variables, name_slips.repeated_variables, name_slips.attributes, name_slips.functions),
    *(call_slips.surplus_calls, call_slips.conversions, call_slips.arguments, call_slips.lookups),
    *(condition_slips.connectives, condition_slips.negations, condition_slips.choices, condition_slips.keywords),
    *(statements.removals, statements.depths, statements.orders, statements.jumps),
    *(traps.mutable_defaults, traps.aliases, traps.lost_results, traps.in_place_methods),
    *(
        traps.missing_returns,
        traps.bindings,
        traps.replacement_templates,
        handlers.wrong_handlers,
        handlers.missing_handlers,
    ),
    *(real_values.other_members, real_values.missing_cases, undoing.recent_hunks),
)
OMISSIONS: tuple[Family, ...] = (
    *(idioms.idioms, idioms.missing_helpers, real_values.missing_members, real_values.stray_marks),
    *(name_slips.stand_ins, omissions.missing_operands, omissions.missing_statements),
)
OF_A_CONSTANT: tuple[Family, ...] = (
    *(operators.arithmetic, constants.numbers, constants.flags, constants.collections, strings.strings),
    *(name_slips.attributes, name_slips.functions, call_slips.arguments, undoing.recent_hunks),
)


def mutations(code: EditableFunction, families: tuple[Family, ...]) -> Iterator[Mutation]:
    return with_repeats(code, (mutation for family in families for mutation in family(code)))
