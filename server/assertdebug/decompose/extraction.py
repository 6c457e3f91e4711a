"""Moves the lines of one cut into a helper, and leaves a call in their place."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count

from assertdebug.decompose.annotations import Hints
from assertdebug.decompose.cuts import Cut, Jump
from assertdebug.decompose.outline import Outline, first_line
from assertdebug.decompose.placement import placement_for
from assertdebug.source.layout import line_length
from assertdebug.source.names import declared, names_used
from assertdebug.source.syntax import extent, text_of
from assertdebug.values.text import SourceText


@dataclass(frozen=True)
class Extraction:
    """`origins` has, for each line of `source`, the line that it was before; None for a new line."""

    source: SourceText
    origins: tuple[int | None, ...]
    helper_line: int
    call_lines: int


def extract(
    outline: Outline, cut: Cut, name: str, docstring: str = "", seen: Mapping[str, str] | None = None
) -> Extraction:
    source, placement = outline.source, placement_for(outline.target)
    writer = _Writer(outline, cut, name, Hints(outline, cut, seen))
    moved = outline.lines_of(cut.region)
    gap: list[tuple[str, int | None]] = [(source.newline, None)] * (1 if placement.indent else 2)
    helper = writer.helper(docstring)
    lines: list[tuple[str, int | None]] = [(text, number) for number, text in enumerate(source.lines, 1)]
    if not source.text.endswith(("\n", "\r")):
        lines[-1] = (lines[-1][0] + source.newline, len(lines))
    call: list[tuple[str, int | None]] = [(text + source.newline, None) for text in writer.call()]
    lines[moved.start - 1 : moved.stop - 1] = call
    at = placement.line - 1 + (len(call) - len(moved) if placement.follows_function else 0)
    lines[at:at] = gap + helper if placement.follows_function else helper + gap
    helper_line = at + 1 + (len(gap) if placement.follows_function else 0) + placement.is_class_method
    text = "".join(text for text, _ in lines)
    return Extraction(replace(source, text=text), tuple(origin for _, origin in lines), helper_line, len(call))


def reindented(line: str, old: str, new: str) -> str:
    """A comment or a continuation line may be indented less than its block; it keeps what room there is."""
    if not line.strip():
        return line.lstrip(" \t")
    if line.startswith(old):
        return new + line[len(old) :]
    return new + line.lstrip(" \t") if line.startswith(new) and len(new) < len(old) else line


class _Writer:
    def __init__(self, outline: Outline, cut: Cut, name: str, hints: Hints) -> None:
        self.hints = hints
        self.outline, self.source, self.cut, self.name = outline, outline.source, cut, name
        self.placement = placement_for(outline.target)
        self.arguments = [variable for variable in cut.inputs if variable != self.placement.receiver]
        outer = self.source.indent(outline.target.line)
        self.step = self.source.indent(first_line(outline.body[0])).removeprefix(outer)
        self.indent = self.source.indent(cut.region.first_line)
        self.width = line_length(self.source)

    def call(self) -> list[str]:
        cut, inner = self.cut, self.indent + self.step
        if cut.shape == "flag":
            test = self._calling("if " if flag_on_leaving(cut) else "if not ", ":", as_operand=True)
            return [*test, inner + text_of(self.source, cut.leaving[0])]
        if cut.shape == "optional":
            result = self._unused("result")
            return [*self._calling(f"{result} = "), f"{self.indent}if {result} is not None:", f"{inner}return {result}"]
        if cut.shape == "tail" and cut.returns_value:
            return self._calling("return ", as_operand=True)
        if cut.shape == "tail" and not cut.ends_function:
            return [*self._calling(""), f"{self.indent}return"]
        return self._calling(f"{', '.join(cut.outputs)} = " if cut.outputs else "")

    def helper(self, docstring: str) -> list[tuple[str, int | None]]:
        inner, newline = self.placement.indent + self.step, self.source.newline
        opening = self._signature()
        if docstring:
            opening.append(f'{inner}"""{docstring}"""')
        for keyword, kind in (("global", ast.Global), ("nonlocal", ast.Nonlocal)):
            if names := declared(self.outline.function, kind) & self._outer_writes():
                opening.append(f"{inner}{keyword} {', '.join(sorted(names))}")
        closing = self._on_finishing()
        lines: list[tuple[str, int | None]] = [(text + newline, None) for text in opening]
        for number, text in self._body().items():
            lines.append(
                (text if number in self.outline.string_lines else reindented(text, self.indent, inner), number)
            )
        if self.cut.falls_through and closing != "return":
            lines.append((inner + closing + newline, None))
        return lines

    def _outer_writes(self) -> set[str]:
        """What the helper must declare: names that it rebinds, and globals that an enclosing function may hide."""
        nested = self.placement.indent and not self.placement.receiver
        read = {node.id for node in self.cut.region.nodes if isinstance(node, ast.Name)} if nested else set()
        return read | self.cut.written

    def _body(self) -> dict[int, str]:
        numbers = self.outline.lines_of(self.cut.region)
        lines = {number: self.source.line(number) + self.source.newline for number in numbers}
        rewritten: dict[Jump, str] = dict.fromkeys(self.cut.finishing, self._on_finishing())
        if self.cut.shape == "flag":
            rewritten |= dict.fromkeys(self.cut.leaving, f"return {flag_on_leaving(self.cut)}")
        for jump in sorted(rewritten, key=lambda jump: -jump.col_offset):
            start, end = (offset - self.source.offset(jump.lineno) for offset in extent(self.source, jump))
            lines[jump.lineno] = lines[jump.lineno][:start] + rewritten[jump] + lines[jump.lineno][end:]
        return lines

    def _on_finishing(self) -> str:
        if self.cut.shape == "flag":
            return f"return {not flag_on_leaving(self.cut)}"
        return "return None" if self.cut.shape == "optional" else f"return {', '.join(self.cut.outputs)}".strip()

    def _signature(self) -> list[str]:
        hints, placement = self.hints, self.placement
        names = [f"{name}: {hint}" if (hint := hints.of_parameter(name)) else name for name in self.arguments]
        result = hints.of_result()
        return [f"{placement.indent}@classmethod"] * placement.is_class_method + self._wrapped(
            placement.indent,
            f"{'async ' * self.cut.awaits}def {self.name}(",
            [placement.receiver, *names] if placement.receiver else names,
            f") -> {result}:" if result else "):",
        )

    def _calling(self, before: str, after: str = "", as_operand: bool = False) -> list[str]:
        callee = f"{self.placement.receiver}.{self.name}" if self.placement.receiver else self.name
        if self.cut.yields:
            callee, after = f"{'(' * as_operand}yield from {callee}", ")" * as_operand + after
        elif self.cut.awaits:
            callee = f"await {callee}"
        return self._wrapped(self.indent, f"{before}{callee}(", self.arguments, f"){after}")

    def _wrapped(self, indent: str, opening: str, items: Sequence[str], closing: str) -> list[str]:
        joined, inner = ", ".join(items), indent + self.step
        if not items or len(indent + opening + joined + closing) <= self.width:
            return [indent + opening + joined + closing]
        middle = [inner + joined] if len(inner + joined) <= self.width else [f"{inner}{item}," for item in items]
        return [indent + opening, *middle, indent + closing]

    def _unused(self, name: str) -> str:
        used = names_used(self.outline.function)
        used |= self.outline.flow.variables
        choices = chain((name, f"early_{name}"), (f"{name}_{number}" for number in count(2)))
        return next(choice for choice in choices if choice not in used)


def flag_on_leaving(cut: Cut) -> bool:
    """A helper that stands for `return False` or `return None` reads best if it answers False there too."""
    jump = cut.leaving[0]
    return not (isinstance(jump, ast.Return) and isinstance(jump.value, ast.Constant) and not jump.value.value)
