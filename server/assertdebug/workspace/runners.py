"""Tells a probe where a job's tests are, in the terms of each runner that its interpreter may have."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from assertdebug.source.discovery import needs_pytest, read_leniently
from assertdebug.source.django_project import manage_script, sets_pytest_up_for_django
from assertdebug.source.selection import selection_of, with_whole_paths, without_labels
from assertdebug.values.cases import Case
from assertdebug.values.settings import Surroundings
from assertdebug.workspace.job import Job
from assertdebug_probe.protocol.set_up import Django, PytestRun, Tests


def tests_of(job: Job, root: Path, pytest_arguments: Sequence[str], surroundings: Surroundings) -> Tests:
    def pytest_run(arguments: Sequence[str], also: Iterable[Path] = (), skipping: Iterable[Path] = ()) -> PytestRun:
        arguments = with_whole_paths(arguments, root) if surroundings.working_folder else arguments
        is_asked_for = bool(pytest_arguments) or not job.search or any("::" in one for one in arguments)
        return {
            "usual": surroundings.pytest_args,
            "is_asked_for": is_asked_for,
            "arguments": arguments,
            "also": _names(also),
            "skipping": _names(skipping),
        }

    if search := job.search:
        files = search.files
        arguments = without_labels([*pytest_arguments, *search.arguments], root)
        selection = selection_of(arguments, root) if arguments else None
        every = selection.files if selection else files.every
        also = [] if arguments else [path for path in files.unusual if path not in search.skipping]
        return {
            "pytest": pytest_run(arguments, also, search.skipping),
            "unittest_files": _names([path for path in every if path not in search.skipping]),
            "selected": selection.ids if selection else None,
            "search": {
                "first": _names(files.likely),
                "done": sorted(search.done),
                "hints": search.hints,
                "only_collects": search.only_collects,
            },
            "django": _django(root, every, surroundings),
        }
    pytest_files = _files_of(job.cases, "pytest")
    return {
        "pytest": pytest_run(without_labels(pytest_arguments, root) or pytest_files) if pytest_files else None,
        "unittest_files": _files_of(job.cases, "unittest"),
        "selected": None,
        "search": None,
        "django": _django(root, (), surroundings),
    }


def _django(root: Path, files: Sequence[Path], surroundings: Surroundings) -> Django | None:
    if (script := manage_script(root)) is None:
        return None
    is_set_up = sets_pytest_up_for_django(root, surroundings.pytest_args, dict(surroundings.variables))
    is_for_pytest = is_set_up or all(needs_pytest(read_leniently(path)) for path in files)
    return {"manage": str(script), "prefers_pytest": is_for_pytest}


def _names(paths: Iterable[Path]) -> list[str]:
    return [str(path) for path in paths]


def _files_of(cases: Sequence[Case], kind: str) -> list[str]:
    files = (case.location.path if case.location else case.id.partition("::")[0] for case in cases if case.kind == kind)
    return list(dict.fromkeys(map(str, files)))
