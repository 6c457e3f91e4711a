"""Asks the run's model. Its failure is a warning: the rest of the run goes on without it."""

from collections.abc import Callable

from assertdebug.engine.session import Session
from assertdebug.llm.asker import Variable
from assertdebug.llm.model import ModelError
from assertdebug.values.settings import Budget


def can_ask(session: Session, budget: Budget | None = None) -> bool:
    """False when no model is chosen, when it has failed for good, or when the budget is spent."""
    return session.asker is not None and session.asker.can_ask(budget or session.budget)


async def ask(
    session: Session,
    template: str,
    budget: Budget | None = None,
    max_tokens: int = 600,
    is_whole: Callable[[str], bool] = bool,
    **variables: Variable,
) -> str | None:
    """The reply to prompts/`template`.md, or None."""
    if session.asker is None or not can_ask(session, budget):
        return None
    try:
        return await session.asker.ask(template, variables, budget or session.budget, max_tokens, is_whole)
    except ModelError as error:
        session.warn(str(error))
        return None
    finally:
        session.update(usage=session.asker.usage)
