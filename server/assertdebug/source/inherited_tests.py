"""Finds the ids under which a test runs: one in a mixin or a base class runs in each class that inherits it."""

import ast
import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from assertdebug.source.discovery import imported_words
from assertdebug.source.syntax import FunctionNode, last_name, parse
from assertdebug.values.code import Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import SourceText


@dataclass(frozen=True)
class _Class:
    path: Path
    names: tuple[str, ...]
    node: ast.ClassDef

    @property
    def bases(self) -> list[str]:
        return [last_name(base) for base in self.node.bases]

    def defines(self, method: str) -> bool:
        return any(isinstance(one, FunctionNode) and one.name == method for one in self.node.body)


def ids_of(test: Target, texts_of_tests: Mapping[Path, str]) -> list[str]:
    """It goes by the names of classes, and by pytest's usual rules for what is collected."""
    *owner, method = test.qualname.split(".")
    texts = {**texts_of_tests, test.path: test.source.text}
    family = [one for one in _classes(test.source) if list(one.names) == owner][:1]
    for known in family:
        heirs = (one for one in _heirs(known, texts) if not one.defines(method))
        family.extend(one for one in heirs if all((one.path, one.names) != (two.path, two.names) for two in family))
    collected = [(one.path, *one.names) for one in family if _is_collected(one, family)]
    return ["::".join(map(str, (*place, method))) for place in collected or [(test.path, *owner)]]


def _heirs(parent: _Class, texts: Mapping[Path, str]) -> Iterator[_Class]:
    for path, text in texts.items():
        if path == parent.path or (parent.node.name in text and parent.path.stem in imported_words(text)):
            with contextlib.suppress(RunError):
                yield from (one for one in _classes(SourceText(path, text)) if parent.node.name in one.bases)


def _classes(source: SourceText) -> Iterator[_Class]:
    def within(body: list[ast.stmt], outer: tuple[str, ...]) -> Iterator[_Class]:
        for node in (one for one in body if isinstance(one, ast.ClassDef)):
            yield _Class(source.path, (*outer, node.name), node)
            yield from within(node.body, (*outer, node.name))

    return within(parse(source).body, ())


def _is_collected(one: _Class, family: list[_Class]) -> bool:
    """A class from which none inherits is there to run, whatever its name."""
    has_heirs = any(one.node.name in other.bases for other in family if other is not one)
    strangers = {*one.bases, *family[0].bases} - {other.node.name for other in family} - {"object", "ABC", "Generic"}
    may_be_a_test_case = any(not base.endswith("Mixin") for base in strangers)
    is_switched_off = any(ast.unparse(line) == "__test__ = False" for line in one.node.body if type(line) is ast.Assign)
    in_sight = all(name.startswith("Test") for name in one.names[:-1])
    return (
        in_sight and not is_switched_off and (one.node.name.startswith("Test") or may_be_a_test_case or not has_heirs)
    )
