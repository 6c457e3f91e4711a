"""`allow-connect` lets guarded code reach a real PostgreSQL, through libpq's C code, and nothing else."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile

import pytest

from assertdebug.source.config import load_settings
from tests.frameworks.outcomes import assert_mended_warm
from tests.support.environments import landlock_version

FILES = {
    "m.py": """
        def older(cursor, age):
            cursor.execute("SELECT n FROM generate_series(1, 5) AS n")
            return [n for (n,) in cursor if n >= age]
    """,
    "test_m.py": """
        import os, psycopg2, pytest
        from m import older
        @pytest.fixture(scope="session")
        def connection():
            return psycopg2.connect(host="127.0.0.1", port=os.environ["PORT"], user="postgres")
        def test_older(connection):
            assert older(connection.cursor(), 3) == [4, 5]
    """,
}


@pytest.fixture(scope="module")
def port():
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"), default=None)
    if programs is None:
        pytest.skip("Debian's PostgreSQL server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [f"{programs}/{program}", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=postgres", "--auth=trust", "--no-sync", "--no-locale")
        run("pg_ctl", "start", "--log=log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture(autouse=True)
def told_of_the_port(port, monkeypatch):
    monkeypatch.setenv("PORT", str(port))


def test_the_setting_lets_a_fix_be_screened_and_verified(mend, project, port):
    project.write({"pyproject.toml": f'[tool.assertdebug]\nallow-connect = ["127.0.0.1:{port}"]\n'})
    allowed = load_settings(project.root / "m.py").allow_connect
    assert_mended_warm(mend("m.py::older", FILES, allow_connect=allowed), "n > age")


@pytest.mark.skipif(landlock_version() < 4, reason="only Landlock's rule for ports stops C code")
def test_another_port_does_not_and_the_refusal_names_the_setting(mend, port):
    report = mend("m.py::older", FILES, allow_connect=(("127.0.0.1", port - 1),), searches=False)
    assert f"connect to 127.0.0.1:{port} (the setting allow-connect would allow it)" in report.warnings[0]
