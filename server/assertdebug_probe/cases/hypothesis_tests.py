"""Follows the examples of a Hypothesis test, so that the shrunk one is traced and edits are screened on it."""

import contextlib
import copy
import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, Literal

from assertdebug_probe.rendering.digests import digest_of

Phase = Literal["seeking", "shrinking", "final"]
"""An example is final if it is the shrunk one, or one that the test spells out."""

_SETTINGS, _SEED, _EXPLICIT = (
    "_hypothesis_internal_use_settings",
    "_hypothesis_internal_use_seed",
    "hypothesis_explicit_examples",
)
_KEPT_OF_EACH_KIND = 6


def borrow_storage(root: str) -> None:
    """Our runs have a store of their own. With a copy of the project's, a failure that the user saw comes again."""
    import shutil

    for name in ("examples", "unicode_data"):
        with contextlib.suppress(OSError, KeyError):
            own = os.path.join(os.environ["HYPOTHESIS_STORAGE_DIRECTORY"], name)
            shutil.copytree(os.path.join(root, ".hypothesis", name), own, dirs_exist_ok=True)


def hypothesis_test(test: object) -> "HypothesisTest | None":
    """`test` may have further decorators around `@given`."""
    if not getattr(test, "is_hypothesis_test", False):
        return None
    given = getattr(test, "__func__", test)
    while hasattr(getattr(given, "__wrapped__", None), "hypothesis"):
        given = getattr(given, "__wrapped__", None)
    handle = getattr(given, "hypothesis", None)
    is_known = hasattr(handle, "_given_kwargs") and hasattr(given, _SETTINGS) and hasattr(given, _SEED)
    return HypothesisTest(given) if is_known else None


class HypothesisTest:
    def __init__(self, given: Any) -> None:
        self.listener: Callable[[Phase], None] | None = None
        self.keeps_examples = False
        self._given, self._library = given, sys.modules["hypothesis"]
        self._failing: dict[str, dict[str, Any]] = {}
        self._passing: dict[str, dict[str, Any]] = {}
        self._is_replayable = self._has_failed = self._is_replaying = False
        own = getattr(given, _SETTINGS)
        # One failure has one trace. Explaining it takes over the trace hook, and we do run a test many times.
        phases = [phase for phase in own.phases if phase.name != "explain"]
        checks = [one for one in self._library.HealthCheck if one.name == "differing_executors"]
        self._settings = self._library.settings(
            own, report_multiple_bugs=False, phases=phases, suppress_health_check=[*own.suppress_health_check, *checks]
        )

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """The real test. Every process draws the same examples, or an edit could pass by luck."""
        if self._is_replaying:
            yield
            return
        self._failing, self._passing, self._has_failed = {}, {}, False
        self._is_replayable = self.keeps_examples
        has_seed = getattr(self._given, _SEED) is not None or self._settings.derandomize
        has_seed = has_seed or vars(sys.modules["hypothesis.core"]).get("global_force_seed") is not None
        with self._changed({_SETTINGS: self._settings, **({} if has_seed else {_SEED: 0})}, self._watch):
            yield

    def replaying(self, run: Callable[[], object]) -> Callable[[], None]:
        """Runs just the examples that the last real run kept, the shrunk one first."""

        @functools.cache
        def changes() -> dict[str, object]:
            kept = [*reversed(self._failing.values()), *reversed(self._passing.values())]
            examples = [self._library.example(**one)._this_example for one in reversed(kept)]
            settings = self._library.settings(self._settings, phases=["explicit"], deadline=None, database=None)
            return {_SETTINGS: settings, _EXPLICIT: examples}

        def replay() -> None:
            if not (self._is_replayable and (self._failing or self._passing)):
                with self.running():
                    run()
                return
            self._is_replaying = True
            try:
                with self._changed(changes(), self._on_copies):
                    run()
            finally:
                self._is_replaying = False

        return replay

    @contextlib.contextmanager
    def _changed(self, attributes: dict[str, object], around: Callable[[Any, Any], Any]) -> Iterator[None]:
        """`around` gets the test's body and its bound arguments, in place of each call."""
        own, handle = vars(self._given), self._given.hypothesis
        before, body = dict(own), handle.inner_test
        signature = inspect.signature(body, follow_wrapped=False)

        @functools.wraps(body)
        def inner_test(*arguments: Any, **named: Any) -> Any:
            return around(body, signature.bind(*arguments, **named))

        try:
            own.update(attributes)
            if not inspect.iscoroutinefunction(body):
                handle.inner_test = inner_test
            yield
        finally:
            handle.inner_test = body
            own.pop(_EXPLICIT, None)
            own.update(before)

    def _drawn(self, bound: Any) -> dict[str, Any]:
        """A copy, as the test may change what it is given. Raises KeyError if one went into `**kwargs`."""
        return copy.deepcopy({name: bound.arguments[name] for name in self._given.hypothesis._given_kwargs})

    def _on_copies(self, body: Any, bound: Any) -> Any:
        bound.arguments.update(self._drawn(bound))
        return body(*bound.args, **bound.kwargs)

    def _watch(self, body: Any, bound: Any) -> Any:
        example = self._to_keep(bound)
        if self.listener:
            is_final = sys.modules["hypothesis.control"].current_build_context().is_final
            self.listener("final" if is_final else "shrinking" if self._has_failed else "seeking")
        try:
            result = body(*bound.args, **bound.kwargs)
        except BaseException as error:
            if not type(error).__module__.startswith("hypothesis."):  # Such as an assumption that does not hold.
                self._has_failed = True
                _keep(self._failing, example)
            raise
        _keep(self._passing, example)
        return result

    def _to_keep(self, bound: Any) -> dict[str, Any] | None:
        """What `data()`, `randoms()` and `functions()` give draws more as the test runs, so it cannot be kept."""
        if self._is_replayable:
            with contextlib.suppress(Exception):
                values = bound.arguments.values()
                if not any(type(one).__module__.startswith("hypothesis.") or inspect.isfunction(one) for one in values):
                    return self._drawn(bound)
        self._is_replayable = False
        return None


def _keep(kept: dict[str, dict[str, Any]], example: dict[str, Any] | None) -> None:
    """The first few and the last few: shrinking ends with examples that are all much alike."""
    if example is not None:
        kept.pop(digest := digest_of(example), None)
        kept[digest] = example
        if len(kept) > _KEPT_OF_EACH_KIND:
            del kept[list(kept)[_KEPT_OF_EACH_KIND // 2]]
