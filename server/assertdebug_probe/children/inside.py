"""The probe in a Python child of a case: it compiles the overlays, records, and keeps the guard."""

import builtins
import sys
from typing import Any

from assertdebug_probe.children.inviting import hide_invitation, invite_children
from assertdebug_probe.children.letters import Writer
from assertdebug_probe.guard.audit_hook import Guard
from assertdebug_probe.host import platform_calls
from assertdebug_probe.host.places import Places
from assertdebug_probe.load.overlay import Overlay
from assertdebug_probe.protocol.set_up import SetUp
from assertdebug_probe.record.call_tree import CallRecorder
from assertdebug_probe.record.line_probes import RECORDER
from assertdebug_probe.record.recorder import Recorder


def join(setup: SetUp, scratch: str) -> None:
    hide_invitation(scratch)
    invite_children(scratch)
    if rules := setup["guard"]:
        Guard().install(rules, scratch, setup["memory_bytes"], None)
    places = Places(setup["root"], setup["path"])
    recorder = Recorder(places)
    setattr(builtins, RECORDER, recorder)
    overlay = Overlay(setup, recorder.sites, lambda _: None)
    overlay.install()
    calls = CallRecorder(places) if setup["calls"] else None

    def begin() -> None:
        recorder.start(setup["windows"])
        Writer(scratch, recorder, calls)

    begin()
    platform_calls.after_fork(begin)
    _run_the_overlay_of_a_script(overlay)
    if calls:
        calls.start()


def _run_the_overlay_of_a_script(overlay: Overlay) -> None:
    """Python compiles its main script from disk, with no loader. This event comes just before."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "cpython.run_file" and overlay.supplies(script := arguments[0]):
            namespace = vars(sys.modules["__main__"])
            namespace["__file__"] = script
            exec(overlay.compile(script), namespace)
            raise SystemExit

    vars(audit)["__cantrace__"] = True
    sys.addaudithook(audit)
