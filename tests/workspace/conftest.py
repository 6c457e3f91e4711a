import pytest

from tests.support.environments import bare_environment


@pytest.fixture(params=["native", "portable"])
def platform(request, monkeypatch):
    if request.param == "portable":
        monkeypatch.setenv("ASSERTDEBUG_PORTABLE", "1")


@pytest.fixture(scope="session")
def python_without_pytest(tmp_path_factory):
    return bare_environment(tmp_path_factory.mktemp("bare"))
