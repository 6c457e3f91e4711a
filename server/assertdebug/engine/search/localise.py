"""Ranks the places where the fault may be, by which checks ran them and by where the wrong value came from."""

import contextlib
from dataclasses import dataclass

from assertdebug.engine.search.pool import Pool, pool_of
from assertdebug.engine.search.subjects import Subject, study
from assertdebug.engine.session import Session
from assertdebug.present.wording import counted
from assertdebug.source.targets import outermost
from assertdebug.values.report import Suspect
from assertdebug.workspace.screening import Version
from assertdebug.workspace.worker import WorkerLost

MAX_SUSPECTS = 3


@dataclass(frozen=True)
class _Studied:
    pool: Pool
    subject: Subject


async def localise(session: Session) -> None:
    with contextlib.suppress(WorkerLost):  # The search says why, if it fails again.
        subject = await main_subject(session)
        lines = sorted(
            subject.suspicion, key=lambda line: (line not in subject.raised_at, -subject.suspicion[line], line)
        )[:MAX_SUSPECTS]
        path = session.target.path
        session.update(
            suspects=tuple(
                Suspect(path, line, line, round(subject.suspicion[line], 2), _reason(subject, line)) for line in lines
            )
        )


async def main_subject(session: Session) -> Subject:
    """The function that the user picked, or the one that it is nested in. Raises WorkerLost."""
    pool = await pool_of(session)
    studied: _Studied | None = session.state.get(_Studied)
    if studied is None or studied.pool is not pool:
        try:
            worker, outer = await pool.worker(), outermost(session.target)
            subject = await study(session, worker, Version(outer, outer, pool.failing))
        except WorkerLost:
            await pool.retire(0)
            raise
        studied = session.state[_Studied] = _Studied(pool, subject)
    return studied.subject


def _reason(subject: Subject, line: int) -> str:
    reach, total = subject.observation.lines[line], subject.observation.total
    reason = f"{reach.failing} of {counted(total.failing, 'failing check')} came this way"
    if total.passing:
        reason += f", and {reach.passing} of {total.passing:,} that pass"
    if line in subject.raised_at:
        return f"{reason}; the run stopped here"
    if line in subject.flow:
        return f"{reason}; {subject.flow[line]}"
    return reason
