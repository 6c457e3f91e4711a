"""Every call that only some systems have. ASSERTDEBUG_PORTABLE=1 takes the path that Windows takes."""

import _thread
import contextlib
import sys
from collections.abc import Callable, Iterator
from types import FrameType

from assertdebug_probe.host.clocks import process_time
from assertdebug_probe.host.unpatched import io, os, signal

if sys.platform == "win32":
    from assertdebug_probe.host import windows_job
elif sys.platform == "darwin":
    from assertdebug_probe.host import macos

POSIX = os.name == "posix" and not os.environ.get("ASSERTDEBUG_PORTABLE")
LINUX = POSIX and sys.platform == "linux"

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
MAIN_THREAD = _thread.get_ident()
TICK = 0.01 if POSIX else 0.05
"""The least processor time that can be told from none. Windows counts it in steps of 15.6 ms."""

_polled_timer: list[float] = []


def prepare_process(may_have_children: bool) -> None:
    if sys.platform == "win32":
        windows_job.limit()
        if not may_have_children:
            import platform

            platform.uname()  # It keeps its answer, for which it may start a program.
    if POSIX:
        _lower_limit("RLIMIT_CORE", 0)  # A segfault must not leave a core file in the project.
    if LINUX:
        with contextlib.suppress(ImportError):
            import ctypes

            # Adopt orphans so that they can be found; with none to end, just die with the server.
            option = (_PR_SET_CHILD_SUBREAPER, 1) if may_have_children else (_PR_SET_PDEATHSIG, int(signal.SIGKILL))
            ctypes.CDLL(None).prctl(*option, 0, 0, 0)


def cap_resources(memory_bytes: int, file_bytes: int, may_have_children: bool) -> None:
    """macOS rejects a limit on memory. There, only the watchdog holds to it."""
    if sys.platform == "win32":
        windows_job.limit(memory_bytes, may_have_children)
    if POSIX:
        _lower_limit("RLIMIT_DATA", memory_bytes)
        _lower_limit("RLIMIT_FSIZE", file_bytes)


def _lower_limit(name: str, value: int) -> None:
    import resource

    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(getattr(resource, name), (value, value))


def _second_number(path: str) -> int:
    with contextlib.suppress(OSError, IndexError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return int(os.read(descriptor, 200).split()[1])
        finally:
            os.close(descriptor)
    return 0


def seconds_queued() -> float:
    """How long the main thread has waited for a processor so far. 0 where it cannot be known."""
    return _second_number("/proc/self/schedstat") / 1e9 if LINUX else 0.0


def is_main_thread() -> bool:
    return _thread.get_ident() == MAIN_THREAD


def after_fork(in_child: Callable[[], None]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=in_child)


def resident_bytes() -> int:
    """0 where it cannot be known."""
    if sys.platform == "linux":
        return _second_number("/proc/self/statm") * os.sysconf("SC_PAGE_SIZE")
    if sys.platform == "win32":
        return windows_job.resident_bytes()
    if sys.platform == "darwin":
        return macos.resident_bytes()
    return 0


def on_interrupt(handler: Callable[[int, FrameType | None], None]) -> None:
    signal.signal(signal.SIGPROF if POSIX else signal.SIGINT, handler)


def interrupt_main_thread() -> None:
    """It also ends a sleep, which `_thread.interrupt_main` would not."""
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:
        signal.pthread_kill(MAIN_THREAD, signal.SIGPROF if POSIX else signal.SIGINT)


def interrupt_after_cpu(seconds: float) -> float:
    """Returns what was left of the last setting, and 0 cancels.

    Unlike a thread, POSIX's timer also reaches code that keeps the GIL, such as a runaway regex.
    Elsewhere, a thread must call `poll_cpu_timer`.
    """
    if POSIX:
        return signal.setitimer(signal.ITIMER_PROF, seconds, min(seconds, 0.05))[0]
    now = process_time()
    left = [max(1e-6, due - now) for due in _polled_timer]
    _polled_timer[:] = [now + max(seconds, TICK)] if seconds else []
    return sum(left)


def poll_cpu_timer() -> None:
    if any(process_time() > due for due in _polled_timer):
        interrupt_main_thread()


def path_of_descriptor(descriptor: int) -> str | None:
    with contextlib.suppress(OSError, ImportError, AttributeError):
        if sys.platform == "linux":
            return os.readlink(f"/proc/self/fd/{descriptor}")
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return None


def end_process_tree() -> None:
    """Ends this process and all that it started."""
    try:
        if LINUX:
            for child in list(_descendants(os.getpid())):
                with contextlib.suppress(OSError):
                    os.kill(child, signal.SIGKILL)
        if os.name == "posix":
            os.killpg(os.getpid(), signal.SIGKILL)
        if sys.platform == "win32":
            windows_job.end_this_process()
    finally:
        os._exit(0)


def _descendants(parent: int) -> Iterator[int]:
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{parent}/task"):
            with contextlib.suppress(OSError), io.open(f"/proc/{parent}/task/{thread}/children") as listing:
                for child in map(int, listing.read().split()):
                    yield child
                    yield from _descendants(child)
