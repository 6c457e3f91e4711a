"""LDB's first half: the model judges each block of the failing run, in one batch."""

from dataclasses import dataclass, field, replace

from assertdebug.engine.model.asking import ask
from assertdebug.engine.model.briefing import Briefing
from assertdebug.engine.model.inspection import MAX_QUESTIONS, answers, questions_in
from assertdebug.llm.asker import Variable
from assertdebug.repair.model.block_review import (
    ends,
    line_blocks,
    opinions_in,
    trace_texts,
    verdicts_text,
    whole_calls,
)
from assertdebug.values.report import Finding, Opinion
from assertdebug.values.settings import Budget
from assertdebug.values.trace import Step

STEPS_AT_EACH_END = {"line": 10, "block": 5, "function": 5}
TOKENS_A_VERDICT = 36
INSPECTION_TURNS = 3


@dataclass(frozen=True)
class Review:
    """`variables` are what the repair prompt adds to the briefing. `reply` is the model's last one, as it came."""

    variables: dict[str, Variable] = field(default_factory=lambda: {"trace": "", "inspected": "", "verdicts": ""})
    reply: str = ""


async def review(briefing: Briefing, budget: Budget) -> Review:
    """Verdicts that cannot be read are simply missing from it."""
    session, finding = briefing.session, briefing.finding
    steps = await _steps(briefing, finding, budget) if finding else []
    if finding is None or not steps:
        return Review()
    strategy, is_original = session.request.strategy, briefing.target == session.target
    turns = INSPECTION_TURNS if strategy.inspection and strategy.debugpy and is_original else 0
    trace = [briefing.without_root(text) for text in trace_texts(steps, briefing.target)]
    inspected: dict[str, str] = {}
    for turns_left in range(turns, -1, -1):
        shown: dict[str, Variable] = {"trace": trace, "inspected": _versions(list(inspected.values()))}
        asked = {"count": str(len(steps)), "questions": str(MAX_QUESTIONS) if turns_left else ""}
        variables = briefing.variables | shown | asked | {"trace": trace[:-1]}
        session.progress("Asking the model to judge the blocks")
        reply = await ask(session, "verdicts", budget, TOKENS_A_VERDICT * (len(steps) + 1), bool, **variables) or ""
        opinions = opinions_in(reply, steps)
        questions = [question for question in questions_in(reply) if question not in inspected]
        if opinions or not questions or not turns_left:
            break
        session.progress("Answering the model's questions in the debugger")
        inspected.update(zip(questions, await answers(briefing, finding.case, questions, budget), strict=True))
    if is_original and strategy.granularity == "block":
        _publish(briefing, finding, opinions)
    return Review(shown | {"verdicts": [verdicts_text(opinions, steps), ""]}, reply)


async def _steps(briefing: Briefing, finding: Finding, budget: Budget) -> list[Step]:
    session, target, trace = briefing.session, briefing.target, finding.trace
    granularity = session.request.strategy.granularity
    if granularity == "line":
        by_line = (await briefing.recorded(budget, line_blocks(target))).finding
        trace = by_line.trace if by_line else None
    if trace is None:
        return []
    return ends(
        whole_calls(trace, target) if granularity == "function" else trace.steps, STEPS_AT_EACH_END[granularity]
    )


def _versions(pieces: list[str]) -> list[str]:
    return ["\n".join(pieces[first:]) for first in range(len(pieces) + 1)]


def _publish(briefing: Briefing, judged: Finding, opinions: tuple[Opinion, ...]) -> None:
    """Only on the finding whose steps the model saw."""
    findings = briefing.session.report.findings
    if opinions:
        marked = (replace(one, opinions=opinions) if one.trace == judged.trace else one for one in findings)
        briefing.session.update(findings=tuple(marked))
