"""One hunk of a recent change, undone."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation, quoted
from assertdebug.values.text import TextEdit, split_lines

_COST_OF_A_LINE, _MOST_COST = 0.2, 3.0


def recent_hunks(code: EditableFunction) -> Iterator[Mutation]:
    """Of a hunk that rewrote line for line, also each line alone."""
    source, first = code.source, code.function.lineno
    now = source.lines[first - 1 : code.function.end_lineno]
    for age, text in enumerate(code.hints.earlier):
        then = split_lines(source.with_newlines(text))
        steps = SequenceMatcher(None, list(map(str.rstrip, now)), list(map(str.rstrip, then)), False).get_opcodes()
        hunks = [step[1:] for step in steps if step[0] != "equal"]
        for start, end, old, old_end in list(hunks):
            if end - start == old_end - old > 1:
                hunks += ((start + at, start + at + 1, old + at, old + at + 1) for at in range(end - start))
        for start, end, old, old_end in hunks:
            gone, back = "".join(now[start:end]), "".join(then[old:old_end])
            what = f"put {quoted(back.strip())} back" if back.strip() else f"remove {quoted(gone.strip())}"
            cost = min(_MOST_COST, 1.0 + 0.6 * age + _COST_OF_A_LINE * (end - start + old_end - old - 1))
            edit = TextEdit(source.offset(first + start), source.offset(first + end), back)
            yield Mutation(cost, first + start, f"Undo a recent change: {what}", (edit,))
