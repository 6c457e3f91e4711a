"""The results of a run: one row of JSON a task, appended as each task ends."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from assertdebug.bench.experiment import Experiment
from assertdebug.bench.rows import Row, parse_row
from assertdebug.source.files import write_error
from assertdebug.values.errors import RunError

VERSION = 1
_FIRST_BYTES = b'{"version": '


@dataclass(frozen=True)
class Result:
    """`before` and `after` say whether the program passed the hidden tests. The final answer is the first fix.

    `finding` is the engine's first, as in `assertdebug debug --json`. `title` and `diff` are the first fix's.
    The counts and times are those behind `Summary`.
    """

    task: str
    status: Literal["scored", "crashed", "not_run"] = "scored"
    note: str = ""
    bug_kind: str = ""
    difficulty: str = ""
    before: bool = False
    after: bool = False
    failure_before: str = ""
    failure_after: str = ""
    outcome: str = ""
    error_findings: int = 0
    warning_findings: int = 0
    fixes: int = 0
    preferred: bool = False
    origin: str = ""
    attempt: int = 0
    faulty_lines: list[int] = field(default_factory=list)
    fault_rank: int | None = None
    questions: int = 0
    seconds: float = 0.0
    first_fix_seconds: float | None = None
    screened: int = 0
    screening_seconds: float = 0.0
    model_calls: int = 0
    cached_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    specification: str = ""
    program: str = ""
    finding: dict[str, Any] | None = None
    title: str = ""
    diff: str = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def alarmed(self) -> bool:
        """Whether the engine took the program for faulty."""
        return self.error_findings > 0 or self.fixes > 0

    @property
    def right(self) -> bool:
        return self.after and not self.before

    @property
    def wrong(self) -> bool:
        return self.fixes > 0 and not self.after

    @property
    def verdict(self) -> str:
        if self.status != "scored":
            return self.status.replace("_", " ")
        if self.before:
            return "broken" if not self.after else "false alarm" if self.alarmed else "sound"
        return "right" if self.right else "wrong" if self.wrong else "detected" if self.alarmed else "missed"


@dataclass(frozen=True)
class Run:
    experiment: Experiment
    results: Sequence[Result]


def holds_results(row: Row) -> bool:
    return {"version", "experiment", "task"} <= row.fields.keys()


def run_from(rows: Sequence[Row]) -> Run:
    """A task that is there twice counts once."""
    parsed = [_parse(row) for row in rows]
    for row, (experiment, _) in zip(rows, parsed, strict=True):
        if experiment != parsed[0][0]:
            raise row.error("it belongs to another run than the first row", "Keep each run in a file of its own.")
    return Run(parsed[0][0], list({result.task: result for _, result in parsed}.values()))


def _parse(row: Row) -> tuple[Experiment, Result]:
    next_step = "Give a file that `assertdebug bench --output` wrote."
    if not holds_results(row):
        raise row.error("it is not a result", next_step)
    values = dict(row.fields)
    if (version := values.pop("version")) != VERSION:
        raise row.error(f"its version is {version}, and this release reads {VERSION}", "Run the benchmark again.")
    try:
        experiment = values.pop("experiment")
        parsed = Experiment(**experiment | {"without": tuple(experiment["without"])}), Result(**values)
    except (TypeError, KeyError) as error:
        raise row.error(f"its fields are not those of a result ({error})", next_step) from None
    return parsed


class Journal:
    """The file of `--output`. A row is on the disk before its task counts as done."""

    def __init__(self, path: Path, experiment: Experiment) -> None:
        self._path = path
        self._experiment = experiment

    def resume(self) -> Sequence[Result]:
        """The results so far. A last row that a kill cut short is removed, and its task runs again."""
        try:
            with self._path.open("a+b") as file:
                file.seek(0)
                whole, newline, rest = file.read().rpartition(b"\n")
                results = self._results([line + newline for line in whole.split(b"\n")])
                if rest and not _FIRST_BYTES.startswith(rest[: len(_FIRST_BYTES)]):
                    raise RunError(f"{self._path} holds something other than results.", "Choose another --output.")
                file.truncate(len(whole + newline))
        except OSError as error:
            raise self._unwritable(error) from None
        return results

    def add(self, result: Result) -> None:
        row = {"version": VERSION, "experiment": asdict(self._experiment), **asdict(result)}
        try:
            with self._path.open("ab") as file:
                file.write(json.dumps(row).encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise self._unwritable(error) from None

    def _results(self, lines: Sequence[bytes]) -> Sequence[Result]:
        rows = [parse_row(self._path, number, line) for number, line in enumerate(lines, 1) if line.strip()]
        if not rows:
            return []
        run = run_from(rows)
        names = [each.name for each in fields(Experiment)]
        if changed := [name for name in names if getattr(run.experiment, name) != getattr(self._experiment, name)]:
            raise RunError(
                f"{self._path} holds a run with another {', '.join(changed)}.",
                "Choose another --output, or repeat that run's options to resume it.",
            )
        return run.results

    def _unwritable(self, error: OSError) -> RunError:
        return write_error(self._path, error, "choose another --output")
