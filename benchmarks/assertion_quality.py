"""How good the assertions are on the HumanEval+ reference solutions, which are sound.

    python -m benchmarks.assertion_quality HumanEvalPlus.jsonl.gz

It needs mutmut, and a POSIX system. The engine sees each function and its docstring. The data set's inputs and
mutmut's mutants only judge the result. For that, the solutions and their mutants run unguarded.
"""

import argparse
import ast
import asyncio
import contextlib
import os
import pickle
import resource
import signal
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from mutmut.mutation.file_mutation import create_mutations, deep_replace

from assertdebug.api import add_assertions, debug
from assertdebug.assertions.adding import ROOM
from assertdebug.assertions.writing import write_assertions
from assertdebug.bench.experiment import Strategy
from assertdebug.bench.rows import read_rows
from assertdebug.bench.strategies import stages_of
from assertdebug.cli.model_choice import model_from
from assertdebug.cli.model_options import add_model_options
from assertdebug.request import Request, StartAtFunction
from assertdebug.source.files import read_source
from assertdebug.source.syntax import loops
from assertdebug.source.targets import find_target, function_node
from assertdebug.values.code import Assertion, Target
from assertdebug.values.settings import Settings

DETECTION_ONLY = Strategy(debugpy=False, search=False, hierarchy=False, repair="none")
SECONDS_AN_INPUT = 0.01
INPUTS_A_MUTANT = 100
TIMEOUTS_A_MUTANT = 3
Behaviour = tuple[str, str]


class TooSlow(BaseException):
    pass


def loaded(text: str, name: str, seconds: float = SECONDS_AN_INPUT) -> Callable[[bytes], Behaviour]:
    """A function from pickled arguments to how the call ended: "returned", "asserted", "raised" or "timeout"."""
    namespace: dict[str, Any] = {}
    exec(compile(text, "<program>", "exec"), namespace)
    asserts = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Assert)]
    assert_lines = {line for node in asserts for line in range(node.lineno, node.end_lineno + 1)}

    def run(arguments: bytes) -> Behaviour:
        try:
            try:
                signal.setitimer(signal.ITIMER_PROF, seconds)
                return "returned", repr(namespace[name](*pickle.loads(arguments)))
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except (TooSlow, MemoryError):
            return "timeout", ""
        except Exception as error:
            frames = traceback.walk_tb(error.__traceback__)
            lines = {line for frame, line in frames if frame.f_code.co_filename == "<program>"}
            return ("asserted" if lines & assert_lines else "raised"), type(error).__name__

    return run


def mutants(target: Target) -> Iterator[Target]:
    module, mutations, *_ = create_mutations(target.path.name, target.source.text)
    for mutation in mutations:
        owner = mutation.contained_by_top_level_function
        if owner is not None and owner.name.value == target.name:
            text = deep_replace(module, mutation.original_node, mutation.mutated_node).code
            yield find_target(replace(target.source, text=text), target.name)


def with_assertions(original: Target, version: Target, assertions: Sequence[Assertion]) -> str:
    lines = {
        a.lineno: b.lineno for a, b in zip(loops(function_node(original)), loops(function_node(version)), strict=True)
    }
    return write_assertions(version, [replace(item, line=lines.get(item.line, 0)) for item in assertions]).after.text


