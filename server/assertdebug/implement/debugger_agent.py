"""The debugger agent: decides whether the code, an assertion or a test is wrong, and mends the code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from assertdebug.assertions.triage import Triage
from assertdebug.implement.claims import named
from assertdebug.implement.program import Program
from assertdebug.implement.trying import broken_claims, failures, without_wrong_claims
from assertdebug.repair.pipeline import Methods, any_fix
from assertdebug.run import Run
from assertdebug.source.drafts import UnusableCode
from assertdebug.values.baseline import Baseline
from assertdebug.values.cases import Case, CaseResult

_MOST_DISPUTES = 2


@dataclass(frozen=True)
class DebuggerAgent:
    run: Run
    methods: Methods

    async def debugged(self, program: Program, given: Sequence[Case], guessed: Sequence[Case]) -> Program:
        """The user's cases come first. Code changes for a tester's case only if it is upheld, and theirs still pass."""
        program = await self._mended(program, given)
        failing = await failures(self.run, program.source, [*given, *guessed])
        if not failing or failing.keys() & set(given):
            return program
        upheld = await self._upheld(program, given, [result for result in failing.values() if result])
        cases = [case for case in (*given, *guessed) if case in upheld or case not in failing]
        return await self._mended(program, cases) if upheld else program

    def _on(self, program: Program) -> Run:
        return self.run.aside(self.run.workspace.with_generated([program.source]))

    async def _upheld(self, program: Program, given: Sequence[Case], disputed: Sequence[CaseResult]) -> list[Case]:
        """The tester's failing cases for which the code is to blame."""
        triage = Triage(
            self._on(program), program.main, Baseline.of(CaseResult(case, "passed", True) for case in given)
        )
        upheld = []
        for result in [result for result in disputed if result.failure][:_MOST_DISPUTES]:
            blame = await triage.blame_test(result)
            if blame.who == "code":
                upheld.append(result.case)
            else:
                self.run.remarks.checked(f"Kept the code against the model's test `{result.case.id}`: {blame.reason}")
        return upheld

    async def _mended(self, program: Program, cases: Sequence[Case]) -> Program:
        """Starts in the subtask whose assertion broke first. The program changes only if every case then passes."""
        run = self.run
        failing = await failures(run, program.source, cases)
        if not failing:
            return program
        program = await without_wrong_claims(run, program, [case for case in cases if case not in failing])
        broken = (await broken_claims(run, program, list(failing))).values() if program.claims else ()
        # A broken input assertion is the fault of the caller.
        blamed = [claim for claim in broken if claim and claim.assertion.kind != "input"][:1]
        places = {c.function: f"This assertion broke, though it may be wrong: {c.assertion.expression}" for c in blamed}
        # The function itself has its specification. A guess beside that would only mislead the model.
        places[program.main.qualname] = ""
        for turn, (qualname, hint) in enumerate(places.items()):
            run.remarks.progress(f"Mending {qualname}")
            inside = replace(self._on(program).share(1 / (len(places) - turn)), expect=f"{run.expect}\n{hint}".strip())
            mended = await self._with_a_fix(inside, program, qualname, cases)
            if mended and not await failures(run, mended.source, cases):
                run.remarks.checked(f"Mended {qualname}, after `{next(iter(failing)).id}` failed")
                return mended
        return program

    async def _with_a_fix(self, run: Run, program: Program, qualname: str, cases: Sequence[Case]) -> Program | None:
        function = named(program.source, qualname) or program.main
        results = await run.workspace.run(cases, run.budget, function)
        baseline = Baseline.of(result for result in results if result.reached and result.status != "skipped")
        for fix in await any_fix(run, function, baseline, self.methods) if baseline.failing else ():
            with suppress(UnusableCode):
                if [change.before.path for change in fix.candidate.changes] == [program.source.path]:
                    return program.rewritten(fix.candidate.changes[0].after)
        return None
