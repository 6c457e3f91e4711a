"""Makes a text that a regular expression matches. It ignores lookarounds, so now and then the text does not."""

import importlib
import re
import string
import sys
import warnings
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

_LONGEST = 300
_PRINTABLE = string.ascii_letters + string.digits + " .,-_/:@#"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def text_matching(pattern: str, random: Random) -> str:
    """Raises ValueError for a pattern that is not valid."""
    # The standard library has no public parser of patterns.
    parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return "".join(islice(_characters(parser.parse(pattern), random), _LONGEST))
    except re.error as error:
        raise ValueError(error) from None


def _characters(parts: Any, random: Random) -> Iterator[str]:
    """Every part gives something, if only an empty text, so that a cap on them bounds the work."""
    yield ""
    for kind, content in parts:
        match str(kind):
            case "LITERAL":
                yield chr(content)
            case "ANY" | "NOT_LITERAL":
                yield random.choice(_PRINTABLE.replace(chr(content or 0), ""))
            case "IN" if str(content[0][0]) == "NEGATE":
                excluded = "".join(_members(*item) for item in content[1:])
                yield random.choice([one for one in _PRINTABLE if one not in excluded] or "§")
            case "IN":
                yield random.choice(_members(*random.choice(content)))
            case "BRANCH":
                yield from _characters(random.choice(content[1]), random)
            case "SUBPATTERN":
                yield from _characters(content[-1], random)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                least, most, inner = content
                for _ in range(random.randint(least, min(most, least + 3))):
                    yield from _characters(inner, random)


def _members(kind: object, content: Any) -> str:
    if str(kind) == "LITERAL":
        return chr(content)
    if str(kind) == "RANGE":
        return "".join(map(chr, range(content[0], min(content[1], content[0] + 100) + 1)))
    category = _CATEGORIES[str(content).rpartition("_")[2]]
    return "".join(re.findall(category.upper() if "NOT" in str(content) else category, _PRINTABLE))
