"""The same slip made in several places. Mending one of them alone often shows no progress."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from assertdebug.repair.search.edits.function_text import Code
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.values.text import TextEdit

MAX_PLACES = 6
_DEAREST_REPEATED = 3.6
_COST_OF_REPEATING = 1.0


def with_repeats(code: Code, mutations: Iterable[Mutation]) -> Iterator[Mutation]:
    """The edits, and then each that turns the same text into the same text in several places, made in all of them."""
    alike: dict[tuple[str, str], dict[TextEdit, Mutation]] = {}
    for mutation in mutations:
        yield mutation
        edit, *others = mutation.edits
        if not others and mutation.cost <= _DEAREST_REPEATED and "\n" not in edit.text:
            alike.setdefault((code.source.text[edit.start : edit.end], edit.text), {}).setdefault(edit, mutation)
    for group in alike.values():
        edits = sorted(group) if 1 < len(group) <= MAX_PLACES else []
        if edits and all(first.end < second.start for first, second in pairwise(edits)):
            more = "once more" if len(edits) == 2 else f"in {len(edits) - 1} more places"
            cost = max(mutation.cost for mutation in group.values()) + _COST_OF_REPEATING
            yield Mutation(cost, code.function.lineno, f"{group[edits[0]].title}, and likewise {more}", tuple(edits))
