"""Learns what the cases do on the unchanged code in this worker: which checks fail, and how long each may take."""

from collections.abc import Sequence

from assertdebug_probe.protocol.events import Refusal
from assertdebug_probe.protocol.screen_operations import Calibration, Ending, Stray
from assertdebug_probe.protocol.set_up import OuterFunction
from assertdebug_probe.screen.check_runner import CASE_SHIFT
from assertdebug_probe.screen.rehearsal import ENDLESS, RUNAWAYS, Rehearsal, announce_entries
from assertdebug_probe.screen.rig import Rig


class Calibrator:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.failing: list[int] = []
        self.crashes: set[int] = set()
        """Those of the failing checks that end in an exception or a timeout."""
        self.runaways: set[int] = set()
        self._usual_refusals: set[Refusal] = set()
        self._unsteady_settings: set[str] = set()

    def calibrate(
        self, function: OuterFunction, text: str, limits: Sequence[float], endings: Sequence[Ending]
    ) -> Calibration:
        expected = {ending["case"]: ending for ending in endings}
        self.runaways = {number for number, ending in expected.items() if ending["kind"] in RUNAWAYS}
        strays = self._rehearse(function, text, limits, endings)
        unfit = {number for number, stray in strays.items() if not stray["in_words_only"]}
        runner, checks = self._rig.runner, 0
        runner.limits = list(limits)
        for number in (number for number in range(len(limits)) if number not in unfit):
            self._rig.context.marks.progress(number)
            if not self._measure(function, text, number, expected.get(number)):
                unfit.add(number)
                if number in expected:
                    strays[number] = {"case": number, "reason": "fails only once there", "in_words_only": False}
                continue
            self.failing += runner.failed
            self.crashes.update(key for key in runner.failed if runner.is_crash[key])
            checks += runner.checks - (runner.checks > 1 and runner.failed[-1:] != [number << CASE_SHIFT])
            self._learn_refusals(function, text, number)
        return {"failing": self.leave_out(list(unfit)), "checks": checks, "strays": list(strays.values())}

    def leave_out(self, cases: Sequence[int]) -> Sequence[int]:
        """Only a fresh process can judge by them."""
        left_out = set(cases)
        self._rig.leave_out(left_out)
        self.failing = [key for key in self.failing if key >> CASE_SHIFT not in left_out]
        return self.failing

    def _rehearse(
        self, function: OuterFunction, text: str, limits: Sequence[float], endings: Sequence[Ending]
    ) -> dict[int, Stray]:
        """Each failure with its runner, and then by the shortcut. No assertion has been softened yet."""
        for runnable in self._rig.cases:
            runnable.share(self._rig.shared)
            if runnable.hypothesis:
                runnable.hypothesis.keeps_examples = True
        rehearsal = Rehearsal(self._rig.context, function, self._rig.shared)
        strays: dict[int, Stray] = {}
        without_shortcut: list[int] = []
        for ending in endings:
            number = ending["case"]
            self._rig.context.marks.progress(number)
            runnable, is_endless = self._rig.cases[number], ending["kind"] in ENDLESS
            ample = max(limits[number], self._rig.context.setup["case_seconds"])
            seconds = limits[number] if is_endless else ample
            with self._rig.running(function, text, announce_entries):
                stray = rehearsal.stray(ending, runnable.run, ample if runnable.hypothesis else seconds)
            if stray and not rehearsal.was_entered and self._rig.context.rebuild_for(runnable.case):
                with self._rig.running(function, text, announce_entries):
                    stray = rehearsal.stray(ending, runnable.run, ample)
            if stray:
                strays[number] = stray
            if (not stray or stray["in_words_only"]) and (shortcut := runnable.shortcut()):
                self._rig.put_parameters_back[number]()
                with self._rig.running(function, text, announce_entries):
                    other = rehearsal.stray(ending, shortcut, seconds)
                if other and not (stray and other["in_words_only"]):
                    without_shortcut.append(number)
        for number in without_shortcut:
            self._rig.runner.use_runner(number)
        return strays

    def _measure(self, function: OuterFunction, text: str, number: int, expected: Ending | None) -> bool:
        """Whether the case still ends as it should once its checks count one by one, by its shortcut or without."""
        runner, limit = self._rig.runner, self._rig.runner.limits[number]
        for _ in range(2):
            # What is set up anew for each edit may have been paid for by another test in the fresh process.
            is_short = not self._rig.shared.stale or (expected and expected["kind"] in RUNAWAYS)
            runner.limits[number] = limit if is_short else max(limit, self._rig.context.setup["case_seconds"])
            if expected:
                with self._rig.running(function, text):
                    runner.soften([number])
            elif self._rig.cases[number].shortcut():  # Its first run may have to take the long way.
                with self._rig.running(function, text, announce_entries):
                    runner.run([number])
            with self._rig.running(function, text, None if expected else announce_entries):
                runner.calibrate(number)
            is_wrong_answer = bool(runner.failed) and not runner.is_crash[runner.failed[0]]
            if (bool(runner.failed), is_wrong_answer) == (
                bool(expected),
                bool(expected and expected["kind"] == "assertion"),
            ):
                return True
            runner.use_runner(number)
        return False

    def _learn_refusals(self, function: OuterFunction, text: str, number: int) -> None:
        """Those of the case that has just run. A second run shows whether they name something new each time."""
        if first := set(self._rig.context.guard.refusals):
            with self._rig.running(function, text):
                self._rig.runner.run([number], patience=20)
            self._usual_refusals |= first
            self._unsteady_settings.update(setting for _, setting in self._rig.context.guard.refusals.keys() - first)

    def has_new_refusal(self) -> bool:
        new = self._rig.context.guard.refusals.keys() - self._usual_refusals
        return any(setting not in self._unsteady_settings for _, setting in new)
