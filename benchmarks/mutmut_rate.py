"""How many mutants a second mutmut runs, of a real bug's function, with the tests of the red test's file."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.libraries import environment, offline, site_packages
from benchmarks.real_bug_places import is_function
from benchmarks.real_bug_projects import Bug, Project

MUTMUT = "mutmut==3.10.0"
_SECONDS = 120


def mutants_a_second(bug: Bug, project: Project, cache: Path) -> float | None:
    """By its own clock, which leaves out its set-up. It needs passing tests, so it gets the real fix.

    None where it runs no mutant, as of a decorated function.
    """
    place = next((one for one in bug.places if is_function(project.fixed[one.file], one.function)), None)
    if place is None:
        return None
    tool = site_packages(environment([MUTMUT], cache))
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(project.root, Path(folder, project.root.name))
        for file, text in project.fixed.items():
            (root / file).write_text(text, encoding="utf-8")
        settings = {
            "source_paths": [bug.code],
            "only_mutate": [place.file],
            "also_copy": sorted({path.name for path in root.iterdir()} - {Path(bug.code).parts[0]}),
            "pytest_add_cli_args_test_selection": [bug.test.partition("::")[0]],
        }
        with (root / "pyproject.toml").open("a", encoding="utf-8") as file:
            file.write(
                "\n[tool.mutmut]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
            )
        first, _, second = place.function.partition(".")
        patterns = [f"*.x_{first}__mutmut_*", f"*.xǁ{first}ǁ{second.partition('.')[0]}__mutmut_*"]
        start = f"import sys; sys.path.append({str(tool)!r}); from mutmut.__main__ import cli; cli()"
        command = [*offline(), "timeout", str(_SECONDS), str(project.python), "-c", start, "run", *patterns]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        finished = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
    rate = re.search(r"([\d.]+) mutations/second", finished.stdout)
    return float(rate[1]) or None if rate else None
