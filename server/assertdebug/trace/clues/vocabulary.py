"""How much a failing test's words have in common with a place's. A word counts the more, the fewer have it."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Generic, TypeVar

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|(?<=[A-Z])\d{2,}")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ities|ity|ions?|ing|ed|es|ers?|s|e)$")
_EMPTY = frozenset({"test", "self", "assert", "the", "with", "and", "for", "not", "from", "def", "return"})
_SPECIAL = {"__eq__": "equal", "__len__": "length", "__contains__": "membership", "__reduce__": "pickle"}
_LEAST_BEST = 1.0
_Key = TypeVar("_Key")


def words_of(text: str) -> dict[str, str]:
    """Each stem, with a word that has it. `FormData` also counts as `formdata`."""
    words = [_SPECIAL[name] for name in _SPECIAL if name in text]
    for name in set(re.findall(r"\w+", text)):
        parts = [part.lower() for part in _WORD.findall(name)]
        words += [*parts, *(one + other for one, other in pairwise(parts) if "_" not in name)]
    return {_ENDING.sub("", word): word for word in sorted(words) if len(word) > 2 and word not in _EMPTY}


def rarity_among(texts: Sequence[str]) -> Mapping[str, float]:
    """From 1 for a word that none of the texts has, down to 0 for one that all have."""
    counts = Counter(word for text in texts for word in words_of(text))
    return {word: 1 - math.log(1 + count) / math.log(2 + len(texts)) for word, count in counts.items()}


class Vocabulary(Generic[_Key]):
    def __init__(self, texts: Mapping[_Key, str]) -> None:
        self._words = {key: set(words_of(text)) for key, text in texts.items()}
        counts = Counter(word for words in self._words.values() for word in words)
        self._weights = {word: math.log((len(texts) + 1) / count) for word, count in counts.items()}

    def likeness(self, text: str, rarity: Mapping[str, float]) -> dict[_Key, tuple[float, str]]:
        """From 0 to 1, with the most telling word that they share."""
        wanted = words_of(text)
        weights = {word: self._weights[word] * rarity.get(word, 1) for word in wanted if word in self._weights}
        shared = {key: sorted(words & weights.keys()) for key, words in self._words.items()}
        scores = {
            key: sum(map(weights.__getitem__, words)) / (len(self._words[key]) + 1) ** 0.25
            for key, words in shared.items()
        }
        most = max([*scores.values(), _LEAST_BEST])
        return {
            key: (scores[key] / most, wanted[max(words, key=weights.__getitem__)])
            for key, words in shared.items()
            if words
        }