def judge(target: Target, assertions: Sequence[Assertion], inputs: list[Any]) -> tuple[Counter[str], list[str]]:
    """Runs in a process of its own."""

    def too_slow(*_: object) -> None:
        raise TooSlow

    signal.signal(signal.SIGPROF, too_slow)
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    counts, name, patience = Counter[str](), target.name, 10 * SECONDS_AN_INPUT
    reference = loaded(target.source.text, name)
    expected = {given: found for given in map(pickle.dumps, inputs) if (found := reference(given))[0] == "returned"}
    counts.update(inputs=len(expected), slow_inputs=len(set(map(pickle.dumps, inputs))) - len(expected))
    checked = loaded(with_assertions(target, target, assertions), name, patience)
    breaking = [given for given in expected if checked(given)[0] == "asserted"]
    wrong = []
    for assertion in (item for item in assertions if item.origin != "types"):
        alone = loaded(with_assertions(target, target, [assertion]), name, patience)
        breaker = next((given for given in breaking if alone(given)[0] == "asserted"), None)
        counts.update(assertions=1, holding=breaker is None, **{f"from_{assertion.origin}": 1})
        if breaker:
            wrong.append(f"does not hold: {assertion.expression} on {str(pickle.loads(breaker))[:80]}")
    # An assertion that breaks on the reference as well earns nothing on that input.
    fair = [given for given in expected if given not in breaking]
    sample = fair[:: 1 + len(fair) // INPUTS_A_MUTANT]
    for mutant in mutants(target):
        plain, changed = loaded(mutant.source.text, name, 3 * SECONDS_AN_INPUT), {}
        for given in sample:
            if (found := plain(given)) != expected[given]:
                changed[given] = found[0]
                if list(changed.values()).count("timeout") == TIMEOUTS_A_MUTANT:
                    break
        if changed:
            asserted = loaded(with_assertions(target, mutant, assertions), name, 3 * SECONDS_AN_INPUT)
            is_caught = any(asserted(given)[0] == "asserted" for given in changed)
            is_silent = set(changed.values()) == {"returned"}
            counts.update(mutants=1, caught=is_caught, silent=is_silent, silent_caught=is_silent and is_caught)
            counts.update(caught_or_crashed=is_caught or not is_silent)
    return counts, wrong


def measure(row: Any, args: argparse.Namespace) -> Counter[str]:
    counts, notes = Counter(functions=1), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "solution.py")
        path.write_text(row["prompt"] + row["canonical_solution"])
        settings = Settings(sys.executable, args.budget, assertion_density=args.density)
        request = Request(
            StartAtFunction(read_source(path), row["entry_point"]), settings, model_from(args), Path(folder)
        )
        if args.only != "assertions":
            report = asyncio.run(debug(request, stages=stages_of(DETECTION_ONLY)))
            counts.update(not_run=report.outcome == "error")
            for finding in report.findings:
                is_ours = finding.case.origin != "project"
                counts[f"{finding.severity}s" if is_ours else "failing_doctests"] += 1
                notes.append(f"{finding.severity} ({finding.case.origin}): {finding.message[:200]}")
            notes += report.checked * bool(request.model)
        if args.only != "findings":
            report = asyncio.run(add_assertions(request))
            notes += [f"{item.origin} {item.kind}: {item.expression}" for item in report.assertions]
            notes += [*filter(None, [report.error]), *report.warnings, *report.checked * bool(request.model)]
            target = find_target(request.start.source, request.start.where)
            with ProcessPoolExecutor(1) as pool:
                found, wrong = pool.submit(
                    judge, target, report.assertions, row["base_input"] + row["plus_input"]
                ).result()
            counts.update(found)
            notes += wrong
    caught = (
        f" caught {counts['caught']} of {counts['mutants']} ({counts['silent_caught']} of {counts['silent']} silent)"
    )
    print(row["task_id"] + caught * bool(counts["mutants"]), *notes, sep="\n    ", file=sys.stderr)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--density", choices=list(ROOM), default="normal")
    parser.add_argument("--only", choices=["findings", "assertions"])
    parser.add_argument("--first", type=int, default=0, help="the row to start at, from 0")
    parser.add_argument("--every", type=int, default=1, help="take every n-th row")
    parser.add_argument("--budget", type=float, default=120)
    add_model_options(parser)
    args = parser.parse_args()
    rows, total = read_rows(args.dataset.resolve())[args.first :: args.every], Counter[str]()
    # mutmut looks for its settings, or a folder of sources, where it runs.
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as undo:
        undo.callback(os.chdir, Path.cwd())
        Path(folder, "src").mkdir()
        os.chdir(folder)
        for row in rows:
            total.update(measure(row.fields, args))
    print(dict(total))
    for label, part, whole in (
        ("assertions other than type checks that hold on the hidden inputs", "holding", "assertions"),
        ("behaviour-changing mutants that an assertion catches", "caught", "mutants"),
        ("the same, of those that never crash or hang", "silent_caught", "silent"),
        ("mutants that an assertion catches, or that crash or hang", "caught_or_crashed", "mutants"),
    ):
        if total[whole]:
            print(f"{label}: {total[part]} of {total[whole]} ({total[part] / total[whole]:.1%})")


if __name__ == "__main__":
    main()
