"""LDB's question and answer: the blocks of a run with their values, and a verdict on each."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from assertdebug.llm.replies import json_objects
from assertdebug.present.listings import clipped
from assertdebug.values.code import Target
from assertdebug.values.report import Opinion
from assertdebug.values.trace import Step

MAX_BLOCK_LINES = 8
MAX_REASON = 300

_VERDICTS = {"true": True, "yes": True, "correct": True, "false": False, "no": False, "incorrect": False}


def ends(steps: Sequence[Step], count: int) -> list[Step]:
    return list(steps) if len(steps) <= 2 * count else [*steps[:count], *steps[-count:]]


def trace_texts(steps: Sequence[Step], target: Target) -> list[str]:
    """Versions from the fullest to none. A block has the same number in all of them."""
    numbered = list(enumerate(steps, 1))
    versions = [(numbered, 120), (numbered, 40), (numbered[-3:], 40)]
    return [*(_trace_text(chosen, target, width) for chosen, width in versions), ""]


def opinions_in(reply: str, steps: Sequence[Step]) -> tuple[Opinion, ...]:
    """The verdicts that can be read, which may be none."""
    opinions: dict[int, Opinion] = {}
    for entry in _entries(reply):
        number = re.search(r"\d{1,6}", str(entry.get("block")))
        correct = _VERDICTS.get(str(entry.get("correct")).lower())
        if number and correct is not None and 1 <= int(number[0]) <= len(steps):
            step = steps[int(number[0]) - 1]
            reason = clipped(" ".join(str(entry.get("explanation") or "").split()), MAX_REASON)
            opinions.setdefault(step.index, Opinion(step.index, step.line, step.end_line, correct, reason))
    return tuple(opinions.values())


def verdicts_text(opinions: Sequence[Opinion], steps: Sequence[Step]) -> str:
    numbers = {step.index: number for number, step in enumerate(steps, 1)}
    return "\n".join(f"Block {numbers[one.step]} is wrong: {one.reason}" for one in opinions if not one.correct)


def _entries(reply: str) -> list[dict[str, object]]:
    objects = json_objects(reply)
    nested = [item for found in objects for value in found.values() if isinstance(value, list) for item in value]
    return [entry for entry in [*objects, *nested] if isinstance(entry, dict)]


def _trace_text(numbered: list[tuple[int, Step]], target: Target, width: int) -> str:
    lines, previous = [], None
    for number, step in numbered:
        whole_call = step.line == target.line and target.line != target.last_line
        if previous is not None and step.index > previous.index + 1 and not whole_call:
            lines.append(f"({step.index - previous.index - 1} blocks left out)")
        code, previous = _code(step, target), step
        used = {
            name: value for name, value in step.before.items() if name.partition(".")[0] in re.findall(r"\w+", code)
        }
        after = [_values(step.changed, width)]
        after += [f"{call.name}() gave {clipped(call.result, width)}" for call in step.callees[:3] if call.result]
        after += [f"returned {clipped(step.returned, width)}"] if step.returned is not None else []
        after += [f"raised {clipped(step.raised, width)}"] if step.raised is not None else []
        lines.append(f"Block {number}:" + (f"\n{textwrap.indent(code, '    ')}" if "\n" in code else f" {code}"))
        before = _values(step.before if whole_call else used, width)
        lines += [f"  before: {before}"] if before else []
        lines += [f"  after: {', '.join(filter(None, after))}"] if any(after) else []
    return "\n".join(lines)


def _code(step: Step, target: Target) -> str:
    lines = [text for number in range(step.line, step.end_line + 1) if (text := target.source.line(number)).strip()]
    if len(lines) > MAX_BLOCK_LINES:
        lines[MAX_BLOCK_LINES // 2 : -MAX_BLOCK_LINES // 2] = [f"{target.source.indent(step.line)}..."]
    return textwrap.dedent("\n".join(lines))


def _values(values: Mapping[str, str], width: int) -> str:
    return ", ".join(f"{name}={clipped(value, width)}" for name, value in values.items())
