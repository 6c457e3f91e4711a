"""Reads code that a model wrote: which function answers for the user's, and what else it needs."""

import ast
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from assertdebug.source.logical_lines import LogicalLine, logical_lines
from assertdebug.source.names import bound_anywhere, names_used
from assertdebug.source.syntax import FunctionNode, body_without_docstring, extent, parameters, parse
from assertdebug.source.targets import all_targets, function_node
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText, TextEdit

_PATH = Path("the reply")
_ELISION = re.compile(
    r"#.*(?:\b(?:rest of (?:the |your )?|(?:existing|remaining|previous|original|your) )"
    r"(?:code|function|method|body|logic|implementation)\b|\b(?:same as before|unchanged)\b|^\W*\.\.\.)",
    re.I,
)


class UnusableCode(Exception):
    """The message says why, in words fit for the user and for the model."""


@dataclass(frozen=True)
class Draft:
    source: SourceText
    statements: list[ast.stmt]

    @staticmethod
    def read(code: str) -> "Draft":
        text = re.sub(r"\r\n?", "\n", code).rstrip() + "\n"
        first = next((line for line in text.split("\n") if line.strip() and not line.lstrip().startswith("#")), "")
        # Dedenting would change the strings that span lines.
        indented = first[:1].isspace()
        source = SourceText(_PATH, f"if 1:\n{text}" if indented else text)
        try:
            body = parse(source).body
        except RunError as error:
            raise UnusableCode(error.cause) from None
        return Draft(source, [*body[0].body, *body[1:]] if indented and isinstance(body[0], ast.If) else body)

    @property
    def functions(self) -> list[Target]:
        return all_targets(self.source)

    def lines(self, statement: ast.stmt) -> list[LogicalLine]:
        first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
        return logical_lines(self.source, first, statement.end_lineno)

    def namesake(self, target: Target) -> Target | None:
        """The last function of this name: a model that shows the faulty one shows it first."""
        named = [function for function in self.functions if function.name == target.name]
        exact = [function for function in named if function.qualname == target.qualname] or [
            function
            for function in named
            if target.qualname.endswith(f".{function.qualname}") or "." not in target.qualname
        ]
        alike = [function for function in exact if _decorators(function) == _decorators(target)]
        accessors = any(name.endswith((".setter", ".deleter")) for function in exact for name in _decorators(function))
        return next(reversed(alike if accessors else exact), None)

    def with_name_of(self, target: Target) -> "Draft":
        """The same draft, after undoing a renaming of the function."""
        if self.namesake(target):
            return self
        taken = {function.name for function in all_targets(target.source)}
        functions = [f for f in self.functions if not any(g != f and g.holds(f.path, f.line) for g in self.functions)]
        fresh = [f for f in functions if f.name not in taken and not f.name.startswith("test") and f.name != "main"]
        called = {name for f in fresh for name in names_used(function_node(f)) - {f.name}}
        count = len(parameters(function_node(target)))
        roots = [f for f in fresh if f.name not in called and len(parameters(function_node(f))) == count]
        if len({function.name for function in roots}) != 1:
            raise UnusableCode(f"The reply has no function named {target.name}.")
        words = (
            (self.source.offset(line.line, len(line.indent)), word)
            for line in logical_lines(self.source)
            for word in line.words
        )
        edits = [TextEdit(at + w.start, at + w.end, target.name) for at, w in words if w.text == roots[0].name]
        return self.edited(edits)

    def with_parameters_of(self, target: Target) -> "Draft":
        """The same draft, after undoing a renaming of parameters. Any other change of signature is refused."""
        written = self.namesake(target)
        if written is None:
            raise UnusableCode(f"The reply has no function named {target.name}.")
        theirs, ours = function_node(written), function_node(target)
        old, new = ([parameter.arg for parameter in parameters(node)] for node in (ours, theirs))
        renamed = {name: wanted for name, wanted in zip(new, old, strict=False) if name != wanted}
        clash = set(renamed.values()) & (names_used(theirs) | set(new))
        if _shape(theirs) != _shape(ours) or clash:
            raise UnusableCode(f"The reply changes the signature of {target.name}, which must stay as it is.")
        edits = [
            TextEdit(start := extent(self.source, node)[0], start + len(name), renamed[name])
            for node in ast.walk(theirs)
            if isinstance(node, ast.Name | ast.arg)
            and (name := node.id if isinstance(node, ast.Name) else node.arg) in renamed
        ]
        return self.edited(edits) if edits else self

    def forgotten_imports(self, source: SourceText) -> list[str]:
        """The standard modules that it uses, as in `heapq.heappush`, and that neither it nor `source` imports."""
        nodes = list(ast.walk(parse(self.source)))
        owners = (node.value for node in nodes if isinstance(node, ast.Attribute))
        modules = {owner.id for owner in owners if isinstance(owner, ast.Name)} & sys.stdlib_module_names
        bound = bound_anywhere(parse(self.source)) | bound_anywhere(parse(source)) if modules else set()
        return [] if "*" in bound else sorted(modules - bound)

    def edited(self, edits: list[TextEdit]) -> "Draft":
        text = self.source.edited(edits).text
        return Draft.read(text.removeprefix("if 1:\n") if self.statements != parse(self.source).body else text)


def is_abridged(written: Target, original: Target) -> bool:
    """Whether the model left out code and wrote a placeholder for it."""
    body = body_without_docstring(function_node(written))
    if all(_is_filler(statement) for statement in body):
        return True
    comments = [match[0].strip() for match in _ELISION.finditer(written.text)]
    shorter = _statement_count(written) < _statement_count(original)
    elided = shorter and any(comment not in original.text for comment in comments)
    return elided or _ellipses(written) > _ellipses(original)


def _decorators(function: Target) -> list[str]:
    return [ast.unparse(decorator) for decorator in function_node(function).decorator_list]


def _shape(function: FunctionNode) -> tuple[object, ...]:
    arguments = function.args
    return type(function), len(parameters(function)), arguments.vararg is None, arguments.kwarg is None


def _is_filler(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Pass) or _is_ellipsis(statement)


def _is_ellipsis(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and node.value.value is ...


def _ellipses(function: Target) -> int:
    return sum(map(_is_ellipsis, ast.walk(function_node(function))))


def _statement_count(function: Target) -> int:
    body = body_without_docstring(function_node(function))
    return sum(isinstance(node, ast.stmt) and not _is_filler(node) for top in body for node in ast.walk(top))
