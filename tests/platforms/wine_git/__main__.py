"""git.exe under Wine: hands each command to this machine's git.

Wine can start a Linux program, but can neither wait for it nor give it a pipe, so both go through files.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def on_linux(path):
    drive, rest = os.path.splitdrive(os.path.abspath(path))
    return f"{os.environ['WINEPREFIX']}/dosdevices/{drive.lower()}{Path(rest).as_posix()}"


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
    folder, there = Path(name), shlex.quote(on_linux(name))
    (folder / "in").write_bytes(sys.stdin.buffer.read())
    ceiling = on_linux(os.environ.get("GIT_CEILING_DIRECTORIES", "Z:\\"))
    git = shlex.join(["/usr/bin/env", f"GIT_CEILING_DIRECTORIES={ceiling}", "/usr/bin/git", "-C", on_linux(".")])
    script = f"cd {there}; {git} {shlex.join(sys.argv[1:])} <in >out 2>err; echo $? >part; mv part status\n"
    (folder / "run.sh").write_bytes(script.encode())
    subprocess.run(["start.exe", "/unix", "/bin/sh", on_linux(folder / "run.sh")], capture_output=True)
    deadline = time.monotonic() + 60
    while not (folder / "status").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    sys.stdout.buffer.write((folder / "out").read_bytes())
    sys.stderr.buffer.write((folder / "err").read_bytes())
    sys.exit(int((folder / "status").read_text()))
