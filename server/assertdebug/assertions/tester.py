"""The tester agent: writes cases from the specification, without seeing the body."""

from assertdebug.assertions.model_replies import called_in, tests_in
from assertdebug.assertions.purity import pure_functions
from assertdebug.assertions.specification import specification
from assertdebug.run import Run
from assertdebug.values.cases import Case
from assertdebug.values.code import Target
from assertdebug.values.settings import Density

_TESTS: dict[Density, int] = {"sparse": 4, "normal": 8, "dense": 16}
_TOKENS_A_TEST = 40


async def write_tests(run: Run, function: Target) -> list[Case]:
    """They have not been run, and any of them may be wrong."""
    run.remarks.progress("Asking the model for tests")
    count = _TESTS[run.workspace.settings.assertion_density]
    reply = await run.ask(
        "tester",
        count * _TOKENS_A_TEST,
        lambda text: bool(tests_in(function, text)),
        specification=specification(function),
        expect=run.expect,
        count=str(count),
        name=function.name,
    )
    pure = pure_functions(run.workspace, function, called_in(reply or ""))
    return [case for case in tests_in(function, reply or "", pure) if case.id not in run.dismissed]
