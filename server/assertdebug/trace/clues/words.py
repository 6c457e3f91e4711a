"""Clues from the words of the failing test. People name a test for what it is about."""

from collections.abc import Iterable, Iterator

from assertdebug.trace.clues.scene import Clue, Scene
from assertdebug.trace.clues.vocabulary import Vocabulary, rarity_among
from assertdebug.values.cases import Case


def of_words(scene: Scene, other_cases: Iterable[Case]) -> Iterator[Clue]:
    case, places = scene.run.case, scene.visits
    others = (one.id for one in other_cases if one.id.partition("[")[0] != case.id.partition("[")[0])
    rarity = rarity_among([other.partition("::")[2] for other in others])
    names = Vocabulary({place: place.name.rpartition(".")[2] for place in places})
    owners = Vocabulary({place: f"{place.path.stem} {place.name.rpartition('.')[0]}" for place in places})
    texts = Vocabulary({place: scene.text_of(place) for place in places})
    title = case.id.partition("::")[2] if case.is_a_test else ""
    body = f"{scene.text_of(scene.test) if scene.test else ''} {scene.run.failure.message}"
    home = f"{case.location.path.stem} {title.partition('[')[0]}" if case.location and case.is_a_test else ""
    for place, (strength, word) in names.likeness(title, rarity).items():
        yield Clue(place, "named by the test", strength, f"the test's name has `{word}` too" * (strength == 1))
    for kind, likeness in (
        ("title in its text", texts.likeness(title, rarity)),
        ("named in the test", names.likeness(body, {})),
        ("words of the test", texts.likeness(body, rarity)),
        ("subject of the test", owners.likeness(home, {})),
    ):
        yield from (Clue(place, kind, strength) for place, (strength, _) in likeness.items())
