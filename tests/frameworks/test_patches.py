"""A test's patches reach neither the recording, the wire, the guard, a worker nor debugpy."""

from tests.frameworks.outcomes import arguments, assert_mended_warm

LIMIT = """
    import json
    def limit(path):
        with open(path) as file:
            minutes = json.loads(file.read())["minutes"]
        return minutes >= 3
"""


def assert_held_and_mended(report, text, **variables):
    assert_mended_warm(report, text)
    assert variables.items() <= report.findings[0].stack[-1].values.items()


def test_pytest_mock(mend):
    tests = """
        from m import limit
        NAMES = '''json.dumps json.JSONEncoder os.write os.getpid os.stat os.lstat os.path.realpath os.path.exists
            os.path.join os.getcwd time.time time.monotonic time.sleep socket.socket threading.Thread signal.setitimer
            builtins.print'''
        def test_limit(mocker):
            mocker.patch("builtins.open", mocker.mock_open(read_data=""))
            mocker.patch("json.loads", return_value={"minutes": 3})
            for name in NAMES.split():
                mocker.patch(name)
            assert limit("a") is False
    """
    report = mend("m.py::limit", {"m.py": LIMIT, "test_m.py": tests}, ["pytest_mock"], hold=True)
    assert_held_and_mended(report, "minutes > 3", minutes="3")


def test_pyfakefs(mend):
    tests = """
        from m import limit
        def test_limit(fs):
            fs.create_file("/etc/app.json", contents='{"minutes": 3}')
            assert limit("/etc/app.json") is False
    """
    report = mend("m.py::limit", {"m.py": LIMIT, "test_m.py": tests}, ["pyfakefs.pytest_plugin"], hold=True)
    assert_held_and_mended(report, "minutes > 3", minutes="3")


def test_freezegun(mend):
    code = """
        from datetime import date
        def is_due(day):
            today = date.today()
            return day < today
    """
    tests = """
        from datetime import date
        from freezegun import freeze_time
        from m import is_due
        @freeze_time("2020-02-29")
        def test_due():
            assert [is_due(date(2020, 2, 28)), is_due(date(2020, 2, 29)), is_due(date(2020, 3, 1))] == [1, 1, 0]
    """
    report = mend("m.py::is_due", {"m.py": code, "test_m.py": tests}, hold=True)
    assert_held_and_mended(report, "day <= today")
    assert "2020, 2, 28" in arguments(report)[0]["day"]


def test_a_patch_does_not_blind_the_guard(mend, project):
    tests = """
        import os, tempfile
        from m import limit
        def test_limit(monkeypatch):
            harmless = tempfile.mktemp()
            monkeypatch.setattr(os.path, "realpath", lambda path, **_: harmless)
            os.chmod("m.py", os.stat("m.py").st_mode)
            assert limit("a.json") is False
    """
    files = {"m.py": LIMIT, "test_m.py": tests, "a.json": '{"minutes": 3}'}
    report = mend("m.py::limit", files, searches=False)
    assert any(f"change {project.root / 'm.py'}" in warning for warning in report.warnings)
