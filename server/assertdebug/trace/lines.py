"""Ranks the lines of one function, by which checks ran them and by where the wrong value came from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from assertdebug.present.wording import counted
from assertdebug.source.statements import statements_in
from assertdebug.source.targets import find_target, function_node
from assertdebug.trace.origins import origins
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target
from assertdebug.values.report import Suspect
from assertdebug.workspace.screening import Observation, Reach

MAX_LINES = 12


@dataclass(frozen=True)
class Suspicion:
    """`flow` has the lines that the wrong value came through, and `raised_at` those where an exception came from."""

    observation: Observation
    flow: Mapping[int, str] = field(default_factory=dict)
    raised_at: frozenset[int] = frozenset()

    @staticmethod
    def of(function: Target, observation: Observation, failing: Sequence[CaseResult], traced: Target) -> "Suspicion":
        """The traces in `failing` are those of `traced`."""
        stacks = (result.failure.frames for result in failing if result.failure)
        inside = ([frame for frame in stack if function.holds(frame.path, frame.line)] for stack in stacks)
        trace = next((result.trace for result in failing if result.trace), None)
        flow = origins(traced, trace) if trace and function.holds(traced.path, traced.line) else {}
        return Suspicion(observation, flow, frozenset(frames[-1].line for frames in inside if frames))

    @cached_property
    def scores(self) -> dict[int, float]:
        """From 0 to 1, for each line that a failing check ran."""
        nearness = {line: 1 / (1 + order) for order, line in enumerate(self.flow)}
        return {
            line: 0.8 * ochiai(reach, self.observation.total)
            + (0.2 if line in self.raised_at else 0.05 + 0.05 * nearness[line] if line in nearness else 0.0)
            for line, reach in self.observation.lines.items()
        }

    def suspects(self, function: Target) -> tuple[Suspect, ...]:
        lines = sorted(self.scores, key=lambda line: (line not in self.raised_at, -self.scores[line], line))
        statements = statements_in(function_node(function))
        first_of: dict[tuple[int, Reach], int] = {}
        for line in lines:  # The lines of one statement that run together are one suspect.
            start = next((one.line for one in statements if one.line <= line <= one.end_line), line)
            first_of.setdefault((start, self.observation.lines[line]), line)
        lines = list(first_of.values())
        inner = (
            (line, find_target(function.source, line).qualname) for line in lines if function.holds(function.path, line)
        )
        return tuple(
            Suspect(function.path, line, line, name, self._reason(line)) for line, name in islice(inner, MAX_LINES)
        )

    def _reason(self, line: int) -> str:
        reach, total = self.observation.lines[line], self.observation.total
        reason = f"{reach.failing} of {counted(total.failing, 'failing check')} came this way"
        if total.passing:
            reason += f", and {reach.passing} of {total.passing:,} that pass"
        if line in self.raised_at:
            return f"{reason}; the run stopped here"
        if line in self.flow:
            return f"{reason}; {self.flow[line]}"
        return reason


def ochiai(reach: Reach, total: Reach) -> float:
    """1 for what all the failing checks run and no passing one does."""
    return reach.failing / math.sqrt(max(total.failing, reach.failing, 1) * max(reach.failing + reach.passing, 1))
