"""What an edit can name at a place: the variables, and the expressions and constants that the function already has."""

import ast
import re
from functools import cached_property
from itertools import islice

from assertdebug.repair.search.edits.function_text import COMPREHENSIONS, LOOPS, Code, around, place_of
from assertdebug.repair.search.edits.terms import Term
from assertdebug.source.names import Sort, bound_by, module_names, names_used, stored_names
from assertdebug.source.syntax import FunctionNode, own_nodes, parse
from assertdebug.values.facts import Shape

MAX_VARIABLES = 24
MAX_PHRASES = 30
_BUILTIN_CLASSES = (
    "int",
    "float",
    "complex",
    "bool",
    "str",
    "bytes",
    "bytearray",
    "list",
    "tuple",
    "dict",
    "set",
    "slice",
)
_CHANGING_METHODS = frozenset({"pop", "popleft", "popitem", "read", "readline", "send", "setdefault", "next"})


class Scope:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._variables: dict[ast.AST, dict[str, Shape]] = {}

    def anchor(self, node: ast.AST) -> ast.stmt | ast.expr:
        """The statement, lambda or comprehension that decides what `node` can name."""
        around = (node, *self._code.ancestors(node))
        return next(outer for outer in around if isinstance(outer, (ast.stmt, ast.Lambda, *COMPREHENSIONS)))

    def variables(self, node: ast.AST) -> dict[str, Shape]:
        """The variables that may be bound when `node` runs: the parameters, then those bound nearest."""
        code, anchor = self._code, self.anchor(node)
        if anchor not in self._variables:
            names = list(dict.fromkeys(self._bound(anchor)))[:MAX_VARIABLES]
            self._variables[anchor] = {name: code.facts.variables.get(name, Shape()) for name in names if name != "_"}
        return self._variables[anchor]

    def _bound(self, anchor: ast.AST) -> list[str]:
        code = self._code
        statement = code.statement_of(anchor)
        chain = [anchor, *code.ancestors(anchor)]
        horizon = max([statement.lineno - 1, *(loop.end_lineno or 0 for loop in chain if isinstance(loop, LOOPS))])
        names: list[str] = []
        for outer in chain:
            if isinstance(outer, COMPREHENSIONS):
                names += [name for clause in outer.generators for name in stored_names(clause.target)]
            elif isinstance(outer, ast.Lambda | FunctionNode) and (outer is not statement or outer is code.function):
                every = self._stores.get(outer, [])
                opening = [store for store in every[:MAX_VARIABLES] if store.lineno <= horizon]
                stores = around(every, statement.lineno, horizon) + opening
                names += [argument.arg for argument in ast.walk(outer.args) if isinstance(argument, ast.arg)]
                names += [store.id for store in stores]
                horizon = code.function.end_lineno or 0
        return names

    @cached_property
    def _stores(self) -> dict[ast.AST, list[ast.Name]]:
        code = self._code
        stores: dict[ast.AST, list[ast.Name]] = {}
        for function in [code.function, *code.every(ast.FunctionDef, ast.AsyncFunctionDef)]:
            names = (node for node in own_nodes(function) if isinstance(node, ast.Name) and bound_by(node))
            own = (name for name in names if not any(isinstance(up, ast.comprehension) for up in code.ancestors(name)))
            stores[function] = sorted(own, key=lambda name: name.lineno)
        return stores

    @cached_property
    def locals(self) -> frozenset[str]:
        arguments = {node.arg for node in ast.walk(self._code.function) if isinstance(node, ast.arg)}
        return frozenset(arguments | set(stored_names(self._code.function)))

    def phrases(self, node: ast.expr | ast.stmt) -> dict[Term, Shape]:
        """Short expressions from elsewhere in the function that could be evaluated at `node`, nearest first."""
        bound = self.variables(node).keys()
        found: dict[Term, Shape] = {}
        for phrase in around(self._phrases, node.lineno):
            if len(found) == MAX_PHRASES:
                break
            if self._needs[phrase] <= bound and not found.get(self._code.term(phrase), Shape()).kinds:
                found[self._code.term(phrase)] = self._code.shape(phrase)
        return found

    @cached_property
    def _needs(self) -> dict[ast.expr, set[str]]:
        return {phrase: names_used(phrase) & self.locals for phrase in self._phrases}

    @cached_property
    def _phrases(self) -> list[ast.expr]:
        code = self._code
        phrases = [
            node
            for node in code.every(ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.Compare)
            if len(code.text(node)) <= 40
            and not isinstance(code.parents[node], ast.Expr | ast.Raise)
            and getattr(code.parents[node], "func", None) is not node
            and (code.facts.reached is None or place_of(node) in code.facts.expressions)
            and self.is_repeatable(node)
        ]
        return sorted(phrases, key=lambda phrase: phrase.lineno)

    @cached_property
    def clauses(self) -> list[ast.expr]:
        """The function's own simple tests that are safe to evaluate once more."""
        code = self._code
        tests = (node for node in code.every(ast.Compare, ast.Call) if code.is_truth(node))
        return list(islice((node for node in tests if len(code.text(node)) <= 60 and self.is_repeatable(node)), 20))

    @cached_property
    def exits(self) -> list[str]:
        """The first few ways in which the function returns."""
        return list(dict.fromkeys(["return", *map(self._code.text, self._code.every(ast.Return))]))[:6]

    def is_repeatable(self, node: ast.expr) -> bool:
        """Whether evaluating it once more is unlikely to change anything."""
        return not any(
            (getattr(inner, "attr", None) or getattr(inner, "id", None)) in _CHANGING_METHODS
            or isinstance(inner, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom)
            or (isinstance(inner, ast.Call) and self._is_unsafe_call(inner))
            for inner in ast.walk(node)
        )

    def _is_unsafe_call(self, call: ast.Call) -> bool:
        """A recursive call, or one that may use up an iterator."""
        code = self._code
        is_recursive = code.text(call.func).rpartition(".")[2] == code.function.name
        return is_recursive or any(
            isinstance(given, ast.Name) and code.shape(given).is_a({"iterator"}) for given in call.args
        )

    def attributes(self, node: ast.AST) -> dict[Term, Shape]:
        """The data that the variables' objects hold, such as `self.size`."""
        return {
            Term(f"{name}.{attribute}"): member
            for name, shape in self.variables(node).items()
            for kind in sorted(shape.kinds)
            for attribute, member in list(self._code.facts.members.get(kind, {}).items())[:MAX_VARIABLES]
            if member.kinds and "callable" not in member.kinds and (name == "self" or not attribute.startswith("_"))
        }

    def raises(self, exception: str) -> list[str]:
        """The function's own statements that raise this exception, each on one line."""
        statements = [node for node in self._code.every(ast.Raise) if node.exc and not node.cause]
        texts = [re.sub(r"\s*\n\s*", " ", self._code.text(node)) for node in statements]
        return [text for text in texts if re.match(rf"raise (\w+\.)*{exception}\b", text)][:3]

    def class_name(self, kind: str) -> str | None:
        """How the module would spell the class of a recorded value, if it can."""
        if kind in _BUILTIN_CLASSES:
            return kind
        qualified = re.search(rf"\b(\w+)\.{re.escape(kind)}\b", self._code.source.text)
        if qualified and self.module_names.get(qualified[1]) == "import":
            return qualified[0]
        return kind if kind in self.module_names else None

    @cached_property
    def numbers(self) -> list[str]:
        return self._literals(int, float)

    @cached_property
    def strings(self) -> list[str]:
        return [text for text in self._literals(str, bytes) if len(text) <= 30]

    def _literals(self, *types: type) -> list[str]:
        code = self._code
        constants = [node for node in code.every(ast.Constant) if type(node.value) in types]
        return list(dict.fromkeys(map(code.text, constants)))[:MAX_PHRASES]

    @cached_property
    def quote(self) -> str:
        """The quotation mark that the function prefers."""
        return "'" if sum(text.endswith("'") - text.endswith('"') for text in self.strings) > 0 else '"'

    def spelled(self, value: str | int) -> str:
        text = repr(value)
        return (
            f"{self.quote}{text[1:-1]}{self.quote}" if isinstance(value, str) and not {"'", '"'} & set(value) else text
        )

    @cached_property
    def module_names(self) -> dict[str, Sort]:
        """The module's own names, and those that the function imports."""
        imports = (node for node in self._code.function.body if isinstance(node, ast.Import | ast.ImportFrom))
        return module_names([*parse(self._code.source).body, *imports])
