"""The same slip in several functions. No worker can swap two, so these edits go straight to the gate."""

from collections.abc import Iterable, Iterator

from assertdebug.present.wording import listed
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.subjects import Subject
from assertdebug.values.report import Candidate
from assertdebug.values.text import FileChange, SourceText, TextEdit
from assertdebug.verify.rivals import Rival

_MOST_TWINS = 4
_COST_OF_REPEATING = 1.0


class Twins:
    def __init__(self) -> None:
        self._alike: dict[object, list[tuple[Subject, Mutation]]] = {}

    def note(self, subject: Subject, mutations: Iterable[Mutation]) -> None:
        for mutation in mutations if subject.first is None else ():
            self._alike.setdefault(_key(subject, mutation), []).append((subject, mutation))

    def together(self, subject: Subject, mutation: Mutation) -> Iterator[Rival]:
        """The edit with all of its twins in other functions, and then with each."""
        others = [pair for pair in self._alike.get(_key(subject, mutation), ()) if pair[0] is not subject]
        others = sorted(others, key=lambda pair: (pair[1].title != mutation.title, pair[0].cost_of(pair[1])))
        best = list({other: (other, twin) for other, twin in reversed(others)}.values())[-_MOST_TWINS:]
        for chosen in [best] * (len(best) > 1) + [[pair] for pair in others[:_MOST_TWINS]]:
            yield _joined([(subject, mutation), *chosen])


def _key(subject: Subject, mutation: Mutation) -> object:
    """What it takes out and what it puts in, less what the two share at their ends."""
    text = subject.version.current.source.text
    pairs = ((text[edit.start : edit.end], edit.text) for edit in mutation.edits)
    return frozenset((old, new) if old not in new or not old else ("", new.replace(old, "", 1)) for old, new in pairs)


def _joined(parts: list[tuple[Subject, Mutation]]) -> Rival:
    edits: dict[SourceText, list[TextEdit]] = {}
    for subject, mutation in parts:
        edits.setdefault(subject.version.current.source, []).extend(mutation.edits)
    names = [f"`{subject.version.loaded.qualname}`" for subject, _ in parts]
    title = f"{parts[0][1].title} in {names[0]}, and likewise in {listed(names[1:])}"
    changes = tuple(FileChange(source, tuple(sorted(own))) for source, own in edits.items())
    rarity, distance = parts[0][1].cost + _COST_OF_REPEATING, min(one.cost_at(own.line) for one, own in parts)
    # Marks are taken of one function, so nothing would show that this one goes round a test in another.
    return Rival(Candidate(title, "search", changes, rarity + distance), None, rarity, distance, is_a_guess=True)
