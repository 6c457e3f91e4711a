"""What an agent is told of a report: the conclusion, and then the evidence, the most telling first."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from assertdebug.agents.plans import Plan
from assertdebug.present.answers import labelled
from assertdebug.present.call_trees import path_text
from assertdebug.present.listings import call_lines, story_lines
from assertdebug.present.markdown import code_span
from assertdebug.present.reviews import compared_text, conclusion, lines_text, tests_text
from assertdebug.present.story import both_stories, story_of_finding, traced_in
from assertdebug.present.verdicts import difference_text, why_not
from assertdebug.present.wording import counted, question_text, relative_name
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Case
from assertdebug.values.report import Finding, Report
from assertdebug.values.review import Review

_ROWS_OF_A_FAILURE, _ROWS_OF_A_CALL = 30, 400
_WIDTH_OF_A_FAILURE, _WIDTH_OF_A_CALL = 130, 260
_MOST_SUSPECTS, _MOST_CALLS, _MOST_NAMES, _MOST_OUTPUT = 5, 14, 20, 20


@dataclass(frozen=True)
class Section:
    """Its lines come from the user's program. `key` names it in the structured answer."""

    key: str
    title: str
    lines: tuple[str, ...]
    language: str = "text"


def conclusion_of(plan: Plan, report: Report) -> str:
    if report.review:
        return "Could not tell whether a test broke." if report.error else conclusion(report.review)
    if report.error:
        return "Could not tell."
    if plan.place:
        return f"Evaluated {counted(len(report.answers), 'time')}, in a guarded run that took the same path."
    if plan.call and report.target:
        return f"This is that call of {code_span(report.target.qualname)}, at {_place(report, *_where(report))}."
    if report.outcome == "no_failure":
        return "No failure in what ran." if not report.findings else "No failure, but an input may cause one."
    count = len(report.failing) or len({one.case for one in report.findings if one.severity == "error"})
    causes = f", with {len(report.causes)} causes" * (len(report.causes) > 1)
    found = f"{counted(count, 'failure')}{causes}."
    for first in report.suspects[:1]:
        found += f" The likeliest place is {_place(report, first.path, first.line)}, in {code_span(first.function)}."
        others = list(dict.fromkeys(one.function for one in report.suspects if one.function != first.function))
        found += f" Then come {' and '.join(map(code_span, others[:2]))}." * bool(others)
    return f"{_of_fixes(report)} {found}" if plan.tool == "find_fix" else found


def _where(report: Report) -> tuple[Path, int]:
    assert report.target
    return report.target.path, report.target.line


def _place(report: Report, path: Path, line: int) -> str:
    return code_span(f"{relative_name(path, report.root)}:{line}")


def _of_fixes(report: Report) -> str:
    if not report.fixes:
        return "No small edit is worth offering, so the fix is yours to write."
    if report.fixes[0].preferred:
        return "The first edit passes all the tests, and the evidence singles it out. It has not been applied."
    return "Small edits pass, but the evidence singles out none: read them against what the code should do."


def sections_of(plan: Plan, report: Report) -> list[Section]:
    sections = [_section("error", "Why", [report.error] * bool(report.error))]
    if report.review:
        sections += _of_a_review(report.review, report.root)
    elif plan.place:
        values = (f"{label}: {plan.expression} = {value}" for label, value in labelled(report.answers))
        sections.append(_section("values", "Values", values))
    elif plan.call:
        sections += (one for finding in report.findings for one in _of_a_call(finding, report))
    else:
        sections += _of_failures(report, is_brief=plan.tool == "find_fix")
    checked = report.checked if report.outcome != "failure" or plan.tool == "find_fix" else ()
    # What limits the run must not wait for a later page.
    sections.insert(1, _section("warnings", "Warnings", report.warnings))
    return [one for one in (*sections, _section("checked", "Checked", checked)) if one.lines]


def _section(key: str, title: str, lines: Iterable[str], language: str = "text") -> Section:
    return Section(key, title, tuple(part for line in lines for part in line.splitlines()), language)


def _name(case: Case, root: Path | None) -> str:
    """As the argument `test` takes it."""
    if case.is_a_test and case.location and "::" in case.id:
        return f"{relative_name(case.location.path, root)}::{case.id.split('::', 1)[1]}"
    return case.id


