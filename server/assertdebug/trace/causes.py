"""From failing cases to their causes: groups of failures, each with its ranked leads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from assertdebug.run import Run
from assertdebug.trace.clues.coverage import of_coverage
from assertdebug.trace.clues.recent import Recent, of_changes, recent_changes
from assertdebug.trace.clues.scene import Clue, Scene
from assertdebug.trace.clues.shape import of_shape
from assertdebug.trace.clues.symptoms import of_a_caught_crash, of_the_stack, of_the_wrong_value
from assertdebug.trace.clues.timing import of_timing
from assertdebug.trace.clues.words import of_words
from assertdebug.trace.failing_runs import FailingRun, follow_calls, symptom
from assertdebug.trace.leads import Examined, Lead, rank
from assertdebug.trace.places import Atlas, Place
from assertdebug.trace.spectrum import Spectrum, measure_spectrum
from assertdebug.values.baseline import SuiteFiles
from assertdebug.values.calls import CallTree
from assertdebug.values.cases import Case, CaseResult
from assertdebug.values.code import Target

NEAR_THE_TOP = 3


@dataclass(frozen=True)
class Cause:
    """`failing` begins with the failures of `runs`, and goes on with those that look like them."""

    runs: tuple[FailingRun, ...]
    failing: tuple[CaseResult, ...]
    leads: tuple[Lead, ...]
    spectrum: Spectrum

    def tree_of(self, case: Case) -> CallTree | None:
        return next((run.tree for run in self.runs if run.case == case and run.tree.calls), None)


@dataclass(frozen=True)
class Known:
    """What is at hand: other cases to compare with, where more may be found, trees of calls, and the user's guess."""

    cases: Sequence[Case] = ()
    files: SuiteFiles = SuiteFiles()  # noqa: RUF009 - it is frozen
    trees: Mapping[Case, CallTree] | None = None
    picked: Target | None = None


async def find_causes(run: Run, failing: Sequence[CaseResult], known: Known) -> list[Cause]:
    """In the order of `failing`. With a picked function, all the failures are taken to have one cause."""
    examined, spectrum = await examine(run, failing, known)
    groups = [examined] if known.picked else _grouped(examined)
    followed = {one.run.case for one in examined}
    causes = []
    for group in groups:
        runs, symptoms = tuple(one.run for one in group), {symptom(one.run.result) for one in group}
        alike = [result for result in failing if result.case not in followed and symptom(result) in symptoms]
        followed.update(result.case for result in alike)
        causes.append(Cause(runs, (*(one.result for one in runs), *alike), tuple(rank(group)), spectrum))
    return causes


async def examine(run: Run, failing: Sequence[CaseResult], known: Known) -> tuple[list[Examined], Spectrum]:
    atlas = Atlas(run.workspace)
    followed = await follow_calls(run.share(0.4), failing, known.trees or {})
    runs = [replace(one, tree=atlas.named(one.tree)) for one in followed]
    visits = [atlas.visits(one) for one in runs]
    spectrum = Spectrum()
    if len({place for each in visits for place in each}) > 1 or not known.picked:
        lines = {line for each in visits for visit in each.values() for line in visit.locations}
        spectrum = await measure_spectrum(run, runs, lines, known.cases, known.files)
    recent = await recent_changes(run.workspace)
    scenes = (Scene(one, own, atlas) for one, own in zip(runs, visits, strict=True))
    return [Examined(one.run, one.visits, _clues(one, spectrum, recent, known.picked)) for one in scenes], spectrum


def _clues(scene: Scene, spectrum: Spectrum, recent: Recent, picked: Target | None) -> list[Clue]:
    return [
        *of_coverage(scene, spectrum),
        *of_shape(scene),
        *of_timing(scene),
        *of_changes(scene, recent),
        *of_the_stack(scene),
        *of_a_caught_crash(scene),
        *of_the_wrong_value(scene),
        *of_words(scene, spectrum.results),
        *([Clue(Place.of(picked), "picked")] if picked and Place.of(picked) in scene.visits else []),
    ]


def _grouped(examined: Sequence[Examined]) -> list[list[Examined]]:
    """Two failures go together if they crash on one line.

    They also do if the first lead of one is near the top of the other's, and both run it.
    """
    crashes = {
        one: {(clue.place, clue.line) for clue in one.clues if clue.kind in ("crashed", "caught crash")}
        for one in examined
    }
    tops = {one: [lead.place for lead in rank([one])[:NEAR_THE_TOP]] for one in examined}
    groups: list[list[Examined]] = []

    def go_together(one: Examined, other: Examined) -> bool:
        if crashes[one] & crashes[other]:
            return True
        if not (tops[one] and tops[other]):
            return symptom(one.run.result) == symptom(other.run.result)
        return any(tops[a][0] in tops[b] and tops[b][0] in a.visits for a, b in ((one, other), (other, one)))

    for one in examined:
        home = next((group for group in groups if go_together(group[0], one)), None)
        if home is None:
            groups.append([one])
        else:
            home.append(one)
    return groups
