"""`assertdebug bench`: measures the engine on a data set."""

import argparse
from pathlib import Path
from typing import Any, get_args

from assertdebug.bench.experiment import STRATEGIES, SWITCHES, Experiment, Granularity
from assertdebug.bench.tasks import Mode, Visibility
from assertdebug.cli.model_options import add_model_options
from assertdebug.cli.option_types import count, seconds
from assertdebug.values.settings import Density


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser("bench", help="measure repair on a data set", description=__doc__)
    parser.set_defaults(run=_run)
    parser.add_argument(
        "dataset", metavar="DATASET", help="a JSON Lines file, humanevalplus or mbppplus, or the --output of a run"
    )

    tasks = parser.add_argument_group("tasks").add_argument
    tasks("--limit", type=count, metavar="N", help="take the first N rows")
    tasks("--tasks", type=_names, default=[], metavar="ID,...", help="take these tasks, by id or by number")
    tasks(
        "--mode",
        choices=get_args(Mode),
        help="debug the set's programs, those that the model writes, or the reference solutions "
        "(default: the first of these that is possible)",
    )
    tasks(
        "--tests",
        choices=get_args(Visibility),
        help="what the engine may see (default: full for HumanEvalFix, otherwise examples)",
    )
    tasks(
        "--plus",
        metavar="DATASET",
        help="also judge by this EvalPlus set's inputs, or none (default: for HumanEvalFix, a HumanEval+ beside it)",
    )

    engine = parser.add_argument_group("engine").add_argument
    engine("--strategy", choices=STRATEGIES, default=Experiment.strategy, help="(default: %(default)s)")
    engine("--without", choices=SWITCHES, action="append", default=[], metavar="PART", help="turn off: %(choices)s")
    engine(
        "--granularity",
        choices=get_args(Granularity),
        default=Experiment.granularity,
        help="the steps that the model judges (default: %(default)s)",
    )
    engine(
        "--density",
        choices=get_args(Density),
        default=Experiment.density,
        help="of assertions (default: %(default)s)",
    )
    engine(
        "--rounds", type=count, default=Experiment.rounds, metavar="N", help="of model repair (default: %(default)s)"
    )
    engine("--budget", type=seconds, metavar="SECONDS", help="for each task (default: 20, or 300 with a model)")
    engine("--questions", type=count, default=0, metavar="N", help="let the reference answer up to N questions")
    engine("--as-project", action="store_true", help="run `assertdebug debug` on a file and one pytest test")
    engine("--python", metavar="PATH", help="the interpreter that runs the tasks (default: this one)")
    add_model_options(parser)

    running = parser.add_argument_group("running").add_argument
    running("--workers", type=count, metavar="N", help="tasks at a time, with a core each (default: all cores)")
    running("--scheduler", metavar="ADDRESS", help="run the tasks on this Dask cluster")
    running("--cache", type=Path, metavar="FOLDER", help="for downloads, scores and model replies")

    report = parser.add_argument_group("report").add_argument
    report("--output", type=Path, metavar="FILE", help="write a row of JSON a task; resumes if FILE exists")
    report("--html", type=Path, metavar="FILE", help="write a page with charts, traces and diffs")
    report("--compare", type=Path, action="append", default=[], metavar="FILE", help="also show another --output")
    report("--json", action="store_true", help="print the summary as one JSON object")


def _run(args: argparse.Namespace) -> int:
    # Imported here so that the other commands start without the benchmark's libraries.
    from assertdebug.cli.bench_run import run_bench

    return run_bench(args)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
