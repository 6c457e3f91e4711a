"""On a terminal, rival fixes bring a question, and the answer becomes a case and a test."""

import contextlib
import os
import re
import subprocess
import sys

import pytest

pty = pytest.importorskip("pty")


def converse(project, arguments, reply_to):
    """Runs the command on a real terminal. Returns its exit status and all that it showed."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "assertdebug", *arguments]
    shown, answered = b"", 0
    with subprocess.Popen(command, cwd=project.root, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux reports the end of a terminal as an error.
            while piece := os.read(ours, 65536):
                shown += piece
                if shown.endswith((b"to skip: ", b"[y/N] ")):
                    os.write(ours, f"{reply_to(shown[answered:].decode())}\n".encode())
                    answered = len(shown)
    os.close(ours)
    return process.returncode, shown.decode()


def test_answers_settle_the_fix_and_are_saved(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    project.write({"m.py": "def scale(n):\n    return n - 2\n"})

    def reply_to(prompt):
        asked = re.search(r"For `scale\((-?\d+)\)`, is the answer .*or something else\?", prompt)
        return int(asked[1]) * 2 if asked else "y"

    arguments = ["debug", "m.py::scale", "--example", "scale(2) == 4", "--apply", "--budget", "120"]
    status, shown = converse(project, arguments, reply_to)
    assert status == 0, shown
    assert "\x1b[1;31merror" in shown
    assert "n * 2" in project.read("m.py")
    [saved] = project.root.rglob("test_*.py")
    assert "assert scale(" in saved.read_text()
