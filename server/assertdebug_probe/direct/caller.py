"""Calls the function directly: with the arguments that the cases used, or with generated ones."""

import contextlib
import dis
import inspect
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from types import CellType, CodeType, FunctionType
from typing import Any

from assertdebug_probe.direct.paths import PathWatcher
from assertdebug_probe.direct.seeds import Seeds
from assertdebug_probe.guard.audit_hook import Blocked
from assertdebug_probe.host.places import Places
from assertdebug_probe.process_context import Context
from assertdebug_probe.protocol.direct_operations import Input, Outcome, Recorded, Swap
from assertdebug_probe.rendering.digests import digest_of, digests_by_attribute, literal_of, parts_of
from assertdebug_probe.rendering.render import render
from assertdebug_probe.swap.live_code import FILENAME, LINE_OF_DEF, CannotSwap, LiveCode, LiveFunctions, no_collections
from assertdebug_probe.watchdog import Stopped

_MAX_YIELDS = 1000
_MAX_TIMEOUTS = 4
_MAX_BLOCKS = 5000

_Around = Callable[[], contextlib.AbstractContextManager[None]]


class Caller:
    def __init__(self, context: Context, functions: LiveFunctions, seeds: Seeds) -> None:
        self._context, self._functions, self._seeds = context, functions, seeds
        self._left_behind: dict[str, object] = {}

    def call(self, inputs: Sequence[Input], swap: Swap | None, seconds: float) -> list[Outcome]:
        functions = self._functions
        with contextlib.ExitStack() as stack:
            try:
                watcher = PathWatcher(functions.target.function.__code__, functions.outer["line"])
                around: _Around = contextlib.nullcontext
                if swap and isinstance(live := functions.find_swappable(swap["function"]), LiveCode):
                    stack.enter_context(live.running(swap["text"]))
                    watcher = PathWatcher(live.function.__code__, LINE_OF_DEF)
                elif swap:  # A constant is part of the state, which each call finds restored.
                    around = partial(live.running, swap["text"])
            except (CannotSwap, SyntaxError, ValueError) as error:
                return [Outcome(kind="invalid", shown=str(error))] * len(inputs)
            with functions.state.put_back_afterwards(), no_collections():
                outcomes = list(self._call_each(inputs, seconds, watcher, around))
        skipped = Outcome(kind="invalid", shown="Not called, after several calls that never ended")
        return outcomes + [skipped] * (len(inputs) - len(outcomes))

    def record(self, given: Input, seconds: float) -> Recorded:
        recorder, state = self._context.recorder, self._functions.state

        @contextlib.contextmanager
        def recording() -> Iterator[None]:
            recorder.start([(0, _MAX_BLOCKS)])
            yield

        self._left_behind = {}
        with state.put_back_afterwards():
            state.restore()
            self.call_once(given, seconds, watcher=recording())
            return {"trace": recorder.finish().to_wire(), "effects": parts_of(self._left_behind)}

    def _call_each(
        self, inputs: Sequence[Input], seconds: float, watcher: PathWatcher, around: _Around
    ) -> Iterator[Outcome]:
        timeouts, state = 0, self._functions.state

        def changes(swapped: contextlib.ExitStack) -> list[str]:
            swapped.close()
            return state.changes()

        for serial, given in enumerate(inputs):
            self._context.marks.progress(serial)
            state.restore()
            with contextlib.ExitStack() as swapped:
                swapped.enter_context(around())
                outcome = self.call_once(given, seconds, partial(changes, swapped), watcher)
            if outcome["kind"] != "invalid":
                outcome["lines"], outcome["has_all_lines"] = watcher.lines, watcher.is_whole
            yield outcome
            timeouts += outcome["kind"] == "timeout"
            if timeouts >= _MAX_TIMEOUTS:
                return

    def call_once(
        self,
        given: Input,
        seconds: float,
        state_changes: Callable[[], list[str]] = list,
        watcher: contextlib.AbstractContextManager[None] | None = None,
    ) -> Outcome:
        context = self._context
        self._functions.target.forget_results()
        try:
            with context.watchdog.limit(max(seconds, 1)):
                function, bound = self._bind(given)
                as_given = digests_by_attribute(bound.arguments)
        except BaseException as error:
            return {"kind": "invalid", "shown": render(error)}
        output, result, form = io.StringIO(), None, ""
        context.guard.refusals.clear()
        try:
            with (
                context.watchdog.limit(seconds),
                contextlib.redirect_stdout(output),
                watcher or contextlib.nullcontext(),
            ):
                made = function(*bound.args, **bound.kwargs)
                result = _finish(made)
            form = "a value" if result is made else "a coroutine" if inspect.iscoroutine(made) else "an iterator"
            outcome = Outcome(kind="returned", shown=render(result), literal=literal_of(result))
            outcome["result_digest"] = digest_of(result)
            if type(result) is FunctionType and result.__closure__:
                outcome["captured"] = digest_of([_content(cell) for cell in result.__closure__])
        except (Stopped, MemoryError):
            return {"kind": "timeout"}
        except Blocked as error:
            outcome = {"kind": "blocked", "shown": str(error).removeprefix("The guard refused to ")}
        except BaseException as error:
            outcome = _raised(error, function.__code__, context.places)
        refusals = context.guard.take_refusals()
        self._left_behind = {"result": result, "its result": form, "the output": output.getvalue(), **bound.arguments}
        as_left = digests_by_attribute(bound.arguments)
        changed = [sorted(as_left.items() - as_given.items()), sorted(as_given.keys() - as_left.keys())]
        effects = [form, changed, output.getvalue(), sorted(refusals), state_changes()]
        return {**outcome, "refusals": refusals, "effect_digest": digest_of(effects)}

    def _bind(self, given: Input) -> tuple[FunctionType, inspect.BoundArguments]:
        """The function as it is now, and fresh objects for an input."""
        variables = {} if given["seed"] is None else self._seeds.arguments(given["seed"])
        for name, text in given["arguments"].items():
            if text:
                variables[name] = eval(text, self._functions.target.namespace)
            else:
                variables.pop(name, None)
        function = self._functions.callable_target(variables)
        signature = inspect.signature(function, follow_wrapped=False)
        arguments: Any = {name: variables[name] for name in signature.parameters if name in variables}
        bound = inspect.BoundArguments(signature, arguments)
        signature.bind(*bound.args, **bound.kwargs)
        return function, bound


def _content(cell: CellType) -> object:
    with contextlib.suppress(ValueError):
        return cell.cell_contents
    return None


def _finish(result: Any) -> Any:
    """Runs a coroutine, and drains an iterator into a list."""
    if inspect.isasyncgen(result):
        result = _drain(result)
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return list(islice(result, _MAX_YIELDS)) if isinstance(result, Iterator) else result


async def _drain(generator: Any) -> list[Any]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) >= _MAX_YIELDS:
            break
    return items


def _raised(error: BaseException, code: CodeType, places: Places) -> Outcome:
    last = error.__traceback__
    line = None
    while last and last.tb_next:
        last = last.tb_next
        if last.tb_frame.f_code is code:
            line = last.tb_lineno - code.co_firstlineno
    deliberate = False
    if last and dis.opname[(raiser := last.tb_frame.f_code).co_code[last.tb_lasti]] == "RAISE_VARARGS":
        # A library's `raise` is a crash, as seen from here.
        deliberate = raiser.co_filename == FILENAME or bool(places.project_path(raiser.co_filename))
    name = type(error).__name__
    return {
        "kind": "raised",
        "shown": render(error),
        "exception": name,
        "result_digest": name,
        "deliberate": deliberate,
        "raised_at": line,
    }
