"""Finds what a reader of a function needs beside it: its class, its callees, its types and its constants."""

import ast
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import astroid
from astroid import nodes
from astroid.rebuilder import TreeRebuilder

from assertdebug.source.files import read_source
from assertdebug.values.code import Project, Target
from assertdebug.values.errors import RunError
from assertdebug.values.text import Location, SourceText

MAX_DEFINITIONS = 16
MAX_LINES = 60
_REEXPORTS = 5


@dataclass(frozen=True)
class Definition:
    """`brief` is `text` without bodies. `shown` has the `def` lines of the functions that `text` holds whole."""

    path: Path
    text: str
    brief: str
    shown: tuple[int, ...] = ()


class Context:
    """Follows names through the project's own files. It imports nothing, and never reads a library."""

    def __init__(
        self, target: Target, project: Project, buffers: Sequence[SourceText] = (), called: Iterable[Location] = ()
    ) -> None:
        """`called` has the functions that a run was seen to call, which covers receivers of unknown type."""
        astroid.builtin_lookup("property")  # It loads the built-ins, without which a decorator's look-up fails.
        self._target, self._project = target, project
        self._sources = {source.path: source for source in (*buffers, target.source)}
        self._modules: dict[Path, nodes.Module | None] = {}
        self._function = self._function_at(Location(target.path, target.line))
        self._attributes: set[str] = {"__init__", "__post_init__"}
        found: list[nodes.NodeNG] = []
        if self._function is not None:
            self._attributes |= {node.attrname for node in self._function.nodes_of_class(nodes.Attribute)}
            found = [*self._owners(self._function), *self._referred_to(self._function)]
            found += [f for f in map(self._function_at, called) if f and not any(n.parent_of(f) for n in found)]
        outside = [node for node in dict.fromkeys(found) if not self._is_inside(node)]
        self.definitions = [self._described(node) for node in outside[:MAX_DEFINITIONS]]

    def versions(self) -> list[str]:
        """As code, from the fullest to none: the last definitions lose their bodies first, and then go."""
        every = self.definitions
        cuts = range(len(every), -1, -1)
        texts = [self._joined(every, whole) for whole in cuts] + [self._joined(every[:count], 0) for count in cuts]
        return list(dict.fromkeys(texts))

    def definition(self, name: str) -> str | None:
        """The source of a dotted name, as the function would see it."""
        if self._function is None:
            return None
        first, *rest = name.split(".")
        owners = [owner for owner in self._owners(self._function) if isinstance(owner, nodes.ClassDef)]
        scopes = [self._function, *self._function.node_ancestors(), *owners]
        bindings: list[nodes.NodeNG] = next(
            (scope.locals[first] for scope in scopes if first in getattr(scope, "locals", ())), []
        )
        found = owners[:1] if first in ("self", "cls") else list(self._resolved(bindings, first))
        for part in rest:
            found = [member for scope in found for member in self._members(scope, part)]
        node = next((node for node in reversed(found) if not isinstance(node, nodes.Module)), None)
        return None if node is None else self._whole(node.statement())

    def _joined(self, definitions: list[Definition], whole: int) -> str:
        pieces, path = [], self._target.path
        for index, found in enumerate(definitions):
            pieces += [f"# {found.path.name}"] * (found.path != path)
            pieces.append(found.text if index < whole else found.brief)
            path = found.path
        return "\n".join(pieces)

    def _is_inside(self, node: nodes.NodeNG) -> bool:
        return self._function is not None and (node is self._function or self._function.parent_of(node))

    def _owners(self, node: nodes.NodeNG) -> list[nodes.NodeNG]:
        """The class or function around `node`, with the class's bases."""
        owner = node.parent.frame()
        if isinstance(owner, nodes.ClassDef):
            return self._lineage(owner)
        return [] if isinstance(owner, nodes.Module) else [owner]

    def _lineage(self, owner: nodes.ClassDef) -> list[nodes.NodeNG]:
        lineage = [owner]
        for known in lineage:
            bases = (node for base in known.bases for node in self._referred_to(base))
            lineage.extend(node for node in bases if isinstance(node, nodes.ClassDef) and node not in lineage)
        return lineage

    def _referred_to(self, code: nodes.NodeNG) -> Iterator[nodes.NodeNG]:
        for name in code.nodes_of_class(nodes.Name):
            bindings = [node for node in name.lookup(name.name)[1] if node.root() is code.root()]
            yield from (node for node in bindings if isinstance(node, nodes.Import | nodes.ImportFrom))
            found, use = list(self._resolved(bindings, name.name)), name.parent
            while isinstance(use, nodes.Attribute) and found and isinstance(found[0], nodes.Module):
                found, use = self._members(found[0], use.attrname), use.parent
            statements = (node.statement() for node in found if not isinstance(node, nodes.Module))
            yield from (node for node in statements if isinstance(node.parent.frame(), nodes.Module))

    def _resolved(self, bindings: Iterable[nodes.NodeNG], name: str, hops: int = _REEXPORTS) -> Iterator[nodes.NodeNG]:
        for node in bindings:
            if isinstance(node, nodes.Import):
                if module := self._imported(node.real_name(name), self._project.import_root):
                    yield module
            elif isinstance(node, nodes.ImportFrom):
                parents = Path(node.root().file).parents
                base = parents[min(node.level, len(parents)) - 1] if node.level else self._project.import_root
                real = node.real_name(name)
                if module := self._imported(f"{node.modname}.{real}", base):
                    yield module
                elif hops and (module := self._imported(node.modname, base)):
                    yield from self._resolved(module.locals.get(real, ()), real, hops - 1)
            elif node.lineno and node.root().file and Path(node.root().file) in self._modules:  # `__name__` has none.
                yield node

    def _members(self, scope: nodes.NodeNG, name: str) -> list[nodes.NodeNG]:
        if isinstance(scope, nodes.ClassDef):
            return next((owner.locals[name] for owner in self._lineage(scope) if name in owner.locals), [])
        if not isinstance(scope, nodes.Module):
            return []
        child = self._imported(name, Path(scope.file).parent) if scope.package else None
        return [child] if child else list(self._resolved(scope.locals.get(name, ()), name))

    def _imported(self, name: str, base: Path) -> nodes.Module | None:
        stem = base.joinpath(*name.split("."))
        paths = (stem / "__init__.py", stem.parent / f"{stem.name}.py")
        return next((self._module(path) for path in paths if path in self._sources or path.is_file()), None)

    def _module(self, path: Path) -> nodes.Module | None:
        if path not in self._modules:
            try:
                source = self._sources.get(path) or self._sources.setdefault(path, read_source(path))
                self._modules[path] = _tree(source)
            except (RunError, SyntaxError, ValueError, RecursionError, astroid.AstroidError):
                self._modules[path] = None
        return self._modules[path]

    def _function_at(self, place: Location) -> nodes.FunctionDef | None:
        module = self._module(place.path)
        functions = module.nodes_of_class(nodes.FunctionDef) if module else ()
        return next((node for node in functions if _first_line(node) <= place.line <= _header_line(node)), None)

    def _described(self, node: nodes.NodeNG) -> Definition:
        path = Path(node.root().file)
        if not isinstance(node, nodes.ClassDef):
            shown = isinstance(node, nodes.FunctionDef) and _is_short(node) and not node.parent_of(self._function)
            return Definition(path, self._whole(node), self._brief(node), (_header_line(node),) if shown else ())
        members = [member for member in node.body if member is not self._function]
        used = [m for m in members if isinstance(m, nodes.FunctionDef) and m.name in self._attributes]
        fields = [member for member in members if isinstance(member, nodes.Assign | nodes.AnnAssign)][:MAX_LINES]
        others = [member for member in members if isinstance(member, nodes.FunctionDef) and member not in used]
        head = [self._header(node), *map(self._brief, fields)]
        text = [*head, *map(self._whole, used), *map(self._brief, others[:MAX_DEFINITIONS])]
        shown_lines = tuple(_header_line(member) for member in used if _is_short(member))
        return Definition(path, "\n".join(text), "\n".join([*head, *map(self._brief, used)]), shown_lines)

    def _whole(self, node: nodes.NodeNG) -> str:
        return self._lines(node, node.end_lineno, MAX_LINES)

    def _brief(self, node: nodes.NodeNG) -> str:
        is_function = isinstance(node, nodes.FunctionDef)
        return f"{self._header(node)} ..." if is_function else self._lines(node, node.end_lineno, 3)

    def _header(self, node: nodes.NodeNG) -> str:
        first = node.doc_node or node.body[0]
        return self._lines(node, max(_header_line(node), _first_line(first) - 1), MAX_LINES).rstrip()

    def _lines(self, node: nodes.NodeNG, last: int, most: int) -> str:
        source, first = self._sources[Path(node.root().file)], _first_line(node)
        lines = [source.line(number)[:300] for number in range(first, min(last, first + most - 1) + 1)]
        return "\n".join(lines + [f"{source.indent(first)}    ..."] * (last - first >= most))


def _tree(source: SourceText) -> nodes.Module:
    # astroid.parse would go on to infer, which imports modules into this process.
    text, is_package = source.text.replace("\r\n", "\n"), source.path.stem == "__init__"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(text)
    module = TreeRebuilder(astroid.MANAGER, data=text).visit_module(
        tree, source.path.stem, str(source.path), is_package
    )
    for statement in module.nodes_of_class(nodes.ImportFrom):
        for name, alias in statement.names:
            statement.parent.set_local(alias or name, statement)
    return module


def _is_short(node: nodes.NodeNG) -> bool:
    return bool(node.end_lineno - _first_line(node) < MAX_LINES)


def _first_line(node: nodes.NodeNG) -> int:
    decorators = getattr(node, "decorators", None)
    return int(decorators.lineno if decorators else node.lineno)


def _header_line(node: nodes.NodeNG) -> int:
    return int(node.position.lineno if node.position else node.lineno)
