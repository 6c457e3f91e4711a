import pytest

from assertdebug.bench.experiment import Strategy
from tests.frameworks.environment import frameworks_python

SEARCH_ONLY = Strategy(debugpy=False, assertions=False, hierarchy=False, repair="none")


@pytest.fixture(scope="session")
def python():
    return frameworks_python()


@pytest.fixture
def mend(project, python):
    """Writes the files, with a pytest.ini that loads the `plugins`, and searches for a fix."""

    def run(function, files, plugins=(), ini="", **fields):
        options = " ".join(f"-p {plugin}" for plugin in plugins)
        before = project.write({"pytest.ini": f"[pytest]\naddopts = {options}\n{ini}", **files}).files()
        report = project.debug(function, **{"python": python, "strategy": SEARCH_ONLY, "workers": 1, **fields})
        print("DBG", report.screened, report.checked, report.warnings)
        assert project.files() == before
        return report

    return run
