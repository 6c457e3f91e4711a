"""LDB's first half: the model judges each block of the failing run, in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from assertdebug.repair.model.block_review import ends, opinions_in, trace_texts, verdicts_text
from assertdebug.repair.model.briefing import Briefing
from assertdebug.repair.model.debugger_questions import MAX_QUESTIONS, answers, questions_in
from assertdebug.values.conversation import Variable
from assertdebug.values.report import Opinion
from assertdebug.values.trace import Step, Trace

STEPS_AT_EACH_END = 5
TOKENS_A_VERDICT = 36


@dataclass(frozen=True)
class Review:
    """`variables` are what the repair prompt adds to the briefing. `reply` is the model's last one, as it came.

    `judged` is the trace to whose steps the `opinions` belong.
    """

    variables: dict[str, Variable] = field(default_factory=lambda: {"trace": "", "inspected": "", "verdicts": ""})
    reply: str = ""
    opinions: tuple[Opinion, ...] = ()
    judged: Trace | None = None


async def review_blocks(briefing: Briefing, turns: int) -> Review:
    trace = briefing.finding.trace if briefing.finding else None
    return await review_steps(briefing, ends(trace.steps, STEPS_AT_EACH_END), turns, trace) if trace else Review()


async def review_steps(briefing: Briefing, steps: Sequence[Step], turns: int, judged: Trace | None = None) -> Review:
    """The model may ask the debugger in up to `turns` replies. Verdicts that cannot be read are simply missing."""
    run, finding = briefing.run, briefing.finding
    if finding is None or not steps:
        return Review()
    trace = [briefing.without_root(text) for text in trace_texts(steps, briefing.target)]
    inspected: dict[str, str] = {}
    for turns_left in range(turns, -1, -1):
        shown: dict[str, Variable] = {"trace": trace, "inspected": _versions(list(inspected.values()))}
        asked = {"count": str(len(steps)), "questions": str(MAX_QUESTIONS) if turns_left else ""}
        variables = briefing.variables | shown | asked | {"trace": trace[:-1]}
        run.remarks.progress("Asking the model to judge the blocks")
        reply = await run.ask("verdicts", TOKENS_A_VERDICT * (len(steps) + 1), **variables) or ""
        opinions = opinions_in(reply, steps)
        questions = [question for question in questions_in(reply) if question not in inspected]
        if opinions or not questions or not turns_left:
            break
        run.remarks.progress("Answering the model's questions in the debugger")
        inspected.update(zip(questions, await answers(briefing, finding.case, questions), strict=True))
    return Review(shown | {"verdicts": [verdicts_text(opinions, steps), ""]}, reply, opinions, judged)


def _versions(pieces: list[str]) -> list[str]:
    return ["\n".join(pieces[first:]) for first in range(len(pieces) + 1)]
