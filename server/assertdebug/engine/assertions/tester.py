"""The tester agent: writes cases from the specification, without seeing the body."""

from assertdebug.assertions.model_replies import tests_in
from assertdebug.assertions.specification import specification
from assertdebug.engine.model.asking import ask
from assertdebug.engine.session import Session
from assertdebug.values.cases import Case
from assertdebug.values.settings import Budget, Density

_TESTS: dict[Density, int] = {"sparse": 4, "normal": 8, "dense": 16}
_TOKENS_A_TEST = 40


async def write_tests(session: Session, budget: Budget) -> list[Case]:
    """They have not been run, and any of them may be wrong."""
    session.progress("Asking the model for tests")
    count = _TESTS[session.request.settings.assertion_density]
    reply = await ask(
        session,
        "tester",
        budget,
        max_tokens=count * _TOKENS_A_TEST,
        is_whole=lambda text: bool(tests_in(session.target, text)),
        specification=specification(session.target),
        expect=session.request.expect,
        count=str(count),
        name=session.target.name,
    )
    return [case for case in tests_in(session.target, reply or "") if case.id not in session.request.dismissed]
