"""Reads assertions and tests out of a model's reply, however it laid them out."""

import ast
import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from assertdebug.assertions import function_parts
from assertdebug.assertions.relations.influence import bound_at_the_exit
from assertdebug.assertions.side_effects import objection_to, side_effect
from assertdebug.inputs.literals import parse_expression
from assertdebug.llm.replies import code_blocks
from assertdebug.source.names import all_names, free_names, mutated, rebound
from assertdebug.source.syntax import FunctionNode, loops, parse
from assertdebug.source.targets import function_node
from assertdebug.values.cases import Case
from assertdebug.values.code import Assertion, Target

_MOST_READ = 40
_LONGEST_STATEMENT_LINES = 12
_ASSERT = re.compile(r"[\s>*\-\d.`]*((?:assert\b|self\.assert[A-Z]).*?)`*\s*")
_UNITTEST_CHECKS = {
    "assertEqual": "({}) == ({})",
    "assertListEqual": "({}) == ({})",
    "assertNotEqual": "({}) != ({})",
    "assertAlmostEqual": "abs(({}) - ({})) < 1e-7",
    "assertIn": "({}) in ({})",
    "assertIsNone": "({}) is None",
    "assertTrue": "({})",
    "assertFalse": "not ({})",
}
_RAISES = re.compile(r"with (?:pytest\.raises|raises|self\.assertRaises)\(([\w.]+).*?\):\s*(.*\S)")
_HEADING = re.compile(r"(?i)\s*#.*?\b(input|output|loop|invariant|precondition|postcondition)s?\b\D*(\d*)")


class _Heading(NamedTuple):
    """Under one about a loop, `loop_number` is that loop's, or 0."""

    loop_number: int | None = None
    is_output: bool = False


def assertions_in(target: Target, reply: str, pure: frozenset[str] = frozenset()) -> tuple[list[Assertion], list[str]]:
    """Those that pass vetting, and why each of the others does not."""
    function, helpers = function_node(target), _helpers(reply, target.name)
    accepted, refusals = [], []
    for text, statement, heading in _asserts(reply):
        assertion = statement and _placed(function, statement, heading, helpers)
        objection = (
            objection_to(assertion.expression, assertion.helpers, pure) if assertion else "it is not valid Python"
        )
        if assertion and not objection:
            accepted.append(assertion)
        else:
            refusals.append(f"`{text}`: {objection}")
    return list({(item.expression, item.line): item for item in accepted}.values()), list(dict.fromkeys(refusals))


def called_in(reply: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])([A-Za-z_]\w*)\(", reply))


def tests_in(target: Target, reply: str, pure: frozenset[str] = frozenset()) -> list[Case]:
    """Each `assert` or `raises` that calls the function, and nothing else that could have side effects."""
    classes = {node.name for node in parse(target.source).body if isinstance(node, ast.ClassDef)}

    def is_harmless(code: str) -> bool:
        # To the vetting, a call of the method is a call of a known function.
        plain = parse_expression(re.sub(rf"\.{re.escape(target.name)}\(", ".count(", code))
        return (
            f"{target.name}(" in code and plain is not None and not side_effect(plain, {target.name, *classes, *pure})
        )

    claims = (ast.unparse(statement.test) for _, statement, _ in _asserts(reply) if statement)
    cases = [Case.example(code, "model") for code in claims if is_harmless(code)]
    cases += [_raising(call, error) for error, call in _RAISES.findall(reply)[:_MOST_READ] if is_harmless(call)]
    return list(dict.fromkeys(cases))


def _raising(call: str, error: str) -> Case:
    code = f"try:\n    {call}\nexcept {error}:\n    pass\nelse:\n    assert False, 'it does not raise {error}'"
    return Case("example", f"{call} raises {error}", code, "model")


def _asserts(reply: str) -> Iterator[tuple[str, ast.Assert | None, _Heading]]:
    """Each statement's text and tree, and the heading above it."""
    lines, heading, count = reply.splitlines(), _Heading(), 0
    for index, line in enumerate(lines):
        if words := _HEADING.match(line):
            loop_number = int(words[2] or 0) if words[1].lower() in ("loop", "invariant") else None
            heading = _Heading(loop_number, words[1].lower() in ("output", "postcondition"))
        elif (found := _ASSERT.fullmatch(line)) and count < _MOST_READ:
            count += 1
            texts = (
                "\n".join([found[1], *lines[index + 1 : index + size]]) for size in range(1, _LONGEST_STATEMENT_LINES)
            )
            statement = next((node for text in texts for node in _statements(text)[:1]), None)
            yield found[1][:120], _as_assert(statement), heading


def _as_assert(statement: ast.stmt | None) -> ast.Assert | None:
    """Models write unittest's checks even when asked for plain asserts."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(attr=name), arguments)) if form := _UNITTEST_CHECKS.get(name):
            if len(arguments) >= form.count("{}"):
                statement = next(iter(_statements(f"assert {form.format(*map(ast.unparse, arguments))}")), None)
    return statement if isinstance(statement, ast.Assert) else None


def _statements(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(textwrap.dedent(text)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _helpers(reply: str, name: str) -> dict[str, str]:
    nodes = (node for block in code_blocks(reply) for statement in _statements(block) for node in ast.walk(statement))
    found = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name != name:
            # Its hints may name types that the file does not import.
            node.returns = None
            for argument in (inner for inner in ast.walk(node) if isinstance(inner, ast.arg)):
                argument.annotation = None
            found[node.name] = ast.unparse(node)
    return found


def _placed(function: FunctionNode, statement: ast.Assert, heading: _Heading, helpers: dict[str, str]) -> Assertion:
    """The names in it tell its kind more reliably than a small model's headings do."""
    expression, every, loop_number = function_parts.unparsed(statement.test), loops(function), heading.loop_number
    names, parameters = set(free_names(statement.test)), function_parts.parameter_names(function)
    own = names & rebound(function) - set(parameters)
    returned = {ast.unparse(node.value) for node in function_parts.returns(function) if node.value}
    reason = (
        statement.msg.value if isinstance(statement.msg, ast.Constant) and isinstance(statement.msg.value, str) else ""
    )
    needed = [text for name, text in helpers.items() if name in names and name not in all_names(function)]
    attributes = sorted(function_parts.attributes_in(function))
    given = [*(name for name in attributes if re.fullmatch(r"self\.\w+", name)), *parameters]
    saved, olds = function_parts.saved_values(function, given), {function_parts.old_name(name): name for name in given}
    needed += [saved.get(name, f"{old} = {name}") for old, name in olds.items() if old in names]
    changing = [loop for loop in every if names & (rebound(loop) | mutated(loop))]
    at_the_exit = {"result", *returned, *(bound_at_the_exit(function) if heading.is_output else ())}
    if changing and (loop_number is not None or own - at_the_exit):
        loop = every[loop_number - 1] if loop_number and loop_number <= len(every) else changing[-1]
        return Assertion("invariant", expression, loop.lineno, "model", reason, "\n".join(needed))
    is_of_a_change = heading.is_output and bool(names & {"self", *mutated(function)})
    if "result" in names or own or is_of_a_change or any(name.startswith("old_") for name in names):
        expression = function_parts.renamed(expression, dict.fromkeys(own & returned, "result"))
        return Assertion("output", expression, 0, "model", reason, "\n".join(needed))
    return Assertion("input", expression, 0, "model", reason, "\n".join(needed))
