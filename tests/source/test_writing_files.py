"""`--apply` changes the text of files and nothing else, and does all of a patch or none."""

import errno
import os
from contextlib import contextmanager

import pytest

from assertdebug.source.files import read_source, write_changes, write_error
from assertdebug.values.errors import RunError
from assertdebug.values.text import FileChange, SourceText, TextEdit

MARKED = "def f(n):\n    assert n  # assertdebug\n    return n\n"
PLAIN = "def f(n):\n    return n\n"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def apply(project):
    return project.cli_json("assert", "app.py::f", "--remove", "--apply")


def prefixed(path, text):
    return FileChange(read_source(path) if path.exists() else SourceText(path, ""), (TextEdit(0, 0, text),))


@contextmanager
def room_for(size):
    """The system refuses to write past `size`, much as a full disk does."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_hard_link_stays_one_file(project):
    project.write({"app.py": MARKED})
    os.link(project.root / "app.py", project.root / "same.py")
    assert apply(project)[1]["applied"]
    assert project.read("same.py") == PLAIN and (project.root / "app.py").samefile(project.root / "same.py")


@posix
def test_the_owner_and_the_mode_stay_and_the_time_moves_on(project):
    path = project.write({"app.py": MARKED}).root / "app.py"
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    os.chown(path, *owner)
    path.chmod(0o750)
    os.utime(path, (0, 0))
    apply(project)
    status = path.stat()
    assert (project.read("app.py"), status.st_uid, status.st_gid, status.st_mode & 0o777) == (PLAIN, *owner, 0o750)
    assert status.st_mtime > 0


def test_extended_attributes_stay(project):
    path = project.write({"app.py": MARKED}).root / "app.py"
    try:
        os.setxattr(path, "user.origin", b"home")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    apply(project)
    assert (project.read("app.py"), os.getxattr(path, "user.origin")) == (PLAIN, b"home")


def test_a_read_only_file_is_refused_before_any_is_written(project):
    project.write({"first.py": PLAIN, "app.py": MARKED})
    (project.root / "app.py").chmod(0o444)
    before = project.files()
    status, report = apply(project)
    assert (status, report["applied"]) == (2, False) and "app.py is read-only" in report["error"]
    with pytest.raises(RunError, match="read-only"):
        write_changes([prefixed(project.root / name, "# new\n") for name in ("first.py", "app.py")])
    assert project.files() == before


@posix
@pytest.mark.parametrize("last", ["plain.py", "linked.py", "other/new.py"])
def test_a_patch_that_does_not_fit_leaves_every_file_as_it_was(project, last):
    project.write(dict.fromkeys(["a.py", "b.py", "plain.py", "linked.py"], PLAIN))
    for name in ("b.py", "linked.py"):
        os.link(project.root / name, project.root / f"{name}.link")
    before = project.files()
    changes = [prefixed(project.root / name, "# new\n") for name in ("a.py", "b.py", "tests/deep/test_a.py")]
    changes.append(prefixed(project.root / last, "# far too much\n" * 1000))
    with pytest.raises(RunError) as raised, room_for(1000):
        write_changes(changes)
    assert project.files() == before
    assert last in raised.value.cause and "permissions" not in raised.value.next_step


@posix
def test_dismissals_that_do_not_fit_leave_nothing_behind(project):
    from assertdebug.lsp.memory import Dismissals

    dismissals, key = Dismissals(project.root), (project.root / "app.py", "f")
    dismissals.add(key, "n > 0")
    before = project.files()
    with pytest.raises(RunError) as raised, room_for(1000):
        dismissals.add(key, "n" * 5000)
    assert project.files() == before and "permissions" not in raised.value.next_step


@pytest.mark.parametrize(("code", "advice"), [(errno.ENOSPC, "Free some space"), (errno.EACCES, "its permissions")])
def test_the_advice_fits_the_cause(code, advice):
    error = write_error("out.jsonl", OSError(code, os.strerror(code)), "choose another --output")
    assert advice in error.next_step and error.next_step.endswith(", or choose another --output.")
