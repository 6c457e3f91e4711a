"""The memory that this process uses now. `getrusage` has only its peak, by which one hog would condemn later cases."""

import ctypes
import struct

from assertdebug_probe.host.unpatched import os

_PROC_PIDTASKINFO = 4
_TASK_INFO = struct.Struct("6Q12i")
_system = ctypes.CDLL(None)


def resident_bytes() -> int:
    info = ctypes.create_string_buffer(_TASK_INFO.size)
    written = _system.proc_pidinfo(os.getpid(), _PROC_PIDTASKINFO, ctypes.c_uint64(0), info, _TASK_INFO.size)
    return int(_TASK_INFO.unpack(info.raw)[1]) if written == _TASK_INFO.size else 0
