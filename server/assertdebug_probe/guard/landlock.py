"""Linux's Landlock: the kernel's refusal, which also binds C code that audit hooks never see."""

import os
import struct
from collections.abc import Iterable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_SET_NO_NEW_PRIVS = 38
_RULE_PATH, _RULE_PORT = 1, 2
_EXECUTE, _WRITE_FILE, _REFER, _TRUNCATE = 1 << 0, 1 << 1, 1 << 13, 1 << 14
_REMOVE_AND_MAKE = 0b1_1111_1111 << 4
_BIND_TCP, _CONNECT_TCP = 1, 2
_SCOPE_ABSTRACT_SOCKETS, _SCOPE_SIGNALS = 1, 2


def restrict(writable: Iterable[str], network: bool, programs: bool, ports: Iterable[int]) -> bool:
    """Binds this thread and those started later. False on a kernel without Landlock."""
    try:
        import ctypes
    except ImportError:
        return False
    libc = ctypes.CDLL(None)

    def syscall(*arguments: int | bytes | None) -> int:
        return int(libc.syscall(*(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)))

    version = syscall(_CREATE_RULESET, None, 0, 1)
    if version < 2:  # Version 1 refuses every rename between folders, even inside the scratch folder.
        return False
    file_writes = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
    writes = file_writes | _REMOVE_AND_MAKE | _REFER
    sockets = _BIND_TCP | _CONNECT_TCP if version >= 4 and not network else 0
    scopes = _SCOPE_SIGNALS | (0 if network else _SCOPE_ABSTRACT_SOCKETS) if version >= 6 else 0
    handled = struct.pack("=QQQ", writes | (0 if programs else _EXECUTE), sockets, scopes)
    ruleset = syscall(_CREATE_RULESET, handled, len(handled), 0)
    if ruleset < 0:
        return False
    for path in filter(os.path.exists, writable):
        descriptor = os.open(path, os.O_PATH)
        rule = struct.pack("=Qi", writes if os.path.isdir(path) else file_writes, descriptor)
        syscall(_ADD_RULE, ruleset, _RULE_PATH, rule, 0)
        os.close(descriptor)
    for port in ports if sockets else ():
        syscall(_ADD_RULE, ruleset, _RULE_PORT, struct.pack("=QQ", _CONNECT_TCP, port), 0)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    restricted = syscall(_RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return restricted
