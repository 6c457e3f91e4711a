"""The main job, with each pytest on the oldest and the newest Pythons."""

import pytest

from tests.support.environments import other_python, run

PAIRS = [("3.10", 7), ("3.10", 9), ("3.11", 8), ("3.12", 7), ("3.13", 8), ("3.14", 8), ("3.14", 9), ("3.15", 9)]


@pytest.mark.parametrize(("python", "major"), PAIRS)
def test_the_projects_python_and_pytest(project, mends, python, major):
    run("uv", "venv", "--python", other_python(python), cwd=project.root)
    run("uv", "pip", "install", f"pytest=={major}.*", cwd=project.root)
    project.write({"pyproject.toml": '[tool.assertdebug]\npytest-args = ["-q", "."]\n'})
    doctor = mends()
    assert f"(Python {python}." in doctor and f"with pytest {major}." in doctor
