"""sqlite opens the files of ATTACH and VACUUM INTO in C, where no audit hook sees it."""

import functools
import sys
from collections.abc import Callable
from typing import Any

_OK, _ATTACH = 0, 24
_ARGUMENTS_BEFORE_FACTORY = 5


def check_attachments(check: Callable[[str | None], None]) -> None:
    """`check` gets the file's name, or None where the SQL does not spell it out. It raises to refuse."""
    try:
        import _sqlite3
    except ImportError:
        return
    base: Any = vars(_sqlite3)["Connection"]
    original: Any = _sqlite3.connect

    class Connection(base):  # type: ignore[misc]
        __slots__ = ()
        __module__, __qualname__ = "sqlite3", "Connection"

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            Connection.set_authorizer(self, None)

        def set_authorizer(self, authorizer_callback: Callable[..., int] | None) -> None:
            def authorize(action: int, name: str | None, *details: object) -> int:
                if action == _ATTACH:
                    check(name)
                return authorizer_callback(action, name, *details) if authorizer_callback else _OK

            super().set_authorizer(authorize)

    @functools.wraps(original)
    def connect(*arguments: Any, **options: Any) -> Any:
        if len(arguments) <= _ARGUMENTS_BEFORE_FACTORY:
            options.setdefault("factory", Connection)
        return original(*arguments, **options)

    for name in sys.modules.keys() & {"_sqlite3", "sqlite3", "sqlite3.dbapi2"}:
        vars(sys.modules[name]).update(Connection=Connection, connect=connect)
