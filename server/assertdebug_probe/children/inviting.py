"""Makes the Python children of this process load the probe. The user's code sees no change in `os.environ`."""

import inspect
import json
import os
import shutil
import subprocess
from typing import Any

from assertdebug_probe.host.places import PROBE_FOLDER
from assertdebug_probe.protocol.set_up import SetUp


def site_folder(scratch: str) -> str:
    return os.path.join(scratch, "site")


def lay_out_site(setup: SetUp, scratch: str) -> None:
    folder = site_folder(scratch)
    os.mkdir(folder)
    shutil.copy(os.path.join(os.path.dirname(__file__), "sitecustomize.py"), folder)
    start = {"probe": PROBE_FOLDER, "scratch": scratch, "setup": {**setup, "cases": [], "tests": {}}}
    with open(os.path.join(folder, "start.json"), "w", encoding="utf-8") as file:
        json.dump(start, file)


def invite_children(scratch: str) -> None:
    folder = site_folder(scratch)

    def with_site(search_path: str | None) -> str:
        return os.pathsep.join([folder, *filter(None, [search_path])])

    popen: Any = subprocess.Popen
    original = popen._execute_child
    position = list(inspect.signature(original).parameters).index("env")

    def execute_child(*arguments: Any) -> None:
        given = os.environ if arguments[position] is None else arguments[position]
        environment = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
        environment["PYTHONPATH"] = with_site(environment.get("PYTHONPATH"))
        original(*arguments[:position], environment, *arguments[position + 1 :])

    popen._execute_child = execute_child
    os.putenv("PYTHONPATH", with_site(os.environ.get("PYTHONPATH")))  # For `os.system` and `multiprocessing`.


def hide_invitation(scratch: str) -> None:
    """In a child: its environment looks as its parent meant it to."""
    entries = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
    if rest := os.pathsep.join(entry for entry in entries if entry != site_folder(scratch)):
        os.environ["PYTHONPATH"] = rest
