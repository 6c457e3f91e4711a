"""One self-contained HTML page that compares runs and opens each task. It has no script and loads nothing."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from typing import Any
from xml.etree.ElementTree import Element, tostring

from assertdebug.bench.charts import Bar, bar_chart
from assertdebug.bench.figures import ANSWERS_CAVEAT, BREAKDOWNS, Table, breakdown, headline
from assertdebug.bench.markup import tag
from assertdebug.bench.results import Result, Run
from assertdebug.bench.summary import Rate, summarise
from assertdebug.values.text import split_lines

_TITLE = "Assert & Debug benchmark"
_DIFF_CLASSES = {"+": "added", "-": "removed"}


def render_page(runs: Sequence[Run]) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        tag("title", _TITLE),
        tag("style", resources.files("assertdebug.bench").joinpath("page.css").read_text("utf-8")),
    )
    names = [f"Run {number}" for number in range(1, len(runs) + 1)]
    body = tag(
        "body",
        tag("h1", _TITLE),
        _table(["", *names], {"Run": [run.experiment.label for run in runs], **headline(runs)}),
        tag("p", ANSWERS_CAVEAT) if any(run.experiment.questions for run in runs) else None,
        tag("h2", "Charts"),
        tag("div", *_charts(runs, names), class_="charts"),
        *(_table([title, *names], table) for title in BREAKDOWNS if (table := breakdown(runs, title))),
        tag("h2", "Tasks"),
        *_tasks(runs, names),
    )
    return "<!doctype html>\n" + tostring(tag("html", head, body, lang="en"), encoding="unicode", method="html")


def _table(header: Sequence[str], rows: Table) -> Element:
    lines = (tag("tr", tag("th", name), *(tag("td", cell) for cell in cells)) for name, cells in rows.items())
    return tag("table", tag("thead", tag("tr", *(tag("th", cell) for cell in header))), tag("tbody", *lines))


def _charts(runs: Sequence[Run], names: Sequence[str]) -> Iterator[Element]:
    summaries = {name: summarise(run.results) for name, run in zip(names, runs, strict=True)}
    rates, fixes = [], []
    for name, summary in summaries.items():
        rates += [_rate_bar(name, "before", summary.before), _rate_bar(name, "after", summary.after)]
        total = summary.after.total
        fixes.append(_fix_bar(f"{name}, first", summary.right, summary.wrong, total))
        fixes.append(_fix_bar(f"{name}, preferred", summary.preferred_right, summary.preferred_wrong, total))
    yield bar_chart("Pass@1, with 95% intervals", rates, ["before", "after"])
    yield bar_chart("Fixes", fixes, ["right", "wrong"])
    for title, groups_of in BREAKDOWNS.items():
        bars = [
            _fix_bar(f"{kind}, {name}" if len(runs) > 1 else kind, group.right, group.wrong, group.tasks)
            for kind in breakdown(runs, title)
            for name, summary in summaries.items()
            if (group := groups_of(summary).get(kind))
        ]
        if bars:
            yield bar_chart(title, bars, ["right", "wrong"])


def _rate_bar(name: str, moment: str, rate: Rate) -> Bar:
    return Bar(f"{name}, {moment}", [(moment, rate.rate)], f"{rate.rate:.1%}", (rate.low, rate.high))


def _fix_bar(label: str, right: int, wrong: int, total: int) -> Bar:
    parts = [("right", right / max(1, total)), ("wrong", wrong / max(1, total))]
    return Bar(label, parts, f"{right} right, {wrong} wrong, of {total}")


def _tasks(runs: Sequence[Run], names: Sequence[str]) -> Iterator[Element]:
    tasks: dict[str, dict[str, Result]] = {}
    for name, run in zip(names, runs, strict=True):
        for result in run.results:
            tasks.setdefault(result.task, {})[name] = result
    for task, results in tasks.items():
        verdicts = (
            tag("span", f"{name}: {r.verdict}{', preferred' if r.preferred else ''}", class_=f"key {r.verdict}")
            for name, r in results.items()
        )
        text = next(iter(results.values())).specification
        sections = (part for name, result in results.items() for part in _details(name, result))
        contents = tag("div", tag("pre", text) if text else None, *sections)
        yield tag("details", tag("summary", tag("b", task), *verdicts), contents)


def _details(name: str, result: Result) -> Iterator[Element]:
    yield tag("h3", name)
    yield from (tag("p", remark) for remark in (result.note, *result.warnings) if remark)
    if result.program:
        lines = enumerate(split_lines(result.program), 1)
        yield _code((f"{number:3} {line}", "faulty" if number in result.faulty_lines else "") for number, line in lines)
    if result.failure_before:
        yield tag("p", f"Hidden tests, before: {result.failure_before}")
    if result.finding:
        yield from _finding(result.finding)
    if result.diff:
        yield tag("h4", f"First fix: {result.title}")
        yield _code((line, _DIFF_CLASSES.get(line[0], "")) for line in split_lines(result.diff)[2:])
        yield tag("p", f"Hidden tests, after: {result.failure_after or 'pass'}")


def _finding(finding: dict[str, Any]) -> Iterator[Element]:
    yield tag("h4", f"Line {finding['line']}: {finding['message']}")
    yield tag("pre", finding["case"])
    steps = (
        tag(
            "tr",
            tag("th", "-".join(map(str, sorted({step["line"], step["end_line"]})))),
            tag("td", tag("code", ", ".join(f"{name} = {value}" for name, value in step["values"].items()))),
            tag("td", *(tag("code", f"{end} {step[end]}") for end in ("returned", "raised") if end in step)),
        )
        for step in finding["trace"]
    )
    if finding["trace"]:
        header = tag("thead", tag("tr", tag("th", "Lines"), tag("th", "Values after the block"), tag("th")))
        yield tag("table", header, tag("tbody", *steps))
    if omitted := finding.get("omitted_steps"):
        yield tag("p", f"{omitted:,} blocks from the middle of the run are left out.")


def _code(lines: Iterable[tuple[str, str]]) -> Element:
    return tag("pre", *(tag("span", line.rstrip("\r\n"), class_=kind) for line, kind in lines))
