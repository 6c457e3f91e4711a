"""Sentences that the editor and the command line share. They are plain text: each front end escapes them."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from assertdebug.values.cases import Case, Failure, Refusal
from assertdebug.values.conversation import Fault, ModelsDiagnosis
from assertdebug.values.report import Opinion, Question
from assertdebug.values.trace import Call, CalleeCall

_FAULTS: dict[Fault, str] = {
    "code": "",
    "test": " (the test is wrong)",
    "environment": " (the environment is wrong)",
    "unclear": " (the intent is unclear)",
}
_MAX_CALL = 200
_SHORTEST_ARGUMENT = 40
_LONGEST_SELF = _LONGEST_ASIDE = 80


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, limit: int) -> str:
    text = " ".join(text.split()) if "\n" in text else text
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def listed(names: Sequence[str], at_most: int = 3) -> str:
    rest = f" and {len(names) - at_most:,} more" if len(names) > at_most else ""
    return ", ".join(shortened(name, 120) for name in names[:at_most]) + rest


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def told_apart(texts: Sequence[str], limit: int) -> list[str]:
    """Each cut to the limit, around where it first differs from the one most like it."""
    shared = (max((shared_start(text, other) for other in texts if other != text), default=0) for text in texts)
    starts = [max(0, count - limit // 3) * (len(text) > limit) for text, count in zip(texts, shared, strict=True)]
    return [shortened("…" * bool(start) + text[start:], limit) for text, start in zip(texts, starts, strict=True)]


def both_ends(items: Sequence[str], at_most: int) -> list[str]:
    kept = at_most - 2
    return list(items) if len(items) <= at_most else [items[0], f"… {len(items) - 1 - kept} more …", *items[-kept:]]


def tests_named(cases: Sequence[Case]) -> str:
    """Each test function once, without its file, class or parameters."""
    names = (case.id if case.kind == "example" else case.id.partition("[")[0].rpartition("::")[2] for case in cases)
    return listed(list(dict.fromkeys(names)))


def case_named(case: Case) -> str:
    """Without its file or class."""
    function, bracket, parameters = case.id.partition("[")
    return shortened(function.rpartition("::")[2] + bracket + parameters if case.is_a_test else case.id, 60)


def brief_arguments(call: Call) -> dict[str, str]:
    """A large `self` would crowd out the rest, so only its class is named."""
    kind, opening, attributes = call.arguments.get("self", "").partition("(")
    is_large = opening and len(kind + attributes) > _LONGEST_SELF
    return {**call.arguments, "self": f"{kind}(…)"} if is_large else dict(call.arguments)


def relative_name(path: Path, root: Path | None) -> str:
    return (path.relative_to(root) if root and path.is_relative_to(root) else path).as_posix()


def guard_warning(names: Sequence[str], refusal: Refusal) -> str:
    value = {"allow-write": '["FOLDER"]', "allow-connect": '["HOST:PORT"]'}.get(refusal.setting, "true")
    return (
        f"Fixes cannot be verified against {listed(names)}: edited code runs guarded, and the guard refuses to "
        f"{refusal}. If that is safe, put `{refusal.setting} = {value}` under [tool.assertdebug] in pyproject.toml."
    )


def call_text(call: Call) -> str:
    """Long arguments are cut, so that each one shows, and so does what is said after them."""
    brief = brief_arguments(call)
    if len(call.text) <= _MAX_CALL and brief == call.arguments:
        return call.text
    each = max(_SHORTEST_ARGUMENT, _MAX_CALL // max(1, len(brief)))
    is_crowded = sum(min(len(value), each) for value in brief.values()) > _MAX_CALL // 2 and len(brief) > 2
    shown = {
        name: _only_its_class(value) if is_crowded and len(value) > each else value for name, value in brief.items()
    }
    return f"{call.function}({', '.join(f'{name}={shortened(value, each)}' for name, value in shown.items())})"


def _only_its_class(value: str) -> str:
    kind, opening, _ = value.partition("(")
    return f"{kind}(…)" if opening and kind.isidentifier() else value


def call_outcome(call: Call) -> str:
    outcome = f"raised {call.raised}" if call.raised else "did not return" if call.returned is None else call.returned
    return f"{call_text(call)} → {outcome}"


def failure_message(case: Case, failure: Failure, call: Call | None, is_handed_on: bool = False) -> str:
    """The input, then what was expected and what came. Of a result that was handed on, the test expected nothing."""
    subject = call_text(call) if call else shortened(case.id, 120)
    # The test may have caught what the call raised, and failed later.
    is_inside = call is not None and call.raised is not None and call.raised.startswith(f"{failure.exception}(")
    if failure.kind == "exception":
        return f"{subject} raised {failure.message}" if is_inside else f"After {subject}: {failure.message}"
    if failure.kind != "assertion":
        return f"{subject}: {failure.message[0].lower()}{failure.message[1:]}".replace(": python", ": Python")
    if is_inside:
        return f"{subject} broke an assertion: {failure.message}"
    result = call.returned if call else None
    is_compared = failure.expected is not None and failure.actual is not None
    actual, expected = failure.actual, failure.expected
    if failure.difference:  # It says more than the whole values do.
        actual, expected = (shortened(one or "", _LONGEST_ASIDE) for one in (actual, expected))
        expected += f"; they differ at {failure.difference}"
    elif failure.is_a_search:  # A whole page would bury what was sought in it.
        actual = shortened(actual or "", _LONGEST_ASIDE)
    if is_compared and result == failure.actual and is_handed_on:
        return f"{subject} returned {actual}, which reached the test. The test expected {expected}"
    if is_compared and result == failure.actual:
        return f"{subject} returned {actual}, expected {expected}"
    # A generator, or a function that works by its effects, has no result worth naming.
    is_telling = result is not None and result != "None" and not result.startswith("<generator")
    opening = (
        f"{subject} returned {shortened(result or '', _LONGEST_ASIDE)}, and" if is_telling else f"After {subject},"
    )
    if call and call.raised:
        opening = f"{subject} raised {call.raised}, and"
    if is_compared and failure.ordered:
        return f"{opening} the test got {actual}, expected {expected}"
    if is_compared:  # Either may be the one that the test wants.
        return f"{opening} the test expected {actual} to equal {expected}"
    return f"{opening} this failed: {failure.message}"


def first_word_of(case: Case, failure: Failure) -> str:
    """All that is known of a failure before it has been followed."""
    is_compared = failure.ordered and failure.expected is not None and failure.actual is not None
    actual = shortened(failure.actual or "", _LONGEST_ASIDE)
    how = f"got {actual}, expected {failure.expected}" if is_compared else failure.message
    return f"{shortened(case.id.split('::', 1)[-1], 120)} fails: {shortened(how, 300)}"


def question_text(question: Question) -> str:
    return f"For `{question.call}`, is the answer {', or '.join(question.options)}, or something else?"


def callee_text(callee: CalleeCall) -> str:
    return f"{callee.text} → {'did not return' if callee.result is None else callee.result}"


def diagnosis_label(diagnosis: ModelsDiagnosis) -> str:
    return f"The model's diagnosis{_FAULTS[diagnosis.fault]}"


def opinion_text(opinion: Opinion) -> str:
    label = "The model's opinion, from a simulated run" if opinion.simulated else "The model's opinion"
    return f"{label}: {'looks right' if opinion.correct else 'looks wrong'}. {opinion.reason}".rstrip()
