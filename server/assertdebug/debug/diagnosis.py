"""Puts together what the stages have each learned about the failures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from assertdebug.assertions.broken import Explanation
from assertdebug.trace.findings import describe_failure
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Assertion, Target
from assertdebug.values.report import Finding, Opinion
from assertdebug.values.trace import Frame, Trace

MAX_FINDINGS = 3


@dataclass(frozen=True)
class Diagnosis:
    """`stack` belongs to the case `held`, and `opinions` to the trace `judged`.

    `elsewhere` is a failure as seen from the first suspect, where that is not the function that the user picked.
    """

    failures: tuple[Finding, ...] = ()
    assertions: tuple[Assertion, ...] = ()
    explanation: Explanation | None = None
    held: Case | None = None
    stack: tuple[Frame, ...] | None = None
    judged: Trace | None = None
    opinions: tuple[Opinion, ...] = ()
    left_failing: tuple[Case, ...] = ()
    elsewhere: Finding | None = None

    @property
    def findings(self) -> tuple[Finding, ...]:
        own = tuple(
            replace(
                finding,
                stack=(self.stack or ()) if finding.case == self.held else (),
                opinions=self.opinions if self.judged and finding.trace == self.judged else finding.opinions,
            )
            for finding in self._explained()
            if finding.case not in self.left_failing
        )
        return (*own, self.elsewhere) if self.elsewhere else own

    def _explained(self) -> Sequence[Finding]:
        if self.explanation is None:
            return self.failures
        broken = self.explanation.finding
        same = next((one for one in self.failures if one.case == broken.case and not one.assertion), None)
        if same and same.span == broken.span:
            # One place, one finding: the test's own message says more than the assertion's.
            merged = replace(same, message=f"{same.message}. {self.explanation.sentence}", assertion=broken.assertion)
            return [merged if one is same else one for one in self.failures]
        return [broken, *self.failures] if broken.severity == "error" else [*self.failures, broken]


def distinct_failures(function: Target, failing: Sequence[CaseResult]) -> tuple[Finding, ...]:
    """One finding for each place that fails. Further cases that fail there would only repeat it."""
    shown: list[Finding] = []
    for result in failing:
        if len(shown) < MAX_FINDINGS and (result.trace or not shown):
            finding = describe_failure(function, result)
            if all((other.span, other.kind) != (finding.span, finding.kind) for other in shown):
                shown.append(finding)
    return tuple(shown)
