"""Reads one reply of the conversation. Models are untidy, so nothing here raises."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from assertdebug.llm.replacements import OPENING, Replacement, split_off_replacements
from assertdebug.present.wording import shortened
from assertdebug.values.conversation import Fault

MOST_CHECKS = 6
_LONGEST_CAUSE, _LONGEST_REASON, _LONGEST_TITLE = 900, 240, 80
_SHORTEST_PROSE = 60
_START = r"^[ \t*#>-]*"
_LABELS = r"(?:CAUSE|FAULT|BLOCK|EDIT|CHECK|TITLE|READ|USES|TRACE|EVAL|TRY)\b"
_CAUSE = re.compile(rf"{_START}CAUSE\b[\s*:]*(.*?)(?=\n\s*\n|{_START}{_LABELS}|^```|^\S+\.py\s*$|\Z)", re.M | re.S)
_VERDICT = r" *B?(\d{1,6})[ *:]*(right|correct|wrong|incorrect)\b(?! or )[ *,.:;—-]*(.*)"
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_FORM = ("Two or three plain sentences", "The fix in under", "An expression that should")

Verdicts = Mapping[int, tuple[bool, str]]
"""By number: whether it is right, and why."""


@dataclass(frozen=True)
class Said:
    """`rest` is the reply without its replacements. `is_cut` says that one of those has no end."""

    cause: str
    fault: Fault
    blocks: Verdicts
    edits: Verdicts
    checks: tuple[str, ...]
    title: str
    replacements: tuple[Replacement, ...]
    rest: str
    is_cut: bool


def read_reply(reply: str) -> Said:
    replacements, rest = split_off_replacements(reply)
    fault = "".join(_values("FAULT", rest)[:1]).lower()
    checks = (one.strip("`").removeprefix("assert ") for one in _values("CHECK", rest))
    return Said(
        shortened(" ".join(_cause(rest).split()), _LONGEST_CAUSE),
        next((one for one in get_args(Fault) if re.match(rf"(the )?{one}", fault)), "code"),
        _verdicts("BLOCK", rest),
        _verdicts("EDIT", rest),
        tuple(dict.fromkeys(checks))[:MOST_CHECKS],
        shortened("".join(_values("TITLE", rest)[:1]).rstrip("."), _LONGEST_TITLE),
        tuple(replacements),
        rest,
        bool(OPENING.search(rest)),
    )


def _values(label: str, text: str) -> list[str]:
    """A small model may copy the form."""
    found = re.findall(rf"{_START}{label}(?: \d+)?\**:\** *(.+?)[ \t\r]*$", text, re.M)
    return [one for one in found if not one.startswith(_FORM)]


def _cause(text: str) -> str:
    """Where it has no label, it is the first paragraph of prose that does more than announce code."""
    if labelled := _CAUSE.search(text):
        return "" if labelled[1].startswith(_FORM) else labelled[1]
    prose = re.sub(rf"{_START}{_LABELS}.*", "", _FENCED.sub("\n\n", text), flags=re.M)
    paragraphs = (one.strip() for one in re.split(r"\n\s*\n", prose))
    return next((one for one in paragraphs if len(one) >= _SHORTEST_PROSE and one.endswith(".")), "")


def _verdicts(label: str, text: str) -> Verdicts:
    return {
        int(number): (word.lower() in ("right", "correct"), shortened(reason.strip(), _LONGEST_REASON))
        for number, word, reason in re.findall(rf"{_START}{label}{_VERDICT}", text, re.M | re.I)
    }
