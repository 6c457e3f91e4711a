"""Reads a row of each published format. A format is known by its fields, never by the file's name."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from assertdebug.bench.checks import examples_in, split_lines_of_asserts, split_test
from assertdebug.bench.extra_inputs import agreement, spell_inputs
from assertdebug.bench.programs import bound_at_top, defines, docstring_of, faulty_lines, with_assumed_imports
from assertdebug.bench.rows import Row
from assertdebug.bench.tasks import AnswerKey

_LIBRARY_TEST_SECONDS = 60.0


@dataclass(frozen=True)
class Published:
    """A row, whatever its format. `stub` is the signature and docstring, if it has them; `program`, the one to mend."""

    key: AnswerKey
    specification: str
    examples: tuple[str, ...]
    full_checks: tuple[str, ...]
    stub: str = ""
    program: str | None = None
    test_classes: str = ""
    bug_kind: str = ""
    faulty_lines: frozenset[int] = frozenset()


def _human_eval(row: Row) -> Published:
    function, stub = row.text("entry_point"), row.text("prompt")
    test = row.text("test")
    if defines(test, "check") and not re.search(r"^check\(", test, re.MULTILINE):
        test += f"\ncheck({function})\n"
    solution = row.text("canonical_solution")
    text = docstring_of(stub, function)
    key = AnswerKey(function, solution if defines(solution, function) else stub + solution, test)
    return Published(key, inspect.cleandoc(text), examples_in(text, function), split_test(test, function), stub)


def _human_eval_et(row: Row) -> Published:
    plain, lines = _human_eval(row), row.texts("test_case_list")
    key = replace(plain.key, test="\n".join([plain.key.test, *lines]))
    return replace(plain, key=key, full_checks=split_test(key.test, key.function))


def _human_eval_plus(row: Row) -> Published:
    plain = _human_eval(row)
    return replace(plain, key=with_extra_inputs(plain.key, row, plain.full_checks))


def _human_eval_fix(row: Row) -> Published:
    plain, declaration = _human_eval(row), row.text("declaration")
    program, reference = declaration + row.text("buggy_solution"), declaration + row.text("canonical_solution")
    return replace(
        plain,
        key=replace(plain.key, reference=reference),
        examples=split_test(row.text("example_test", ""), plain.key.function),
        program=program,
        bug_kind=row.text("bug_type", ""),
        faulty_lines=faulty_lines(program, reference),
    )


def _ldb(row: Row) -> Published:
    plain, given = _human_eval(row), row.texts("given_tests")
    key = plain.key
    if "[c++]" in plain.stub:
        # A translation's prompt shows worked examples first, and ends with the program to translate.
        original = plain.stub.rpartition("[c++]")[2].partition("[python]")[0].strip()
        plain = replace(plain, stub="", specification=f"Do what this C++ function does:\n{original}")
    test = with_assumed_imports(key.test, provided=bound_at_top(key.reference))
    return replace(
        plain,
        key=replace(key, reference=with_assumed_imports(key.reference), test=test),
        examples=split_lines_of_asserts(given, key.function),
        program=with_assumed_imports(row.text("solution"), *given),
    )


def _mbpp(row: Row) -> Published:
    code, lines, setup = row.text("code"), row.texts("test_list"), row.text("test_setup_code", "")
    called = re.findall(r"(\w+)\s*\(", "\n".join(lines))
    function = next((name for name in called if defines(code, name)), None)
    if function is None:
        raise row.error('"test_list" calls no function that "code" defines')
    checks = split_lines_of_asserts(lines, function, setup)
    return Published(AnswerKey(function, code, "\n".join([setup, *lines])), row.text("text"), checks[:1], checks)


def _mbpp_plus(row: Row) -> Published:
    function, lines = row.text("entry_point"), row.text("prompt").strip().strip('"').strip().splitlines()
    shown = [line for line in lines if line.startswith("assert ")]
    imports = "import math" if any("math." in line for line in shown) else ""
    examples = split_lines_of_asserts(shown, function, imports)
    full = split_test(row.text("assertion"), function)
    # As in EvalPlus, the inputs alone judge: "assertion" may fix an order that the task leaves open.
    key = with_extra_inputs(AnswerKey(function, row.text("canonical_solution"), ""), row, full)
    key = replace(key, agreement=agreement(examples, function))
    return Published(key, "\n".join(line for line in lines if line not in shown), examples, full)


def _big_code_bench(row: Row) -> Published:
    renamed = {"prompt": row.text("complete_prompt")} if "complete_prompt" in row.fields else {}
    plain = _human_eval(replace(row, fields=row.fields | renamed))
    key = replace(plain.key, cpu_seconds=_LIBRARY_TEST_SECONDS)
    return replace(plain, key=key, full_checks=(), test_classes=key.test)


def with_extra_inputs(key: AnswerKey, row: Row, checks: tuple[str, ...]) -> AnswerKey:
    """Adds the inputs of an EvalPlus row. The answers to them come from `key`'s own reference."""
    inputs = row.argument_lists("base_input") + row.argument_lists("plus_input")
    tolerance = row.fields.get("atol") or 0.0
    if not isinstance(tolerance, int | float):
        raise row.error('"atol" should be a number')
    spelled = spell_inputs(inputs, checks, key.function)
    return replace(key, inputs=spelled, tolerance=tolerance, agreement=agreement((), key.function))


@dataclass(frozen=True)
class Format:
    name: str
    marks: frozenset[str]
    read: Callable[[Row], Published]


HUMAN_EVAL_FIX = Format("HumanEvalFix", frozenset({"buggy_solution"}), _human_eval_fix)
# The first that fits wins, so a variant comes before the set that it extends.
_FORMATS = (
    HUMAN_EVAL_FIX,
    Format("LDB", frozenset({"given_tests"}), _ldb),
    Format("MBPP+", frozenset({"plus_input", "assertion"}), _mbpp_plus),
    Format("HumanEval+", frozenset({"plus_input"}), _human_eval_plus),
    Format("HumanEval-ET", frozenset({"test_case_list"}), _human_eval_et),
    Format("MBPP", frozenset({"test_list"}), _mbpp),
    Format("BigCodeBench", frozenset({"complete_prompt"}), _big_code_bench),
    Format("BigCodeBench", frozenset({"prompt", "libs"}), _big_code_bench),
    Format("HumanEval", frozenset({"prompt", "entry_point"}), _human_eval),
)


def format_of(row: Row) -> Format:
    for known in _FORMATS:
        if known.marks <= row.fields.keys():
            return known
    raise row.error(
        f"no known data set has the fields {', '.join(list(row.fields)[:12]) or '(none)'}",
        f"Give a file in the format of {', '.join(dict.fromkeys(known.name for known in _FORMATS))}.",
    )
