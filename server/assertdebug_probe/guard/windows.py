"""Makes audit events of the calls with which asyncio reaches the network on Windows. Python raises none for them."""

import importlib
import sys
from typing import Any

CONNECT = "_overlapped.ConnectEx"
SEND = "_overlapped.WSASendTo"


def audit_overlapped_calls() -> None:
    module: Any = importlib.import_module("_overlapped")
    real_class = module.Overlapped

    class Overlapped:
        """The real class cannot be subclassed."""

        def __init__(self, *arguments: Any) -> None:
            self._real = real_class(*arguments)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._real, name)

        def ConnectEx(self, handle: int, address: Any) -> Any:
            sys.audit(CONNECT, address)
            return self._real.ConnectEx(handle, address)

        def WSASendTo(self, handle: int, data: Any, flags: int, address: Any) -> Any:
            sys.audit(SEND, address)
            return self._real.WSASendTo(handle, data, flags, address)

    def audited(real: Any) -> Any:
        def call(*arguments: Any) -> Any:
            sys.audit(SEND, arguments[-1])
            return real(*arguments)

        return call

    module.Overlapped = Overlapped
    module.WSAConnect, module.ConnectPipe = audited(module.WSAConnect), audited(module.ConnectPipe)
