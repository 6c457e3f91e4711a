"""Chooses the real bugs of the larger projects by the rule in docs/real-bugs.md, and writes them to the manifest."""

import argparse
import difflib
import json
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.libraries import DEFAULT_CACHE, PreparationError
from benchmarks.real_bug_candidates import Candidate, Source, candidates, sha256
from benchmarks.real_bug_places import is_function
from benchmarks.real_bug_projects import HALVES, Bug, label, prepare, read_manifest, write_manifest

SOURCES = Path(__file__).with_name("real_bug_sources.json")
LABELS = Path(__file__).with_name("real_bug_labels.json")
NO_BUG = "no bug fix"
WANTED_PLAIN = {"tune": 14, "score": 26}
WANTED_WITH_TWO_PLACES = 4
# From one project.
MOST_PLAIN = {"tune": 3, "score": 4}
MOST_WIDE = 2
MOST_BUGS = 5


class UnlabelledError(Exception):
    """The rule needs to know whether a candidate is a bug fix."""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=HALVES, help="only this half")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, runs and projects")
    options = parser.parse_args()
    for half in [options.half] if options.half else HALVES:
        mined: dict[str, list[Bug]] = {}
        try:
            for library, bugs in _mine(half, options.cache.resolve()):
                mined[library] = bugs
                _record(mined)
        except UnlabelledError as error:
            print(error)
            return 1
        _record({source.library: [] for source in sources(half)} | mined)
    return 0


def sources(half: str) -> Iterator[Source]:
    for rows in json.loads(SOURCES.read_text(encoding="utf-8")).values():
        group = [Source(**row) for row in rows]
        tuned = min(group, key=lambda source: sha256(source.library))
        yield from (source for source in group if (source is tuned) == (half == "tune"))


def _record(mined: dict[str, list[Bug]]) -> None:
    """Replaces these libraries' bugs in the manifest."""
    bugs = [bug for bug in read_manifest() if bug.library not in mined]
    bugs += [bug for library in sorted(mined) for bug in mined[library]]
    # Scored bugs come last, so that the top of the file can be read.
    write_manifest(sorted(bugs, key=lambda bug: HALVES.index(bug.half)))


def _mine(half: str, cache: Path) -> Iterator[tuple[str, list[Bug]]]:
    """Each project's name and bugs, until the half is full."""
    plain_so_far = with_two_places = 0
    for source in sources(half):
        found, remarks = candidates(source, cache)
        print(source.library, *remarks, sep="\n  ", flush=True)
        simple = [candidate for candidate in found if _is_plain(candidate, cache)]
        wide = list(islice(_sound([other for other in found if other not in simple], half, cache), MOST_WIDE))
        room = min(MOST_PLAIN[half], MOST_BUGS - len(wide), WANTED_PLAIN[half] - plain_so_far)
        plain = list(islice(_sound(simple, half, cache), room))
        yield source.library, plain + wide
        plain_so_far += len(plain)
        with_two_places += sum(len(bug.places) == 2 for bug in wide)
        if plain_so_far == WANTED_PLAIN[half] and with_two_places >= WANTED_WITH_TWO_PLACES:
            break


def _is_plain(candidate: Candidate, cache: Path) -> bool:
    place, *others = candidate.places
    return not others and is_function(candidate.releases.texts(place.file, cache)[0], place.function)


def _sound(found: list[Candidate], half: str, cache: Path) -> Iterator[Bug]:
    """Prepares the candidates one at a time, because that runs the whole suite."""
    labels = json.loads(LABELS.read_text(encoding="utf-8"))["labels"]
    for candidate in found:
        name = label(candidate.releases, candidate.places)
        if name not in labels:
            raise UnlabelledError(f'{change(candidate, cache)}\nGive {name} its kind, or "{NO_BUG}", in {LABELS.name}.')
        if labels[name] == NO_BUG:
            print(f"  {name}: {NO_BUG}", flush=True)
            continue
        pair, places, test = candidate.releases.pair, candidate.places, candidate.test
        bug = Bug(**pair, half=half, places=places, test=test, kind=labels[name], direct=candidate.direct)
        try:
            prepare(bug, cache)
        except PreparationError as error:
            print(f"  {name}: {error}", flush=True)
            continue
        print(f"  {name}: taken", flush=True)
        yield bug


def change(candidate: Candidate, cache: Path) -> str:
    """What there is to label: the test, and the transplant as a diff."""
    lines = [candidate.test]
    for file, fixed in candidate.releases.fixed(candidate.places, cache).items():
        buggy, _ = candidate.releases.texts(file, cache)
        lines += difflib.unified_diff(buggy.split("\n"), fixed.split("\n"), file, file, lineterm="")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())
