"""Records which edits pass the tests of a bug, what each does, and which of them are right."""

import asyncio
import pickle
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from assertdebug import api
from assertdebug.bench.cache import Cache
from assertdebug.bench.datasets import dataset_from, judged_with, plus_file_beside
from assertdebug.bench.examiner import Examiner
from assertdebug.bench.experiment import Experiment, Setup, Strategy
from assertdebug.bench.problem_folder import request_for, workspace_for
from assertdebug.bench.rows import read_rows
from assertdebug.bench.scoring import Scorer
from assertdebug.bench.strategies import stages_of
from assertdebug.bench.tasks import Task, Visibility
from assertdebug.request import Request, StartAtTests
from assertdebug.source.files import read_source
from assertdebug.source.user_cache import digest
from assertdebug.values.settings import Settings
from assertdebug.verify.comparison import Sample
from assertdebug.verify.ranking import Ranking
from assertdebug.verify.rivals import Showing
from assertdebug.verify.weighing import Evidence, Group, grouped
from assertdebug.verify.weights import Marks
from assertdebug.workspace.system import cores
from benchmarks.fix_labels import key_of, read_labels
from benchmarks.real_bug_projects import Bug, prepare

REAL = "real bugs"
_MOST_SCORED = 6
_STRATEGY = Strategy(debugpy=False, repair="none", hierarchy=False)


@dataclass(frozen=True)
class Rivalry:
    """The last weighing of one run. `right` has the edits that are known to be right."""

    marks: Mapping[Showing, Marks]
    sample: Sample
    evidence: Evidence
    right: frozenset[Showing] = frozenset()


@dataclass(frozen=True)
class Exercise:
    source: str
    name: str
    subject: Bug | Task


def puzzles(data: Path) -> Iterator[Exercise]:
    ways: list[tuple[Path, Visibility]] = [(data / "humanevalfix.jsonl.gz", way) for way in ("full", "examples")]
    ways += [(path, "examples") for path in sorted(data.glob("ldb-*.jsonl.gz"))]
    for path, visibility in ways:
        dataset = dataset_from(read_rows(path))
        dataset = judged_with(dataset, plus) if (plus := plus_file_beside(dataset)) else dataset
        source = "ldb" if path.name.startswith("ldb") else f"HumanEvalFix, {visibility}"
        yield from (Exercise(source, f"{dataset.name} {task.id}", task) for task in dataset.tasks("repair", visibility))


def rivalries(exercises: Sequence[Exercise], cache: Path, budget: float, resume: bool) -> list[Rivalry | None]:
    """None for a bug on which no edit passes. Each is kept in the cache."""
    files = [cache / "rivalries" / f"{digest([one.source, one.name])[:20]}.pickle" for one in exercises]
    (cache / "rivalries").mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(cores()) as pool:
        wanted = [(one, file) for one, file in zip(exercises, files, strict=True) if not (resume and file.exists())]
        for job in [pool.submit(_record, one, file, cache, budget) for one, file in wanted]:
            job.result()
    found = [pickle.loads(file.read_bytes()) for file in files]
    return [
        _labelled(one) if one and asked.source == REAL else one for asked, one in zip(exercises, found, strict=True)
    ]


def _record(exercise: Exercise, file: Path, cache: Path, budget: float) -> None:
    subject = exercise.subject
    work = _of_a_bug(subject, cache, 3 * budget) if isinstance(subject, Bug) else _of_a_puzzle(subject, cache, budget)
    file.write_bytes(pickle.dumps(asyncio.run(work)))


async def _last_weighing(request: Request, has_test_files: bool) -> Rivalry | None:
    heard: list[Rivalry] = []

    class Overheard(Ranking):
        def weighed(self, marks: Mapping[Showing, Marks], sample: Sample, evidence: Evidence) -> list[Group]:
            heard.append(Rivalry(dict(marks), sample, evidence))
            return super().weighed(marks, sample, evidence)

    stages = stages_of(_STRATEGY, has_test_files)
    await api.debug(request, None, replace(stages, repair=replace(stages.repair, ranking=Overheard)))
    return heard[-1] if heard and heard[-1].marks else None


async def _of_a_puzzle(task: Task, cache: Path, budget: float) -> Rivalry | None:
    """Its hidden tests say what is right, once the run is over."""
    setup = Setup(Experiment("", "", budget=budget), Cache(cache))
    scorer = Scorer(task.key, Examiner(setup.settings.python or ""), setup.cache)
    if (await scorer.score(task.problem.program)).passed:
        return None
    with workspace_for(task.problem, setup) as source:
        rivalry = await _last_weighing(request_for(task.problem, source, setup, None), False)
    for group in grouped(rivalry.marks)[:_MOST_SCORED] if rivalry else ():
        leader = group.showings[0]
        if rivalry and (await scorer.score(leader.rival.candidate.changes[0].after.text)).passed:
            rivalry = replace(rivalry, right=rivalry.right | {leader})
    return rivalry


async def _of_a_bug(bug: Bug, cache: Path, budget: float) -> Rivalry | None:
    project = prepare(bug, cache)
    start = StartAtTests(read_source(project.root / bug.test.partition("::")[0]))
    settings = Settings(str(project.python), budget, workers=1)
    return await _last_weighing(Request(start, settings, tests=(str(project.root / bug.test),)), True)


def _labelled(rivalry: Rivalry) -> Rivalry:
    """An edit of a real bug is wrong unless a label says that it is right."""
    right = read_labels()
    keys = {one: key_of(change.after.text for change in one.rival.candidate.changes) for one in rivalry.marks}
    return replace(rivalry, right=frozenset(one for one, key in keys.items() if right.get(key)))
