"""Keeps account of what the code did besides passing or failing."""

from assertdebug_probe.guard.audit_hook import Guard
from assertdebug_probe.host.marks import Marks
from assertdebug_probe.protocol.events import Activity
from assertdebug_probe.protocol.scratch_files import FORKED, STARTED_PROGRAM
from assertdebug_probe.record.recorder import Recorder


class ActivityLog:
    def __init__(self, recorder: Recorder, marks: Marks, guard: Guard) -> None:
        self._recorder, self._marks, self._guard = recorder, marks, guard

    def take(self) -> Activity:
        """All that happened since it was last taken, in any thread."""
        if reached := self._recorder.reached:
            self._recorder.reached = False
        return {
            "reached": reached,
            "started_program": self._marks.take(STARTED_PROGRAM),
            "forked": self._marks.take(FORKED),
            "refusals": self._guard.take_refusals(),
        }

    def add(self, activity: Activity) -> None:
        """As if it had happened again."""
        if activity["reached"]:
            self._recorder.reached = True
        if activity["started_program"]:
            self._marks.set(STARTED_PROGRAM)
        if activity["forked"]:
            self._marks.set(FORKED)
        self._guard.refusals.update(dict.fromkeys(activity["refusals"]))
