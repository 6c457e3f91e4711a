"""Records what a case does beyond its blocks: its calls or its coverage, and what its children did."""

import sys

from assertdebug_probe.children.letters import Writer, take_letters, with_children
from assertdebug_probe.host import platform_calls
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.events import Observed, Trace
from assertdebug_probe.record.call_tree import CallRecorder
from assertdebug_probe.record.coverage import Coverage

_TREES_IN_A_SEARCH = 4


class Observing:
    def __init__(self, context: Context) -> None:
        setup, self._context = context.setup, context
        self._calls = CallRecorder(context.places) if setup["calls"] else None
        self._coverage = Coverage(context.places, setup["covering"]) if setup["covering"] else None
        self._has_had_children = False
        context.on_child.append(self._note_child)
        platform_calls.after_fork(self._in_fork)

    def _note_child(self) -> None:
        self._has_had_children = True
        if self._calls:
            self._calls.note_spawn(sys._getframe())

    def _in_fork(self) -> None:
        context = self._context
        context.recorder.start(context.setup["windows"])
        Writer(context.scratch, context.recorder, self._calls)

    def start(self, number: int) -> None:
        if self._context.setup["tests"]["search"] and number >= _TREES_IN_A_SEARCH:
            self._calls = None
        if self._has_had_children:
            take_letters(self._context.scratch)
        if recorder := self._calls or self._coverage:
            recorder.start()

    def forget_calls(self) -> None:
        if self._calls:
            self._calls.forget()

    def finish(self) -> tuple[Observed, Trace | None]:
        """Also the blocks of the last child that ran a traced function."""
        covered = self._coverage.finish() if self._coverage else None
        tree = self._calls.finish() if self._calls else None
        letters = take_letters(self._context.scratch) if self._has_had_children else []
        if self._calls and tree:
            tree = with_children(tree, letters, self._calls.spawns)
        traces = [letter["trace"] for letter in letters if letter["trace"]]
        return {"calls": tree, "covered": covered}, traces[-1] if traces else None
