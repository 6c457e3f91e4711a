"""What a run answers when it is asked for a value, or for where one came from."""

from collections import Counter
from collections.abc import Sequence

from assertdebug.present.wording import counted, relative_name
from assertdebug.values.report import Report
from assertdebug.values.trace import Answer


def labelled(answers: Sequence[Answer]) -> list[tuple[str, str]]:
    """Each with its pass, and its call if there are several."""
    has_calls, passes, found = len({one.occurrence for one in answers}) > 1, Counter[int | None](), []
    for one in answers:
        passes[one.occurrence] += 1
        call = f"call {one.occurrence + 1}, " if has_calls and one.occurrence is not None else ""
        found.append((f"{call}pass {passes[one.occurrence]}", f"raised {one.value}" if one.is_an_error else one.value))
    return found


def answer_lines(report: Report) -> list[str]:
    hops = (
        f"{relative_name(hop.place.path, report.root)}:{hop.place.line}, in {hop.function}: {hop.text}\n    {hop.code}"
        for hop in report.origin
    )
    return [*(f"{label}: {value}" for label, value in labelled(report.answers)), *hops]


def answers_text(report: Report) -> str:
    if report.origin:
        last = report.origin[-1]
        return f"It comes from {relative_name(last.place.path, report.root)}:{last.place.line}, in {last.function}."
    return f"Evaluated {counted(len(report.answers), 'time')}, in a guarded run that took the same path."
