"""Commands, options, exit statuses, `[tool.assertdebug]` and environment variables."""

import gzip
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from tests.released.stored_files import STORED
from tests.support.scripted_model import ScriptedModel

MODEL = (
    "--model m --base-url http://127.0.0.1/v1 --no-model --api-version 2024-10-21 --context-window 4096 "
    "--model-timeout 1.5 --model-log log.txt"
)
FUNCTION = f"--test -k --test a --example 1 --example 2 --expect x --python py --budget 1.5 --json --apply {MODEL}"
CHOICES = {
    "--density": "sparse normal dense",
    "--mode": "repair generate reference",
    "--tests": "full examples none",
    "--strategy": "none search default feedback ldb pycapsule hierarchical assertions",
    "--granularity": "line block function",
    "--without": "divide programmer-assertions tester debugger hierarchy node-cases simulation assertions search "
    "inspection debugpy",
}
BENCH = (
    "--limit 1 --tasks 0,4 --plus none --rounds 2 --budget 1.5 --questions 1 --as-project --python py --workers 1 "
    f"--scheduler tcp://127.0.0.1 --cache c --output o.jsonl --html p.html --json {MODEL} "
    "--compare absent.jsonl --compare absent.jsonl"
)
SETTINGS = """
[tool.assertdebug]
python = '{python}'
budget = 120.5
case-timeout = 20
memory-limit-mb = 2048
workers = 1
allow-write = ["out"]
allow-network = false
allow-programs = false
assertion-density = "{density}"
model-rounds = 2
prompts = "prompts"
"""
HALF = "def half(n):\n    return n // 2\n"


def every(*options: str) -> str:
    return " ".join(f"{option} {choice}" for option in options for choice in CHOICES[option].split())


@pytest.mark.parametrize(
    "line",
    [
        f"debug absent.py::f {FUNCTION} --from-test {every('--density')}",
        f"assert absent.py::f {FUNCTION} --remove {every('--density')}",
        f"decompose absent.py::C.f {FUNCTION}",
        f"implement absent.py:3 {FUNCTION}",
        f"bench absent.jsonl {BENCH} {every(*CHOICES)}",
    ],
    ids=lambda line: line.split()[0],
)
def test_every_option_is_taken_and_a_missing_file_exits_with_2(project, line):
    finished = project.cli(*shlex.split(line))
    assert "usage:" not in finished.stderr and "Traceback" not in finished.stderr, finished.stderr
    assert finished.returncode == 2 and "absent." in finished.stdout + finished.stderr


@pytest.mark.parametrize("line", ["--version", "--help", "serve --stdio"])
def test_what_needs_no_project_exits_with_0(project, line):
    assert project.cli(*line.split()).returncode == 0


def test_doctor_exits_with_2_only_where_something_is_missing(project):
    assert project.cli("doctor", ".", "--python", sys.executable).returncode == 0
    assert project.cli("doctor", "--python", "no-such-python").returncode == 2


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_exits_with_130(project):
    project.write({"app.py": "import time\n\ndef wait():\n    open('started', 'w').close()\n    time.sleep(100)\n"})
    command = [sys.executable, "-m", "assertdebug", "debug", "app.py::wait", "--example", "wait()", "--json"]
    with subprocess.Popen(
        command,
        cwd=project.root,
        stdout=subprocess.DEVNULL,
        # A job in the background inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (project.root / "started").exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130


@pytest.mark.parametrize("density", CHOICES["--density"].split())
def test_every_setting_is_taken(project, density):
    settings = SETTINGS.format(python=sys.executable, density=density)
    project.write({"pyproject.toml": settings, "app.py": HALF, "prompts/README": ""})
    status, report = project.cli_json("assert", "app.py:2", "--remove")
    assert (status, report["error"]) == (0, None)


def test_the_settings_are_read(project):
    project.write({"pyproject.toml": SETTINGS.format(python="no-such-python", density="normal"), "app.py": HALF})
    status, report = project.cli_json("debug", "app.py::half")
    assert status == 2 and "no-such-python" in report["error"]


@pytest.mark.parametrize(
    ("address", "keys", "options", "header"),
    [
        ("OPENAI_BASE_URL", {"OPENAI_API_KEY": "chosen"}, [], "authorization"),
        ("OPENAI_BASE_URL", {"ASSERTDEBUG_API_KEY": "chosen", "OPENAI_API_KEY": "other"}, [], "authorization"),
        ("AZURE_OPENAI_ENDPOINT", {"AZURE_OPENAI_API_KEY": "chosen"}, ["--api-version=2024-10-21"], "api-key"),
    ],
    ids=["openai", "own key", "azure"],
)
def test_the_environment_chooses_the_model_its_address_and_its_key(project, address, keys, options, header):
    project.write({"app.py": f"import no_such_package\n{HALF}"})
    with ScriptedModel("Nothing to say.") as server:
        environment = {**os.environ, "ASSERTDEBUG_MODEL": "named", address: server.url, **keys}
        project.cli_json("debug", "app.py::half", "--example=half(2) == 1", *options, env=environment)
    request = server.requests[0]
    assert (request.body["model"], request.headers[header].split()[-1]) == ("named", "chosen")


@pytest.mark.parametrize(("name", "file"), [("humanevalplus", "HumanEvalPlus"), ("mbppplus", "MbppPlus")])
def test_a_named_set_comes_from_the_mirror_and_is_kept_in_the_cache_home(project, name, file):
    # Results stand in for the set, since they are reported without a run.
    project.write({f"mirror/{file}.jsonl.gz": gzip.compress((STORED / "results.jsonl").read_bytes())})
    places = {"ASSERTDEBUG_DATA_MIRROR": (project.root / "mirror").as_uri(), "XDG_CACHE_HOME": str(project.root)}
    assert project.cli_json("bench", name, env=os.environ | places)[1]["tasks"] == 1
    assert list((project.root / "assertdebug").rglob(f"{file}.jsonl.gz"))
