"""A job object on Windows. All that the probe starts belongs to it, and ends when the probe does, however that ends."""

import ctypes
import functools
from typing import Any

_EXTENDED_LIMITS = 9
_ACTIVE_PROCESSES = 0x8
_PROCESS_MEMORY = 0x100
_NO_CRASH_DIALOG = 0x400
_KILL_ON_CLOSE = 0x2000
_THIS_PROCESS = ctypes.c_void_p(-1)


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", ctypes.c_uint32),
        ("working_set", ctypes.c_size_t * 2),
        ("active_processes", ctypes.c_uint32),
        ("affinity", ctypes.c_size_t),
        ("classes", ctypes.c_uint32 * 2),
    )


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

    _fields_ = (
        ("basic", _BasicLimits),
        ("transfers", ctypes.c_uint64 * 6),
        ("process_memory", ctypes.c_size_t),
        ("other_memory", ctypes.c_size_t * 3),
    )


class _MemoryCounters(ctypes.Structure):
    """PROCESS_MEMORY_COUNTERS."""

    _fields_ = (
        ("size_and_faults", ctypes.c_uint32 * 2),
        ("peak", ctypes.c_size_t),
        ("working_set", ctypes.c_size_t),
        ("others", ctypes.c_size_t * 6),
    )


@functools.cache
def _kernel() -> Any:
    kernel = vars(ctypes)["WinDLL"]("kernel32")
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    return kernel


@functools.cache
def _job() -> ctypes.c_void_p:
    """No child inherits the handle, so it closes with this process."""
    job = ctypes.c_void_p(_kernel().CreateJobObjectW(None, None))
    _kernel().AssignProcessToJobObject(job, _THIS_PROCESS)
    return job


def limit(memory_bytes: int = 0, may_have_children: bool = True) -> None:
    limits = _Limits(process_memory=memory_bytes)
    limits.basic.active_processes = 1
    limits.basic.flags = _KILL_ON_CLOSE | _NO_CRASH_DIALOG
    limits.basic.flags |= _PROCESS_MEMORY * bool(memory_bytes) | _ACTIVE_PROCESSES * (not may_have_children)
    _kernel().SetInformationJobObject(_job(), _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))


def resident_bytes() -> int:
    counters = _MemoryCounters()
    _kernel().K32GetProcessMemoryInfo(_THIS_PROCESS, ctypes.byref(counters), ctypes.sizeof(counters))
    return int(counters.working_set)


def end_this_process() -> None:
    """`os._exit` would first wait for each library to detach, and one may be stuck."""
    _kernel().TerminateProcess(_THIS_PROCESS, 0)
