"""Keeps account of what the code did besides passing or failing."""

from assertdebug_probe.guard import Guard
from assertdebug_probe.marks import FORKED, STARTED_PROGRAM, Marks
from assertdebug_probe.recorder import Recorder
from assertdebug_probe.wire import Json


class ActivityLog:
    def __init__(self, recorder: Recorder, marks: Marks, guard: Guard) -> None:
        self._recorder, self._marks, self._guard = recorder, marks, guard

    def take(self) -> Json:
        """All that happened since it was last taken, in any thread."""
        if reached := self._recorder.reached:
            self._recorder.reached = False
        return {
            "reached": reached,
            "started_program": self._marks.take(STARTED_PROGRAM),
            "forked": self._marks.take(FORKED),
            "refusals": self._guard.take_refusals(),
        }

    def add(self, activity: Json) -> None:
        """As if it had happened again."""
        if activity["reached"]:
            self._recorder.reached = True
        if activity["started_program"]:
            self._marks.set(STARTED_PROGRAM)
        if activity["forked"]:
            self._marks.set(FORKED)
        self._guard.refusals.update(dict.fromkeys(activity["refusals"]))
