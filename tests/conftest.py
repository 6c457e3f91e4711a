import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.projects import ProjectFolder

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return ProjectFolder(tmp_path / "project")


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch, tmp_path_factory):
    """A developer's own model stays out of the tests, and so do our pytest plugins, which slow every child down."""
    for name in list(os.environ):
        if name.startswith(("ASSERTDEBUG_", "OPENAI_", "AZURE_OPENAI_")) or name == "FORCE_COLOR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
