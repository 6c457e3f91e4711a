"""Loads a data set, and decides what of each row the engine gets to see.

HumanEvalFix takes HumanEval+'s inputs from a `humanevalplus.jsonl[.gz]` in the same folder, or from `--plus`. The
report says when it did. Without them, a fix that passes the full tests always counts as right.

LDB's programs get the imports that they assume. Calls and asserts that a model left below its function are hidden
from the engine, because a failing one stops the import; "before" is scored with them.

Some references fail their own tests. MBPP/56's `check` replaces the solution's function of that name. Twelve tests of
TransCoder have lost the quotes round their answers or name `inf`, and the reference of 452 lacks an import. Plain
HumanEval, plain MBPP and the ET variants are tested only on rows written for our tests.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug.bench.formats import HUMAN_EVAL_FIX, Format, Published, format_of, with_extra_inputs
from assertdebug.bench.programs import without_trial_calls
from assertdebug.bench.rows import Row, read_rows
from assertdebug.bench.tasks import Mode, Problem, Task, Visibility
from assertdebug.values.errors import RunError


@dataclass(frozen=True)
class Dataset:
    """`plus` is the file whose inputs also judge it."""

    path: Path
    format: Format
    rows: dict[str, Published]
    plus: Path | None = None

    @property
    def name(self) -> str:
        return _stem(self.path)

    @property
    def has_programs(self) -> bool:
        return all(row.program is not None for row in self.rows.values())

    @property
    def usual_visibility(self) -> Visibility:
        return "full" if self.format is HUMAN_EVAL_FIX else "examples"

    def tasks(self, mode: Mode, visibility: Visibility) -> list[Task]:
        if mode == "repair" and not self.has_programs:
            raise RunError(f"{self.format.name} has no programs to repair.", "Use --mode generate or --mode reference.")
        return [_task(task_id, row, mode, visibility) for task_id, row in self.rows.items()]


def dataset_from(rows: Sequence[Row]) -> Dataset:
    known = format_of(rows[0])
    published: dict[str, Published] = {}
    for row in rows:
        if _id(row) in published:
            raise row.error(f"task {_id(row)} comes twice", "Give each row its own task_id.")
        published[_id(row)] = known.read(row)
    return Dataset(rows[0].path, known, published)


def plus_file_beside(dataset: Dataset) -> Path | None:
    """HumanEvalFix's own tests are visible, so it needs other inputs to tell a right fix from a lucky one."""
    if dataset.format is not HUMAN_EVAL_FIX:
        return None
    return next((path for path in sorted(dataset.path.parent.glob("*.jsonl*")) if _stem(path) == "humanevalplus"), None)


def judged_with(dataset: Dataset, plus: Path) -> Dataset:
    """Adds the inputs of the row of `plus` that has the same number and function."""
    extra = {(_number(_id(row)), row.text("entry_point")): row for row in read_rows(plus)}
    rows = {
        task_id: replace(row, key=with_extra_inputs(row.key, match, row.full_checks))
        for task_id, row in dataset.rows.items()
        if (match := extra.get((_number(task_id), row.key.function)))
    }
    if not rows:
        raise RunError(f"{plus.name} has none of the tasks of {dataset.path.name}.", "Give its own Plus variant.")
    return replace(dataset, rows=dataset.rows | rows, plus=plus)


def select(tasks: Sequence[Task], wanted: Sequence[str], limit: int | None) -> list[Task]:
    """A task is named by its id, or by the number that ends it."""
    known = {name for task in tasks for name in (task.id, _number(task.id))}
    if unknown := [name for name in wanted if name not in known]:
        raise RunError(f"The data set has no task {', '.join(unknown)}.", f"Name tasks like {tasks[0].id}.")
    return [task for task in tasks if not wanted or task.id in wanted or _number(task.id) in wanted][:limit]


def _task(task_id: str, row: Published, mode: Mode, visibility: Visibility) -> Task:
    function = row.key.function
    untouched = {"repair": row.program, "reference": row.key.reference, "generate": None}[mode]
    problem = Problem(
        function,
        row.stub if untouched is None else without_trial_calls(untouched, function),
        row.specification,
        {"full": row.full_checks, "examples": row.examples, "none": ()}[visibility],
        row.test_classes if visibility == "full" else "",
    )
    task = Task(task_id, problem, row.key, untouched)
    return replace(task, bug_kind=row.bug_kind, faulty_lines=row.faulty_lines) if mode == "repair" else task


def _id(row: Row) -> str:
    return str(number) if isinstance(number := row.fields.get("task_id"), int) else row.text("task_id")


def _number(task_id: str) -> str:
    return task_id.rpartition("/")[2]


def _stem(path: Path) -> str:
    return re.sub(r"(\.jsonl?)?(\.gz)?$", "", path.name.lower())
