"""Evaluates the server's expression at chosen blocks of a recording."""

import builtins
from types import FrameType

from assertdebug_probe.host.places import Places
from assertdebug_probe.protocol.set_up import Watch
from assertdebug_probe.record.line_probes import RECORDER
from assertdebug_probe.record.recorder import Recorder
from assertdebug_probe.record.recording import Visit
from assertdebug_probe.rendering.libraries import Verbatim
from assertdebug_probe.rendering.render import render
from assertdebug_probe.rendering.trees import AMPLE_ROOM, USUAL_ROOM, freeze

MAX_ANSWERS = 500


class Watching:
    def __init__(self, watch: Watch, recorder: Recorder, places: Places) -> None:
        self._watch, self._recorder = watch, recorder
        self._idle = Recorder(places)
        self._idle.sites = recorder.sites
        recorder.on_block = self._at

    def _at(self, frame: FrameType, visit: Visit, is_at_the_end: bool) -> None:
        watch, answers = self._watch, self._recorder.recording.answers
        is_here = self._recorder.sites[visit.site].line == watch["line"] and watch["index"] in (None, visit.index)
        if not is_here or is_at_the_end != watch["is_at_the_end"] or len(answers) >= MAX_ANSWERS:
            return
        # The expression may call a traced function, which is no part of the run.
        setattr(builtins, RECORDER, self._idle)
        try:
            value = eval(watch["expression"].strip(), {**frame.f_globals, **frame.f_locals})
            answers.append((visit, freeze(value, USUAL_ROOM if watch["index"] is None else AMPLE_ROOM), False))
        except BaseException as error:
            answers.append((visit, Verbatim(render(error)), True))
        finally:
            setattr(builtins, RECORDER, self._recorder)
