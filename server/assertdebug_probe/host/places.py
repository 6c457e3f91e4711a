"""Tells the project's code from libraries' and from ours."""

from collections.abc import Iterable
from types import CodeType, FunctionType, MethodType
from typing import Any

from assertdebug_probe.host.unpatched import os

PROBE_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "")
_INSTALLED = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")
_NOT_THE_USERS = (
    PROBE_FOLDER,
    *(os.path.join(os.path.dirname(one), "") for one in (os.__file__, os.path.realpath(os.__file__))),
)


def is_installed(path: str) -> bool:
    """Whether it is a file of a library, of Python or of ours."""
    return any(part in path for part in _INSTALLED) or path.startswith(_NOT_THE_USERS)


class Places:
    def __init__(self, root: str, target_path: str) -> None:
        self._root = os.path.join(root, "")
        self._target_path = target_path
        self._known: dict[str, str | None] = {}

    def project_path(self, filename: str) -> str | None:
        """The real path of a file of the project; examples keep their made-up name."""
        if filename not in self._known:
            self._known[filename] = self._look_up(filename)
        return self._known[filename]

    def _look_up(self, filename: str) -> str | None:
        if filename.startswith("<"):
            return filename if filename.startswith(("<example", "<doctest")) else None
        path = os.path.realpath(filename)
        return path if path == self._target_path or (path.startswith(self._root) and not is_installed(path)) else None

    def test_line(self, stack: Iterable[tuple[str, int]]) -> tuple[str, int] | None:
        """In a stack, outermost first: the innermost line in the file of the test, before it leaves that file."""
        found = None
        for filename, line in stack:
            path = self.project_path(filename)
            if path and found and path != found[0]:
                break
            if path:
                found = (path, line)
        return found

    def project_code(self, callee: Any) -> tuple[str, CodeType] | None:
        """The name and code of a function, method or class of the project."""
        if type(callee) is MethodType:
            callee = callee.__func__
        name = None
        if issubclass(type(callee), type):
            name, callee = callee.__name__, vars(callee).get("__init__")
        for _ in range(10):
            wrapper = type(callee) is FunctionType or type(callee).__name__ == "_lru_cache_wrapper"
            if not wrapper or "__wrapped__" not in vars(callee):
                break
            callee = vars(callee)["__wrapped__"]
        if type(callee) is FunctionType and self.project_path(callee.__code__.co_filename):
            return name or callee.__qualname__.replace(".<locals>", ""), callee.__code__
        return None
