"""Picks the one question whose answer would settle most."""

from collections import Counter
from collections.abc import Collection, Sequence

from assertdebug.engine.trust.comparison import Comparison, answer_of
from assertdebug.engine.trust.weighing import Group
from assertdebug.inputs import call_text
from assertdebug.values.code import Target
from assertdebug.values.report import Question

MAX_OPTIONS = 3
_LONGEST_TEXT = 160
_WEIGHT_OF_THE_ORIGINAL = 0.1


def best_question(
    target: Target, groups: Sequence[Group], comparison: Comparison, asked: Collection[str]
) -> Question | None:
    """The smallest input that splits the weight about as evenly as any. A lone group is set against the original."""
    total = sum(group.share for group in groups)
    voices = [(group.rivals[0].outcomes, group.share / total) for group in groups if group.rivals[0].outcomes]
    voices.append((comparison.original, _WEIGHT_OF_THE_ORIGINAL))
    found: list[tuple[float, Question]] = []
    for at, given in enumerate(comparison.inputs):
        call = call_text(target, given)
        if call is None or call in asked or len(call) > _LONGEST_TEXT or voices[0][0][at].literal is None:
            continue
        weights: Counter[str | None] = Counter()
        options: dict[str | None, str] = {}
        for outcomes, weight in voices:
            weights[answer_of(outcomes[at])] += weight  # type: ignore[assignment]
            text = outcomes[at].literal
            if text and len(text) <= _LONGEST_TEXT and text not in options.values():
                options.setdefault(answer_of(outcomes[at]), text)
        split = 1 - sum((weight / weights.total()) ** 2 for weight in weights.values())
        if len(weights) > 1 and options and set(options.values()) != {"None"}:
            found.append(
                (split * (1 if len(options) > 1 else 0.5), Question(call, tuple(options.values())[:MAX_OPTIONS]))
            )
    best = max((split for split, _ in found), default=0.0)
    return next((question for split, question in found if split >= 0.9 * best), None)
