"""The methods that the benchmark compares, each put together from the engine's stages."""

from dataclasses import dataclass, replace
from functools import partial

from assertdebug.baseline.survey import find_tests
from assertdebug.bench.experiment import Strategy
from assertdebug.debug.stages import Stages
from assertdebug.implement.implementing import Agents
from assertdebug.implement.program import Program
from assertdebug.implement.writers import divided, programmed
from assertdebug.repair.bottom_up.climbing import Climb, Visit
from assertdebug.repair.model.block_review import ends
from assertdebug.repair.model.briefing import Briefing
from assertdebug.repair.model.review import STEPS_AT_EACH_END, Review, review_blocks, review_steps
from assertdebug.repair.model.rounds import ModelMethod
from assertdebug.repair.pipeline import Methods
from assertdebug.run import Run
from assertdebug.source.blocks import line_blocks
from assertdebug.values.code import Target

_LINES_AT_EACH_END = 10
_PYCAPSULE = ModelMethod(review=None, template="fix", reasoning_tokens=200)


def stages_of(strategy: Strategy, has_test_files: bool = True) -> Stages:
    """Without test files, only the examples run: a docstring's own are among them, or are meant to be unseen."""
    whole = Stages()
    return Stages(
        find_tests if has_test_files else lambda *_: None,
        whole.hold if strategy.debugpy else None,
        whole.seek_failure if strategy.assertions else None,
        whole.tester if strategy.tester else None,
        whole.explain if strategy.assertions else None,
        whole.explain_with_model if strategy.assertions else None,
        whole.simulate if strategy.simulation else None,
        Methods(
            whole.repair.search if strategy.search else None,
            _model_method(strategy),
            (Climb if strategy.node_cases else _ClimbByTheParentsCases) if strategy.hierarchy else None,
            converses=strategy.repair == "conversation" and strategy.inspection and strategy.granularity == "block",
        ),
        whole.look_around if strategy.search else None,
    )


def agents_of(strategy: Strategy, has_test_files: bool = True) -> Agents:
    stages = stages_of(strategy, has_test_files)
    return Agents(
        stages.find_tests, partial(_write, strategy), stages.tester, stages.repair if strategy.debugger else None
    )


async def _write(strategy: Strategy, run: Run, stub: Target) -> Program:
    program = Program(stub, stub.source)
    if strategy.divide:
        program = await divided(run, program)
    if not strategy.programmer_assertions:
        program = _WithoutNewClaims(program.stub, program.source, program.claims)
    return await programmed(run, program)


@dataclass(frozen=True)
class _WithoutNewClaims(Program):
    wants_claims = False


class _ClimbByTheParentsCases(Climb):
    async def check(self, visit: Visit) -> None:
        await self.mend(visit, self.current.cases)


def _model_method(strategy: Strategy) -> ModelMethod | None:
    review = {"block": review_blocks, "line": _review_lines, "function": _review_calls}[strategy.granularity]
    turns = ModelMethod.inspection_turns if strategy.inspection and strategy.debugpy else 0
    ldb = ModelMethod(review, turns)
    return {"none": None, "feedback": ModelMethod(review=None), "pycapsule": _PYCAPSULE}.get(strategy.repair, ldb)


async def _review_lines(briefing: Briefing, turns: int) -> Review:
    finding = (await briefing.recorded(line_blocks(briefing.target))).finding
    steps = finding.trace.steps if finding and finding.trace else ()
    return await review_steps(briefing, ends(steps, _LINES_AT_EACH_END), turns)


async def _review_calls(briefing: Briefing, turns: int) -> Review:
    """One step for each call of the function, from its arguments to its result."""
    trace, line = briefing.finding.trace if briefing.finding else None, briefing.target.line
    if trace is None:
        return Review()
    steps = [
        replace(step, line=line, end_line=line, before=trace.calls[call].arguments, values={}, notes=())
        for call, step in {step.call: step for step in trace.steps}.items()
    ]
    return await review_steps(briefing, ends(steps, STEPS_AT_EACH_END), turns)
