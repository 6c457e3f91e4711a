"""Reads type hints as shapes, following the aliases and classes of the same file."""

import ast
from typing import Any

from assertdebug.inputs.literals import Opaque, parse_expression, value_of
from assertdebug.inputs.shapes import Among, Collection, Number, Record, Shape, Table, either
from assertdebug.inputs.string_shapes import Bytes, Text
from assertdebug.source.syntax import last_name

_ATOMS: dict[str, Shape] = {
    "int": Number(int),
    "float": Number(float),
    "bool": Among((False, True)),
    "str": Text(),
    "bytes": Bytes(Text()),
}
_DAYS = ("2024, 1, 31", "2024, 2, 29", "2024, 3, 1", "2024, 3, 9", "2024, 3, 10", "2023, 12, 31", "2025, 6, 16")
_SAMPLES = {
    "Decimal": ("'1'", "'0'", "'2.50'", "'19.99'", "'0.005'", "'100'", "'-3.25'", "'12345.678'"),
    "Fraction": ("1", "0", "1, 3", "7, 2", "-2, 5"),
    "date": _DAYS,
    "datetime": (*(f"{day}, 9, 30" for day in _DAYS), "2024, 3, 1", "2024, 2, 29, 23, 59, 59"),
    "timedelta": ("days=1", "", "seconds=90", "hours=36", "days=30", "days=-1"),
}
"""The arguments with which to make the standard library's usual values."""
_COLLECTIONS: dict[str, type] = {
    **dict.fromkeys(("list", "List", "Sequence", "MutableSequence", "Iterable", "Collection"), list),
    **dict.fromkeys(("set", "Set", "AbstractSet", "MutableSet"), set),
    **dict.fromkeys(("frozenset", "FrozenSet"), frozenset),
    **dict.fromkeys(("tuple", "Tuple"), tuple),
}
_TABLES = ("dict", "Dict", "Mapping", "MutableMapping")
_DEEPEST = 6


class Hints:
    """`guessed` turns true once a shape needed a guess, as the items of a bare `list` do."""

    def __init__(self, module: ast.Module) -> None:
        self.guessed = False
        self._definitions: dict[str, Any] = {}
        for node in module.body:
            match node:
                case ast.ClassDef(name=name):
                    self._definitions[name] = node
                case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                    self._definitions[name] = node.value
                case _ if type(node).__name__ == "TypeAlias":
                    self._definitions[vars(node)["name"].id] = vars(node)["value"]

    def shape(self, hint: ast.expr | None, depth: int = 0) -> Shape | None:
        if hint is None or depth > _DEEPEST:
            return None
        match hint:
            case ast.Constant(value=None):
                return Among((None,))
            case ast.Constant(value=str(text)):
                return self.shape(parse_expression(text), depth + 1)
            case ast.BinOp(left=left, op=ast.BitOr(), right=right):
                return self._union([left, right], depth)
            case ast.Call(args=[_, base]) if last_name(hint) == "NewType":
                return self.shape(base, depth + 1)
            case ast.Call() if last_name(hint) == "TypeVar":
                return self._item([], 0, depth)
            case ast.Name(id=name) if name in self._definitions:
                found = self._definitions[name]
                return (
                    self._instance(found, depth + 2)
                    if isinstance(found, ast.ClassDef)
                    else self.shape(found, depth + 1)
                )
            case ast.Subscript(slice=inner):
                return self._generic(last_name(hint), inner.elts if isinstance(inner, ast.Tuple) else [inner], depth)
        if samples := _SAMPLES.get(last_name(hint)):
            return Among(tuple(Opaque(f"{ast.unparse(hint)}({arguments})") for arguments in samples))
        return _ATOMS.get(last_name(hint)) or self._generic(last_name(hint), [], depth)

    def _generic(self, name: str, arguments: list[ast.expr], depth: int) -> Shape | None:
        if name in ("Optional", "Union"):
            return self._union(arguments + [ast.Constant(None)] * (name == "Optional"), depth)
        if name == "Literal" and arguments:
            return Among(tuple(map(value_of, arguments)))
        if name in ("Annotated", "Final") and arguments:
            return self.shape(arguments[0], depth)
        if name in ("Any", "object"):
            return self._item([], 0, depth)
        if name in _TABLES:
            key, value = self._item(arguments, 0, depth), self._item(arguments, 1, depth)
            return Table(key, value) if key and value else None
        if _COLLECTIONS.get(name) is tuple and arguments and value_of(arguments[-1]) is not ...:
            return self._record(tuple, list(enumerate(arguments)), depth)
        item = self._item(arguments, 0, depth) if name in _COLLECTIONS else None
        return Collection(_COLLECTIONS[name], item) if item else None

    def _item(self, arguments: list[ast.expr], index: int, depth: int) -> Shape | None:
        if index < len(arguments):
            return self.shape(arguments[index], depth + 1)
        self.guessed = True
        return Number(int)

    def _union(self, members: list[ast.expr], depth: int) -> Shape | None:
        return either([shape for member in members if (shape := self.shape(member, depth))])

    def _record(self, kind: type | str, hints: list[tuple[Any, Any]], depth: int) -> Shape | None:
        fields = tuple((name, shape) for name, hint in hints if (shape := self.shape(hint, depth + 1)))
        return Record(kind, fields) if len(fields) == len(hints) else None

    def _instance(self, definition: ast.ClassDef, depth: int) -> Shape | None:
        marks = {last_name(node) for node in (*definition.bases, *definition.decorator_list)}
        if any(mark.endswith(("Enum", "Flag")) for mark in marks):
            names = [last_name(node.targets[0]) for node in definition.body if isinstance(node, ast.Assign)]
            members = tuple(Opaque(f"{definition.name}.{name}") for name in names if not name.startswith("_"))
            return Among(members) if members else None
        fields = self._constructor_hints(definition, marks, depth)
        if not fields:
            return None if fields is None else Among((Opaque(f"{definition.name}()"),))
        return self._record(dict if "TypedDict" in marks else definition.name, fields, depth)

    def _constructor_hints(self, definition: ast.ClassDef, marks: set[str], depth: int) -> list[tuple[str, Any]] | None:
        for node in definition.body:
            if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                named = node.args.args[1:]
                required = len(named) - len(node.args.defaults)
                return [
                    (parameter.arg, parameter.annotation)
                    for index, parameter in enumerate(named)
                    if index < required or self.shape(parameter.annotation, depth + 1)
                ]
        if marks & {"dataclass", "NamedTuple", "TypedDict", "BaseModel"}:
            return [
                (last_name(node.target), node.annotation)
                for node in definition.body
                if isinstance(node, ast.AnnAssign)
                and (node.value is None or self.shape(node.annotation, depth + 1))
                and "init=False" not in ast.unparse(node)
            ]
        return None if definition.bases else []
