"""A run that starts in a test is about that test. Other tests may fail in the same function for other bugs."""

from assertdebug.engine.session import Session
from assertdebug.present.wording import counted, tests_named
from assertdebug.values.cases import Case


def other_failures(session: Session) -> list[Case]:
    """The failing cases beside those of the test that the user picked. None where they picked no test."""
    failing = [result.case for result in session.failing]
    others = [case for case in failing if case not in session.request.focus]
    return others if len(others) < len(failing) else []


def narrow_to_focus(session: Session) -> None:
    """For when no edit mends every failure. The others may have the same cause, so no fix is preferred from now on."""
    others = other_failures(session)
    if not others:
        return
    session.left_failing = others
    for case in others:
        session.set_aside(case)
    session.warn(
        f"No small edit was found that mends every failing test, so a fix need mend only "
        f"{tests_named(session.request.focus)}. It may leave {counted(len(others), 'other')} failing: "
        f"{tests_named(others)}."
    )
