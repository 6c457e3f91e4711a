"""The shape of strings: their alphabet, their words and their format, as the examples show them."""

import re
import string
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from assertdebug.inputs.shapes import Dice

_TOKEN = re.compile(r"[^\W\d_]+|[0-9]+|.", re.DOTALL)
_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_PAIRS = ("()", "[]", "{}")
_PLAIN = "aabbcdeiosyzABEZ  01"
_WIDE = string.ascii_letters + string.digits + "    aeiouAEIOU.,!?-_()\n\té"


@dataclass(frozen=True)
class Text:
    samples: tuple[str, ...] = ()

    def draw(self, dice: Dice) -> str:
        if dice.wide and dice.chance(0.1):
            return ""
        if dice.wide and dice.chance(0.3):
            return self._from_alphabet(dice, _WIDE)
        for _ in range(8):
            text = self._like_samples(dice) if any(self.samples) else self._from_alphabet(dice, _PLAIN)
            if self.fits(text, dice.wide and dice.chance(0.3)):
                return text
        return dice.random.choice(self.samples)

    def fits(self, value: Any, wide: bool) -> bool:
        if type(value) is not str:
            return False
        if wide or not self.samples or value in self.samples:
            return True
        return (
            value != ""
            and set(value) <= set(self._alphabet or value)
            and self._format in (None, _format_of(value))
            and self._length in (None, len(value))
            and (not self._vocabulary or set(value.split(" ")) <= set(self._vocabulary))
            and (not self._balanced or _is_balanced(value))
            and (not self._tidy or value == " ".join(value.split()))
        )

    def _like_samples(self, dice: Dice) -> str:
        random = dice.random
        sample = random.choice([sample for sample in self.samples if sample])
        if self._vocabulary:
            return " ".join(random.choices(self._vocabulary, k=random.randint(1, 1 + dice.size)))
        if self._format or dice.chance(0.15):
            return "".join(self._varied(token, dice) if dice.chance(0.5) else token for token in _TOKEN.findall(sample))
        if " " in sample.strip() and dice.chance(0.6):
            words = random.choices(" ".join(self.samples).split(), k=random.randint(1, 1 + dice.size // 2))
            return " ".join(self._varied(word, dice) if dice.chance(0.3) else word for word in words)
        if self._balanced:
            text = ""
            for _ in range(random.randint(1, 1 + dice.size)):
                at = random.randint(0, len(text))
                text = text[:at] + random.choice([pair for pair in _PAIRS if pair[0] in self._alphabet]) + text[at:]
            return text
        if dice.chance(0.4):
            start, end = sorted(random.randint(0, len(sample)) for _ in range(2))
            return (
                sample[:start]
                + random.choice(("", random.choice(self._alphabet), sample[start:end] * 2))
                + sample[end:]
            )
        return self._from_alphabet(dice, self._alphabet + "".join(self.samples)[:200])

    def _from_alphabet(self, dice: Dice, alphabet: str) -> str:
        random = dice.random
        constants = [value for value in dice.constants if isinstance(value, str) and value]
        if constants and dice.chance(0.1):
            return random.choice(constants)
        # A few letters at a time make repeats and palindromes likely.
        pieces = random.choices(alphabet, k=random.choice((2, 4, 12)))
        if constants and dice.chance(0.5):
            constant = random.choice(constants)
            pieces += [constant if len(constant) < 4 else random.choice(constant)] * 2
        return "".join(random.choices(pieces, k=self._length or random.randint(1, 2 + dice.size)))

    def _varied(self, token: str, dice: Dice) -> str:
        at = dice.random.randrange(len(token))
        peers = next((members for members in _CLASSES if token[at] in members), token[at])
        other = dice.random.choice([peer for peer in peers if peer in self._alphabet])
        varied = token[:at] + other + token[at + 1 :]
        return token if varied[0] == "0" != token[0] else varied

    @cached_property
    def _alphabet(self) -> str:
        """A class of characters counts whole once the examples use several of its members."""
        seen = set("".join(self.samples))
        return "".join(sorted(seen.union(*(members for members in _CLASSES if len(seen & set(members)) > 3))))

    @cached_property
    def _format(self) -> str | None:
        formats = {_format_of(sample) for sample in self.samples}
        only = formats.pop() if len(formats) == 1 else ""
        return only if "0" in only and len(only) > 1 else None

    @cached_property
    def _length(self) -> int | None:
        lengths = set(map(len, self.samples))
        return lengths.pop() if len(lengths) == 1 and len(set(self.samples)) > 2 else None

    @cached_property
    def _vocabulary(self) -> list[str]:
        """The words, where the examples keep using the same few."""
        words = " ".join(dict.fromkeys(self.samples)).split()
        return sorted(set(words)) if len(words) >= 2.5 * len(set(words)) and not self._balanced else []

    @cached_property
    def _balanced(self) -> bool:
        return any(pair[0] in self._alphabet for pair in _PAIRS) and all(map(_is_balanced, self.samples))

    @cached_property
    def _tidy(self) -> bool:
        return all(sample == " ".join(sample.split()) for sample in self.samples)


@dataclass(frozen=True)
class Bytes:
    text: Text

    def draw(self, dice: Dice) -> bytes:
        return self.text.draw(dice).encode("latin-1", "replace")

    def fits(self, value: Any, wide: bool) -> bool:
        return type(value) is bytes and self.text.fits(value.decode("latin-1"), wide)


def _format_of(text: str) -> str:
    return re.sub(r"[0-9]+", "0", re.sub(r"[^\W\d_]+", "a", text))


def _is_balanced(text: str) -> bool:
    rest = re.sub(r"[^()\[\]{}]", "", text)
    while (shorter := re.sub(r"\(\)|\[\]|\{\}", "", rest)) != rest:
        rest = shorter
    return not rest
