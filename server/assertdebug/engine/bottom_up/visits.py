"""Runs the engine's own phases on one node, in a session whose findings and fixes the user never sees."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from assertdebug.engine.model.asking import can_ask
from assertdebug.engine.model.phase import repair_with_model
from assertdebug.engine.search.phase import search
from assertdebug.engine.session import Session, run_nested
from assertdebug.engine.trust.ranking import rank
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate, Report
from assertdebug.values.settings import Budget
from assertdebug.values.text import SourceText

ROUNDS_A_NODE = 3
_SEARCH_SECONDS = 15.0


async def visit(
    session: Session,
    target: Target,
    edited: Sequence[SourceText],
    budget: Budget,
    work: Callable[[Session], Awaitable[None]],
) -> Report:
    """`edited` stands in for files, so `work` may run only guarded unless it is empty."""
    request = session.request
    texts = {source.path: source for source in (*request.buffers, request.source, *edited)}
    inner = replace(
        request,
        source=target.source,
        where=target.line,
        origin=request.origin if not edited and target.source == session.source_of(target.path) else "generated",
        buffers=tuple(source for path, source in texts.items() if path != target.path),
        settings=replace(
            request.settings,
            case_timeout=session.runner.case_seconds,
            model_rounds=min(request.settings.model_rounds, ROUNDS_A_NODE),
        ),
        strategy=replace(request.strategy, debugpy=False),
        examples=(),
        known_cases=(),
        expect=request.expect if target.qualname == session.target.qualname else "",
    )
    return await run_nested(session, inner, budget, work)


async def fixes_for(
    session: Session, target: Target, edited: Sequence[SourceText], cases: Sequence[Case], budget: Budget, ask: bool
) -> list[Candidate]:
    """Edits under which `cases` pass, best first: the search's, or failing that the model's if `ask`."""

    async def mend(child: Session) -> None:
        results = await child.runner.run(cases, child.budget, child.target)
        child.add_results(result for result in results if result.reached and result.status != "skipped")
        if child.failing and session.request.strategy.search:
            share = 0.3 if ask and can_ask(child) else 0.7
            await search(child, child.budget.share(share, _SEARCH_SECONDS))
            await rank(child, child.budget.share(0.5, _SEARCH_SECONDS))
        if child.failing and ask and not child.report.fixes:
            await repair_with_model(child, child.budget)

    return [fix.candidate for fix in (await visit(session, target, edited, budget, mend)).fixes]
