"""An edit of a callee must also keep the callee's own tests passing, and those need not reach the function."""

import contextlib
from dataclasses import replace

from assertdebug.engine.cases import survey
from assertdebug.engine.request import Listener
from assertdebug.engine.session import Session
from assertdebug.source.targets import all_targets, outermost
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.report import Candidate


class _Neighbours(dict[Target, Session]):
    pass


async def neighbours_of(session: Session, candidate: Candidate) -> list[Session]:
    """For each other function that the candidate edits, a session whose cases are its further passing tests."""
    if not session.request.discover:
        return []
    known: _Neighbours = session.state.setdefault(_Neighbours, _Neighbours())
    functions = [function for function in _edited(candidate) if function != outermost(session.target)]
    for function in functions:
        if function not in known:
            known[function] = await _surveyed(session, function)
    return [known[function] for function in functions if known[function].results]


def partly_checked(session: Session, candidate: Candidate) -> list[str]:
    """The other functions that a verified candidate edits, and whose tests may not all have run."""
    known: _Neighbours = session.state.get(_Neighbours) or _Neighbours()
    edited = _edited(candidate) if known else []
    return [function.qualname for function in edited if function in known and not known[function].has_every_case]


def _edited(candidate: Candidate) -> list[Target]:
    functions = []
    for change in candidate.changes:
        kept = {(function.qualname, function.text) for function in all_targets(change.after)}
        functions += [outermost(one) for one in all_targets(change.before) if (one.qualname, one.text) not in kept]
    return list(dict.fromkeys(functions))


async def _surveyed(session: Session, function: Target) -> Session:
    session.progress(f"Looking for the tests of {function.qualname}")
    buffers = (*session.request.buffers, session.target.source)
    request = replace(
        session.request,
        source=function.source,
        where=function.line,
        buffers=buffers,
        examples=(),
        known_cases=(),
        focus=(),
    )
    neighbour = Session(replace(request, settings=replace(request.settings, python=session.runner.python)), Listener())
    neighbour.budget = session.budget.share(0.5)
    # Its tests are most likely named after it, or in a class with those of its caller.
    classes = {case.id.rpartition("::")[0] + "::" for case in session.results if case.id.count("::") == 2}
    with contextlib.suppress(RunError):
        await survey(neighbour, hints=(function.name, *sorted(classes)))
    neighbour.budget = session.budget
    neighbour.results = {result.case: result for result in neighbour.passing if result.case not in session.results}
    return neighbour
