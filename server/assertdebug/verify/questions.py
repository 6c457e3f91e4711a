"""Picks the one question whose answer would settle most."""

import re
from collections import defaultdict
from collections.abc import Sequence

from assertdebug.inputs import call_text
from assertdebug.values.cases import Outcome
from assertdebug.values.report import Question
from assertdebug.verify.behaviour import behaviour_of, is_crash
from assertdebug.verify.comparison import Sample
from assertdebug.verify.weighing import Group

MAX_OPTIONS = 3
_LONGEST_TEXT = 160
_WEIGHT_OF_THE_ORIGINAL = 0.1


def best_question(groups: Sequence[Group], sample: Sample) -> Question | None:
    """The smallest input that splits the weight about as evenly as any. A lone group is set against the original."""
    total = sum(group.share for group in groups)
    voices = [(group.showings[0].outcomes, group.share / total) for group in groups if group.showings[0].outcomes]
    voices.append((sample.original, _WEIGHT_OF_THE_ORIGINAL))
    found: list[tuple[float, Question]] = []
    for at, given in enumerate(sample.inputs):
        call = call_text(sample.function, given)
        if call is None or len(call) > _LONGEST_TEXT or voices[0][0][at].literal is None:
            continue
        weights: defaultdict[str | None, float] = defaultdict(float)
        options: dict[str | None, str] = {}
        for outcomes, weight in voices:
            weights[_result(outcomes[at])] += weight
            text = outcomes[at].literal
            if text and len(text) <= _LONGEST_TEXT and text not in options.values():
                options.setdefault(_result(outcomes[at]), text)
        split = 1 - sum((weight / sum(weights.values())) ** 2 for weight in weights.values())
        if len(weights) > 1 and options and set(options.values()) != {"None"}:
            question = Question(call, tuple(options.values())[:MAX_OPTIONS], sample.function)
            found.append((split * (1 if len(options) > 1 else 0.5), question))
    best = max((split for split, _ in found), default=0.0)
    return next((question for split, question in found if split >= 0.9 * best), None)


def _result(outcome: Outcome) -> str | None:
    """An answer can only say what a call returns, and `==` does not tell 6 from 6.0."""
    behaviour = None if is_crash(outcome) else behaviour_of(outcome)
    return re.sub(r"(?<=\d)\.0\b", "", behaviour.result) if behaviour else None
