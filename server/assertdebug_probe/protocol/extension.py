"""What a worker offers to a package that it loads by location to answer further operations.

The package imports only the standard library, this protocol and, by relative imports, itself. Its module `handlers`
has a function `handlers(host: Host) -> Sequence[Handler]`.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from assertdebug_probe.protocol.events import FailureKind, Refusal


class Host(Protocol):
    scratch: str

    def limit(self, cpu_seconds: float, patience: float) -> AbstractContextManager[None]:
        """Raises past a limit, also where the block swallowed that. `patience` is further time for waiting."""

    def limit_passed(self, error: BaseException) -> FailureKind | None:
        """Which one, if `limit` raised the error."""

    def refusals(self) -> Sequence[Refusal]:
        """The guard's, so far."""
