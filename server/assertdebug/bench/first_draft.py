"""PyCapsule's generation mode: writes a function from its signature and description."""

from assertdebug.bench.signatures import signature_from_test
from assertdebug.llm.replies import has_closed_block
from assertdebug.llm.reply_edits import edit_from_reply
from assertdebug.repair.model.briefing import Briefing
from assertdebug.repair.model.packages import report_packages
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.text import SourceText

TRIES = 2
BODY_TOKENS = 400


async def generate(run: Run, target: Target, examples: tuple[Case, ...]) -> SourceText | None:
    """The whole file, with the function written. Nothing has run it, and the model sees no expected value."""
    briefing = Briefing(run, target)
    signatures = (signature_from_test(case.code, target.name) for case in examples)
    variables = briefing.variables | {"call": next((signature.call for signature in signatures if signature), "")}
    limit, rejection = briefing.code_tokens + BODY_TOKENS, ""
    for _ in range(TRIES):
        run.remarks.progress("Asking the model to write the function")
        reply = await run.ask("generate", limit, has_closed_block, rejection=rejection, **variables)
        if reply is None:
            return None
        report_packages(run.remarks, reply)
        try:
            return edit_from_reply(target, reply).after
        except UnusableCode as problem:
            rejection = str(problem)
    run.remarks.warn(f"The model wrote no usable function. {rejection}")
    return None
