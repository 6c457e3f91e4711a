"""Calls the function directly: with the arguments that the cases used, or with generated ones."""

import contextlib
import copy
import dis
import inspect
import io
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

from assertdebug_probe.context import Context
from assertdebug_probe.digests import digest_of, literal_of
from assertdebug_probe.guard import Blocked
from assertdebug_probe.live_code import FILENAME, CannotSwap, live_code, live_functions, nested_code, no_collections
from assertdebug_probe.render import render
from assertdebug_probe.watchdog import Stopped
from assertdebug_probe.wire import Json

_MAX_SEEDS = 200
_MAX_SEEDS_A_CASE = 40
_MAX_YIELDS = 1000
_MAX_TIMEOUTS = 4


@lru_cache(maxsize=1)
def kept_arguments(context: Context) -> list[dict[str, Any]]:
    """The arguments of each seed, by its number."""
    return []


def _target_code(context: Context) -> CodeType:
    """The target's code as it is now: the outer function's, or that of the nested function with its name."""
    code = live_code(context).function.__code__
    for name in context.setup["outer"]["inner_names"]:
        code = next(inner for path, inner in nested_code(code) if path and inner.co_name == name)
    return code


def parameter_names(context: Context) -> list[str]:
    return list(inspect.signature(_function(context, _target_code(context), {})).parameters)


def seeds(context: Context, skip: Sequence[int] = ()) -> list[Json]:
    """Runs the cases, and keeps a copy of the arguments of their outermost calls to the function."""
    code, kept = _target_code(context), kept_arguments(context)
    found: list[Json] = []
    kept.clear()
    if (state := live_functions(context).state).changes():
        context.leave_fixtures(None)  # They must set again what they had set.
        state.restore()
    names = parameter_names(context)
    seen: set[str] = set()
    for number, runnable in enumerate(context.cases):
        if number in skip:
            continue
        first = len(found)

        def spy(frame: FrameType, event: str, argument: object, first: int = first) -> None:
            if frame.f_code is not code or len(found) - first >= _MAX_SEEDS_A_CASE or _is_inner_call(frame):
                return
            with contextlib.suppress(Exception):
                variables = frame.f_locals
                arguments = copy.deepcopy({name: variables[name] for name in (*names, *code.co_freevars)})
                if (digest := digest_of(arguments)) not in seen:
                    seen.add(digest)
                    kept.append(arguments)
                    literals = {name: text for name in names if (text := literal_of(arguments[name]))}
                    shown = {name: render(arguments[name]) for name in names}
                    found.append({"arguments": literals, "shown": shown, "digest": digest})

        live_code(context).forget_results()
        status = "failed"
        with contextlib.suppress(Stopped), context.watchdog.limit(context.setup["case_seconds"]):
            sys.settrace(spy)
            try:
                status = runnable.run(lambda *_: None)
            finally:
                sys.settrace(None)
        for seed in found[first:]:
            seed.update(case=number, passed=status == "passed")
        if len(found) >= _MAX_SEEDS:
            break
    return found


def _is_inner_call(frame: FrameType) -> bool:
    """A recursive call, or a generator that resumes."""
    if frame.f_lineno > frame.f_code.co_firstlineno and frame.f_code.co_flags & (
        inspect.CO_GENERATOR | inspect.CO_COROUTINE
    ):
        return True
    return any(outer.f_code is frame.f_code for outer, _ in traceback.walk_stack(frame.f_back))


def _function(context: Context, code: CodeType, variables: dict[str, Any]) -> FunctionType:
    live = live_code(context)
    if code is live.function.__code__:
        return live.function
    closure = tuple(CellType(variables.get(name)) for name in code.co_freevars)
    function = FunctionType(code, live.namespace, code.co_name, None, closure)
    if code.co_name in code.co_freevars:
        closure[code.co_freevars.index(code.co_name)].cell_contents = function
    return function


def call(context: Context, inputs: list[Json], swap: Json | None, seconds: float) -> list[Json]:
    """Each call starts from the modules' first state. After a few endless calls, the rest are not made."""
    functions = live_functions(context)
    outcomes: list[Json] = []
    with contextlib.ExitStack() as stack:
        try:
            live_code(context)
            if swap:
                live = functions.find(swap["function"])
                stack.enter_context(live.swapped(live.compile(swap["text"])))
        except (CannotSwap, SyntaxError, ValueError) as error:
            return [{"kind": "invalid", "shown": str(error)}] * len(inputs)
        stack.enter_context(functions.state.put_back_afterwards())
        stack.enter_context(no_collections())
        timeouts = 0
        for serial, given in enumerate(inputs):
            if timeouts >= _MAX_TIMEOUTS:
                outcomes.append({"kind": "invalid", "shown": "Not called, after several calls that never ended"})
                continue
            context.marks.progress(serial)
            functions.state.restore()
            outcomes.append(call_once(context, given, seconds, functions.state.changes))
            timeouts += outcomes[-1]["kind"] == "timeout"
    return outcomes


def bind(context: Context, given: Json) -> tuple[FunctionType, inspect.BoundArguments]:
    """The function as it is now, and fresh objects for an input."""
    variables = {} if given["seed"] is None else copy.deepcopy(kept_arguments(context)[given["seed"]])
    variables |= {name: eval(text, live_code(context).namespace) for name, text in given["arguments"].items()}
    function = _function(context, _target_code(context), variables)
    signature = inspect.signature(function, follow_wrapped=False)
    arguments: Any = {name: variables[name] for name in signature.parameters if name in variables}
    bound = inspect.BoundArguments(signature, arguments)
    signature.bind(*bound.args, **bound.kwargs)
    return function, bound


def call_once(context: Context, given: Json, seconds: float, state_changes: Callable[[], list[str]] = list) -> Json:
    live_code(context).forget_results()
    try:
        with context.watchdog.limit(max(seconds, 1)):
            function, bound = bind(context, given)
    except BaseException as error:
        return {"kind": "invalid", "shown": render(error)}
    output = io.StringIO()
    context.guard.refusals.clear()
    try:
        with context.watchdog.limit(seconds), contextlib.redirect_stdout(output):
            result = finish(function(*bound.args, **bound.kwargs))
        outcome = {"kind": "returned", "shown": render(result), "literal": literal_of(result)}
        outcome["result_digest"] = digest_of(result)
    except (Stopped, MemoryError):
        return {"kind": "timeout"}
    except Blocked as error:
        outcome = {"kind": "blocked", "shown": str(error).removeprefix("The guard refused to ")}
    except BaseException as error:
        outcome = _raised(context, error, function.__code__)
    refusals = context.guard.take_refusals()
    effects = [digest_of(dict(bound.arguments)), output.getvalue(), sorted(refusals), state_changes()]
    return {**outcome, "refusals": refusals, "effect_digest": digest_of(effects)}


def finish(result: Any) -> Any:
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


def _raised(context: Context, error: BaseException, code: CodeType) -> Json:
    last = error.__traceback__
    line = None
    while last and last.tb_next:
        last = last.tb_next
        if last.tb_frame.f_code is code:
            line = last.tb_lineno - code.co_firstlineno
    deliberate = False
    if last and dis.opname[(raiser := last.tb_frame.f_code).co_code[last.tb_lasti]] == "RAISE_VARARGS":
        # A library's `raise` is a crash, as seen from here.
        deliberate = raiser.co_filename == FILENAME or bool(context.places.project_path(raiser.co_filename))
    name = type(error).__name__
    return {
        "kind": "raised",
        "shown": render(error),
        "exception": name,
        "result_digest": name,
        "deliberate": deliberate,
        "raised_at": line,
    }
