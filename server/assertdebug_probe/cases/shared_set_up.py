"""In a worker, keeps the set-up that tests share out of each edit's time, unless it runs the edited function."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

from assertdebug_probe.host.import_clock import ImportClock


class SharedSetUp:
    """A part is a fixture of wider scope, or the set-up of a class.

    One that is seen to run the function is stale after an edit, so it is undone for each and counts as the test does.
    """

    def __init__(self, imports: ImportClock, save: Callable[[Iterable[object]], Callable[[], None]]) -> None:
        """`save` gives what puts some values back as they are."""
        self.values: dict[object, object] = {}
        self.stale: set[object] = set()
        self._imports, self._save = imports, save
        self._put_values_back = save(())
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

    @contextlib.contextmanager
    def untimed(self) -> Iterator[None]:
        """As with an import, no limit counts it, and what it does to the modules and the `values` is kept."""
        with self._imports.as_an_import():
            yield
            self._put_values_back = self._save(self.values.values())

    def function_runs(self) -> None:
        """From here on the limits apply again, as the function may never end."""
        for part, pause in reversed(self._under_way):
            self.stale.add(part)
            pause.close()

    def reset(self) -> None:
        """Takes back what an edit has done."""
        self._put_values_back()
        while self._undoings:
            with contextlib.suppress(Exception):
                self._undoings.popitem()[1]()
