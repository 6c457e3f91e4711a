"""PyCapsule's generation mode: writes a function from its signature and description."""

from assertdebug.bench.signatures import signature_from_test
from assertdebug.engine.model.asking import ask
from assertdebug.engine.model.briefing import Briefing
from assertdebug.engine.model.packages import report_packages
from assertdebug.engine.session import Session
from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.source.drafts import UnusableCode
from assertdebug.values.settings import Budget
from assertdebug.values.text import SourceText

TRIES = 2
BODY_TOKENS = 400


async def generate(session: Session, budget: Budget | None = None) -> SourceText | None:
    """The whole file, with the function written. Nothing has run it, and the model sees no expected value."""
    target, briefing = session.target, Briefing(session, session.target)
    signatures = (signature_from_test(case.code, target.name) for case in session.request.examples)
    variables = briefing.variables | {"call": next((signature.call for signature in signatures if signature), "")}
    limit, rejection = briefing.code_tokens + BODY_TOKENS, ""
    for _ in range(TRIES):
        session.progress("Asking the model to write the function")
        reply = await ask(session, "generate", budget, limit, has_closed_block, rejection=rejection, **variables)
        if reply is None:
            return None
        report_packages(session, reply)
        try:
            return edit_from_reply(target, reply).after
        except UnusableCode as problem:
            rejection = str(problem)
    session.warn(f"The model wrote no usable function. {rejection}")
    return None