def _of_failures(report: Report, is_brief: bool) -> Iterator[Section]:
    root = report.root
    for number, fix in enumerate(report.fixes, 1):
        heading = f"# {fix.candidate.title}{' (preferred)' * fix.preferred}: {'; '.join(fix.checks)}"
        diffs = (one.diff(relative_name(one.before.path, root)) for one in fix.candidate.changes)
        yield _section("edits", f"Edit {number}", [heading, *diffs], "diff")
    yield _section("question", "What would decide", [question_text(report.question)] if report.question else [])
    causes = report.causes or [report]
    for number, cause in enumerate(causes, 1):
        of_it = f" of cause {number}" * (len(causes) > 1)
        yield _section("failures", f"Failures{of_it}", _failures(cause, report))
        firsts = {(one.path, one.function): one for one in reversed(cause.suspects)}
        suspects = [one for at, one in enumerate(cause.suspects) if at < 2 or one in firsts.values()]
        places = (f"{relative_name(one.path, root)}:{one.line}, in {one.function}: {one.reason}" for one in suspects)
        yield _section("suspects", f"Suspects{of_it}, the likeliest first", list(places)[:_MOST_SUSPECTS])
    for cause in () if is_brief else causes:
        for finding in [one for one in cause.findings if one.trace][-1:] or cause.findings[:1]:
            yield _trace(finding, cause, root, _ROWS_OF_A_FAILURE, _WIDTH_OF_A_FAILURE)
            yield _calls(finding)
    if ended := report.ended_well:
        yield _section("output", "The end of its output", ended.output.splitlines()[-_MOST_OUTPUT:])
        yield _section("calls", "Calls", call_lines(ended.calls, None, 3 * _MOST_CALLS, _WIDTH_OF_A_FAILURE))


def _failures(cause: Report, whole: Report) -> Iterator[str]:
    for finding in cause.findings:
        test = f" at {relative_name(finding.test.path, whole.root)}:{finding.test.line}" if finding.test else ""
        yield f"{_name(finding.case, whole.root)} {'fails' if finding.severity == 'error' else 'may fail'}{test}"
        yield f"  {finding.message}"
    shown = {finding.case for finding in cause.findings}
    others = [case for case in whole.failing if case in cause.cases and case not in shown]
    yield from (f"{_name(case, whole.root)} fails too" for case in others[:_MOST_SUSPECTS])
    yield from [f"{len(others) - _MOST_SUSPECTS:,} more fail too"] * (len(others) > _MOST_SUSPECTS)


def _trace(finding: Finding, report: Report, root: Path | None, rows: int, width: int) -> Section:
    function = traced_in(finding, report)
    if function is None:
        return _section("trace", "", ())
    story = story_of_finding(finding, function_node(function), report.suspects, rows)
    heading = f"{relative_name(function.path, root)}: {finding.call}"
    if finding.calls and finding.shown_call is not None:
        heading += f"\ncalled through {path_text(finding.calls, finding.shown_call)}"
    folded = "; … marks steps that are left out" * (story.total > len(story.told))
    return _section(
        "trace", f"Trace, as line| code # values{folded}", [heading, *story_lines(story, function.source, width)]
    )


def _calls(finding: Finding) -> Section:
    tree = finding.calls if finding.calls and len(finding.calls.calls) > 2 else None
    lines = call_lines(tree, finding.shown_call, _MOST_CALLS, _WIDTH_OF_A_FAILURE) if tree else ()
    return _section("calls", "Calls near it. trace_call takes a name with its #number", lines)


def _of_a_call(finding: Finding, report: Report) -> Iterator[Section]:
    yield _section("case", "In the run of", [_name(finding.case, report.root)])
    yield _trace(finding, report, report.root, _ROWS_OF_A_CALL, _WIDTH_OF_A_CALL)
    yield _calls(finding)


def _of_a_review(review: Review, root: Path | None) -> Iterator[Section]:
    verdict = review.verdict
    tests = [tests_text(review)] * bool(verdict.cases)
    tests += (f"broken: {why_not(one)}" for one in verdict.those("broken")[:_MOST_NAMES])
    for state in ("mended", "still_failing", "not_run"):
        label, those = state.replace("_", " "), verdict.those(state)
        tests += (f"{label}: {_name(one.case, root)}" for one in those[:_MOST_SUSPECTS])
        tests += [f"{label}: {len(those) - _MOST_SUSPECTS:,} more"] * (len(those) > _MOST_SUSPECTS)
    yield _section("tests", "Tests", tests)
    differences = (
        f"{relative_name(changed.function.path, root)}:{changed.function.line}: {difference_text(difference)}"
        for changed, difference in review.differing
    )
    yield _section("differences", "Calls that now differ. Is each what you meant?", differences)
    yield _section("unrun", "Changed lines that nothing ran", (lines_text(one, root) for one in review.unrun))
    yield _section("compared", "Compared", (compared_text(one, root) for one in review.functions))
    for changed, _ in review.differing:
        stories = (
            line
            for title, version, story in both_stories(changed)
            for line in (f"{title}, in {version.qualname}:", *story_lines(story, version.source, _WIDTH_OF_A_FAILURE))
        )
        yield _section("trace", "That call, before and now", stories)
