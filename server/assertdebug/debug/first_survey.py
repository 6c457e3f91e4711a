"""Runs the cases of a function that the user has picked. It imports little, so that a failure is shown soon."""

from assertdebug.baseline.survey import Leads, Survey, TestFinder, survey
from assertdebug.reporting import Reporter
from assertdebug.run import Run
from assertdebug.trace.findings import describe_failure
from assertdebug.values.cases import CaseResult
from assertdebug.values.code import Target


async def first_survey(run: Run, function: Target, find_tests: TestFinder, leads: Leads, reporter: Reporter) -> Survey:
    def show_first(result: CaseResult) -> None:
        reporter.show(findings=(describe_failure(function, result),))

    found = await survey(run, function, find_tests(run.workspace, function), leads, show_first)
    for sentence in found.set_aside:
        run.remarks.warn(sentence)
    reporter.record(cases=found.baseline.cases)
    return found
