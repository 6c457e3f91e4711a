"""Turns the options of `assertdebug bench` into a run, and reports it."""

import argparse
import hashlib
import json
import os
from dataclasses import asdict
from functools import partial
from pathlib import Path

from assertdebug.bench import datasets
from assertdebug.bench.cache import Cache
from assertdebug.bench.downloads import locate
from assertdebug.bench.experiment import Experiment, Setup
from assertdebug.bench.page import render_page
from assertdebug.bench.results import VERSION, Run, holds_results, run_from
from assertdebug.bench.rows import Row, read_rows
from assertdebug.bench.summary import summarise
from assertdebug.bench.sweep import sweep
from assertdebug.bench.terminal import print_runs
from assertdebug.cli.model_choice import model_from
from assertdebug.source.files import write_error
from assertdebug.source.user_cache import default_cache_folder
from assertdebug.values.errors import RunError

_BUDGET_WITH_A_MODEL = 300.0
_MODEL_OPTIONS = ("model", "base_url", "api_version", "context_window", "model_timeout")


def run_bench(args: argparse.Namespace) -> int:
    cache = Cache((args.cache or default_cache_folder()).absolute())
    others = [run_from(read_rows(path)) for path in args.compare]
    if args.html and not args.html.absolute().parent.is_dir():
        raise RunError(f"There is no folder {args.html.parent}.", "Choose another --html.")
    rows = read_rows(locate(args.dataset, cache))
    run = run_from(rows) if holds_results(rows[0]) else _measure(rows, cache, args)
    if args.html:
        _write_page(args.html, [run, *others])
    if args.json:
        print(json.dumps({"version": VERSION, **_summary(run), "compared": list(map(_summary, others))}, indent=2))
    else:
        print_runs([run, *others])
    return 0


def _measure(rows: list[Row], cache: Cache, args: argparse.Namespace) -> Run:
    dataset = datasets.dataset_from(rows)
    if args.plus != "none" and (plus := locate(args.plus, cache) if args.plus else datasets.plus_file_beside(dataset)):
        dataset = datasets.judged_with(dataset, plus)
    experiment = _experiment(dataset, args)
    experiment.refuse_if_impossible()
    tasks = datasets.select(dataset.tasks(experiment.mode, experiment.tests), args.tasks, args.limit)
    options = {f"--{name.replace('_', '-')}": getattr(args, name) for name in _MODEL_OPTIONS}
    setup = Setup(
        experiment,
        cache,
        partial(model_from, args) if experiment.model else None,
        tuple(f"{name}={value}" for name, value in options.items() if value) if experiment.model else ("--no-model",),
    )
    return sweep(tasks, setup, args.workers, args.scheduler, args.output)


def _experiment(dataset: datasets.Dataset, args: argparse.Namespace) -> Experiment:
    uses_model = args.strategy not in ("none", "search") or args.mode == "generate"
    model = model_from(args) if uses_model else None
    return Experiment(
        dataset=dataset.name,
        data_digest=hashlib.sha256(dataset.path.read_bytes()).hexdigest()[:16],
        plus=dataset.plus.name if dataset.plus else None,
        mode=args.mode or ("repair" if dataset.has_programs else "generate" if model else "reference"),
        tests=args.tests or dataset.usual_visibility,
        strategy=args.strategy,
        without=tuple(sorted(set(args.without))),
        granularity=args.granularity,
        density=args.density,
        rounds=args.rounds,
        budget=args.budget or (_BUDGET_WITH_A_MODEL if model else Experiment.budget),
        model=model.name if model else None,
        questions=args.questions,
        as_project=args.as_project,
        python=os.path.abspath(args.python) if args.python and os.sep in args.python else args.python,
    )


def _summary(run: Run) -> dict[str, object]:
    return {"experiment": asdict(run.experiment), **asdict(summarise(run.results))}


def _write_page(path: Path, runs: list[Run]) -> None:
    try:
        path.write_text(render_page(runs), encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise write_error(path, error, "choose another --html") from None
