"""In a worker, keeps the set-up that tests share out of each edit's time, unless it runs the edited function."""

import contextlib
from collections.abc import Callable, Iterator

from assertdebug_probe.host.import_clock import ImportClock


class SharedSetUp:
    """A part is a fixture of wider scope, or the set-up of a class.

    One that is seen to run the function is stale after an edit, so it is undone for each and counts as the test does.
    """

    def __init__(self, imports: ImportClock) -> None:
        self.stale: set[object] = set()
        self._imports = imports
        self._under_way: list[tuple[object, contextlib.ExitStack]] = []
        self._undoings: dict[object, Callable[[], None]] = {}

    @contextlib.contextmanager
    def setting_up(self, part: object, undo: Callable[[], None]) -> Iterator[None]:
        with contextlib.ExitStack() as pause:
            if part not in self.stale:
                pause.enter_context(self.untimed())
            self._under_way.append((part, pause))
            try:
                yield
            finally:
                self._under_way.pop()
                if part in self.stale:
                    self._undoings[part] = undo

    def untimed(self) -> contextlib.AbstractContextManager[None]:
        """As with an import, no limit counts it, and what it does to the modules' state is kept."""
        return self._imports.as_an_import()

    def function_runs(self) -> None:
        """From here on the limits apply again, as the function may never end."""
        for part, pause in reversed(self._under_way):
            self.stale.add(part)
            pause.close()

    def undo_stale(self) -> None:
        while self._undoings:
            with contextlib.suppress(Exception):
                self._undoings.popitem()[1]()
