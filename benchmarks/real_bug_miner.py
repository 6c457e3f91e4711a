"""Chooses the real bugs of the larger projects, and writes them to the manifest.

The rule was fixed before any of them was mined.

1. Projects. `benchmarks/real_bug_sources.json` lists them in groups of three of a kind, each with its newest release
   and what its tests need. In each group, the name with the lowest SHA-256 goes to the tuning half, and the other two
   to the scored half. Where a suite cannot start for want of a package, that package is added to the list.
2. Releases. Take a project's last ten final releases, and go through the consecutive pairs, newest first. Run the
   older code under the newer tests, with no network. Test files that read the clock or sleep are removed first.
   - Pass over a pair if a source distribution cannot be had, if no place or more than 80 places changed, if fewer
     than 50 tests, or fewer than half, pass, or if watching the calls of the failing tests takes over 40 seconds.
   - Drop the project if its newest source distribution has no tests. Stop at a pair whose suite takes over 40
     seconds.
3. Places. A place is a function, or a name assigned in a module or class, that both releases have and whose syntax
   differs, docstrings and annotations aside. Names like `__version__` do not count. Where the whole change is in a
   nested function, that is the place. A place's newer text brings along the imports and new definitions of its file
   that it needs.
4. Candidates. Take the tests that fail with the older code and pass with the newer, in the order of their ids'
   SHA-256. Pass over those that an earlier candidate cures, and try at most twelve of a pair. Transplant every
   changed assignment, and every changed function that the test enters in its own process. If that cures the test,
   bisect. One place that cures it, or two that are both needed, are a candidate, unless an earlier candidate has one
   of them. That test is its red test. Stop at twelve candidates for a project.
5. Bugs. A candidate is sound if it is a bug fix, it breaks no test of the whole suite, and its red test, run alone
   with plain pytest, fails three times out of three and passes with the fix. It is *plain* if it is in one function,
   and *wide* if it has two places or lies outside functions. A project gives its first two sound wide ones, and its
   first three sound plain ones to tune on, or four to score, but at most five in all.
6. Halves. A half takes its projects in the list's order. It takes plain bugs until it has 14 to tune on, or 26 to
   score. It takes wide ones until it also has four with two places, or until the list ends.

Whether a change is a bug fix rather than a feature is the only judgement. It is model-labelled, in
`benchmarks/real_bug_labels.json`. The limits and quotas were amended while mining, to get more wide bugs and to save
time. Two amendments came after scored candidates had been seen, but before the product had run on any: time spent
queueing for a processor no longer counts against a limit, and the scored half's quota of plain bugs is 26 instead of
33.

The scored half is full after its first ten projects. One of them, flask, gives no bug, because none of its tests pass
with the pinned pytest. The tuning half has only two bugs in two places, and no candidate of its last six projects is
labelled, so mining it again may add wide bugs.

The 24 bugs of small libraries, all in the tuning half, were chosen by an earlier rule. The search was widened after
their fixes had been read.

1. Take the last seven releases, as of December 2026, of boltons, cachetools, funcy, humanize, inflection, isodate,
   itsdangerous, mistune, more-itertools, parse, pathspec, pyflakes, schema, semver, sqlparse, tabulate, tomlkit,
   toolz and voluptuous.
2. For each two consecutive releases, run the older library code under the newer tests.
3. A function is a candidate if it keeps its parameters, and its newer text, put alone into the older code, makes a
   failing test pass and breaks none. Where the whole change is in a nested function, that is the one to debug.
4. Order a library's candidates by release, newest first, then by file and line. Pass over what is no bug fix.
5. Take the first of every library, then the second of each in alphabetical order, until there are 24.

Step 4 is the only judgement, and it is model-labelled. It passed over four changes: `natural_list` of humanize
(accepts more kinds of input), `cachedmethod` and `_Unbound.__call__` of cachetools (clearer errors for misuse) and
`_mediawiki_row_with_attrs` of tabulate (another output format). None was passed over for being hard.

A bug's project is the newer source distribution with the older release's library code. Tests that fail even with the
real fix belong to the release's other changes, so a `conftest.py` leaves them out. Test files that depend on the
clock fail at random on a busy machine, so eight are removed: six of mistune, one of sqlparse and one of boltons.
"""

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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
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
