import pytest

from tests.frameworks.environment import frameworks_python
from tests.support.first_fix import first_fix


@pytest.fixture(scope="session")
def python():
    return frameworks_python()


@pytest.fixture
def mend(project, python):
    """Writes the files, with a pytest.ini that loads the `plugins`, and searches for a fix."""

    def run(function, files, plugins=(), ini="", **fields):
        options = " ".join(f"-p {plugin}" for plugin in plugins)
        before = project.write({"pytest.ini": f"[pytest]\naddopts = {options}\n{ini}", **files}).files()
        report = first_fix(project, function, python=python, **fields)
        assert project.files() == before
        return report

    return run
