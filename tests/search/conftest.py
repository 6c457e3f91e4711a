import pytest

from assertdebug.bench.experiment import Strategy

SEARCH_ONLY = Strategy(debugpy=False, assertions=False, hierarchy=False, repair="none")


@pytest.fixture
def mend(project):
    """Writes `module.py`, and searches for a fix of one of its functions."""

    def run(text, function, *examples, **fields):
        project.write({"module.py": text})
        fields = {"strategy": SEARCH_ONLY, "workers": 1, **fields}
        report = project.debug(f"module.py::{function}", *examples, **fields)
        assert report.outcome == "failure", report.error
        return report

    return run
