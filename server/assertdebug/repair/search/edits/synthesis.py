"""Conditions, guards and expressions chosen by the values that they take in failing and in passing runs.

`wanted` lists what to evaluate at each place. An edit is then proposed only if it would change every failing run,
and it costs more if it would change a passing one.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from assertdebug.repair.search.edits import vocabulary
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.function_text import place_of
from assertdebug.repair.search.edits.layout import SIMPLE
from assertdebug.repair.search.edits.mutation import Mutation, quoted
from assertdebug.repair.search.edits.terms import OR, Term
from assertdebug.source.names import names_used
from assertdebug.source.syntax import JUMPS
from assertdebug.values.facts import NUMBERS, Place, Visits
from assertdebug.values.text import TextEdit

MAX_PLACES = 40
MAX_TESTS_A_PLACE = 400
MAX_GUARDS_A_PLACE = 14
# Tests that agree on every recorded visit may still differ elsewhere, which is what a question can settle.
_LOOKALIKES = 3
_ELSE = re.compile(r"(?m)^[ \t]*(else)\b")


class Synthesis:
    def __init__(self, code: EditableFunction, suspicion: Mapping[int, float]) -> None:
        self._code = code
        ran = (node for _, block in code.layout.blocks() for node in block if code.ran(node))
        statements = [node for node in ran if not isinstance(node, ast.Assert)]
        builders = (ast.ListComp, ast.SetComp, ast.GeneratorExp)
        filters = [node.elt for node in code.values if isinstance(node, builders) and code.ran(node.elt)]
        conditions = set(code.conditions)
        results = [
            node
            for node in code.values
            if isinstance(code.parents[node], ast.Return | ast.Assign | ast.AugAssign) and node not in conditions
        ]

        def likeliest(nodes: Sequence[ast.expr | ast.stmt]) -> list[ast.expr | ast.stmt]:
            return sorted(nodes, key=lambda node: -suspicion.get(node.lineno, 0.0))[:MAX_PLACES]

        self._tested = [*likeliest(statements), *likeliest(code.conditions), *likeliest(filters)]
        self._results = likeliest(results)
        self._filters = set(filters)
        self._asked: list[tuple[ast.expr | ast.stmt, dict[Term, float]]] = []

    def wanted(self) -> Iterator[tuple[Place, bool, bool, list[str]]]:
        """Each place, whether a statement is meant, whether values matter or only their truth, and the expressions."""
        for node in dict.fromkeys([*self._tested, *self._results]):
            if isinstance(node, ast.expr) and node in self._results:
                terms = _smallest(vocabulary.values(self._code, node))
            else:
                terms = _smallest(vocabulary.tests(self._code, node))
            self._asked.append((node, terms))
            yield place_of(node), isinstance(node, ast.stmt), node in self._results, [term.text for term in terms]

    def mutations(self, sampled: list[Visits]) -> Iterator[Mutation]:
        """`sampled` answers `wanted`, in its order."""
        for (node, terms), visits in zip(self._asked, sampled, strict=True):
            if isinstance(node, ast.stmt):
                yield from self._guards(node, terms, visits)
            elif node in self._results:
                yield from self._replacements(node, terms, visits)
            else:
                if node in self._filters:
                    yield from self._filtered(node, terms, visits)
                if node in self._code.conditions:
                    yield from self._conditions(node, terms, visits)

    def _conditions(self, node: ast.expr, tests: dict[Term, float], visits: Visits) -> Iterator[Mutation]:
        code, own = self._code, visits.own
        term = code.term(node)
        false = visits.every & ~own.true & ~own.raised
        # Where the condition itself raised, the new test must come first.
        for test, size in _telling(tests, visits, when_false=own.true | own.raised, unless=own.true | own.raised):
            yield code.replace(node, test.join("and", term) if own.raised else term.join("and", test), 3.6 + size)
        for test, size in _telling(tests, visits, when_true=false | own.raised, unless=false | own.raised):
            yield code.replace(node, test.join("or", term) if own.raised else term.join("or", test), 3.8 + size)
        for test, size in _telling(tests, visits, when_true=false | own.raised, when_false=own.true | own.raised):
            yield code.replace(node, test, 5.2 + size)

    def _filtered(self, element: ast.expr, tests: dict[Term, float], visits: Visits) -> Iterator[Mutation]:
        code = self._code
        comprehension = code.parents[element]
        assert isinstance(comprehension, ast.ListComp | ast.SetComp | ast.GeneratorExp)
        clause = comprehension.generators[-1]
        end = code.bracketed(clause.iter)[1]
        for test, size in _telling(tests, visits, when_false=-1) if not clause.ifs else ():
            yield code.rewrite(comprehension, [TextEdit(end, end, f" if {test.at(OR)}")], 3.8 + size)

    def _guards(self, statement: ast.stmt, tests: dict[Term, float], visits: Visits) -> Iterator[Mutation]:
        code = self._code
        is_first = all(isinstance(one, ast.Assert) for one in code.body if one.lineno < statement.lineno)
        for test, size in _telling(tests, visits, when_true=-1)[:MAX_GUARDS_A_PLACE]:
            for action, cost in self._actions(statement, test):
                yield code.layout.add_before(
                    statement, f"if {test.text}:\n\t{action}", cost + size + 0.8 * (not is_first)
                )
        owner = code.parents[statement]
        if isinstance(owner, ast.If) and owner.orelse[:1] == [statement]:
            start = code.layout.span(owner.body[-1])[1]
            word = _ELSE.search(code.source.text, start, code.extent(statement)[0])
            for test, size in _telling(tests, visits, when_false=-1)[:MAX_GUARDS_A_PLACE] if word else ():
                assert word
                edit = TextEdit(*word.span(1), f"elif {test.text}")
                yield Mutation(3.6 + size, statement.lineno, f"Change `else:` to {quoted(f'{edit.text}:')}", (edit,))
        if isinstance(statement, (*SIMPLE, *JUMPS, ast.For)):
            for test, size in _telling(tests, visits, when_false=-1)[: 2 * MAX_GUARDS_A_PLACE]:
                yield code.layout.put_under(statement, f"if {test.text}:", 4.0 + size)

    def _actions(self, statement: ast.stmt, test: Term) -> Iterator[tuple[str, float]]:
        """What a guard might do."""
        code = self._code
        variables = code.scope.variables(statement)
        named = names_used(ast.parse(f"({test.text})"))
        mentioned = [name for name in variables if name in named]
        for name, message in code.hints.wanted:
            yield f"raise {name}({message or f'unexpected value: {test.text}'!r})", 3.4
        yield from ((text, 3.2) for name, _ in code.hints.wanted for text in code.scope.raises(name))
        if code.loop_of(statement):
            yield from (("continue", 3.8), ("break", 4.0))
        yield from vocabulary.early_results(code, mentioned).items()
        for name in mentioned:
            shape = variables[name]
            if shape.is_a({"None"}):
                defaults = ["0", "''", "[]", "{}", *(other for other in variables if other != name)]
                yield from ((f"{name} = {default}", 4.6) for default in defaults[:8])
            if shape.is_a(NUMBERS):
                yield from ((f"{name} = {value}", 5.2) for value in ("0", f"-{name}"))
            if test.text.startswith(("isinstance(", "not isinstance(")):
                for template in ("str({})", "int({})", "float({})", "list({})", "[{}]", "{}.decode()", "{}.encode()"):
                    yield f"{name} = {template.replace('{}', name)}", 4.2
        if len(mentioned) == 2:
            yield "{0}, {1} = {1}, {0}".format(*mentioned), 4.8

    def _replacements(self, node: ast.expr, values: dict[Term, float], visits: Visits) -> Iterator[Mutation]:
        seen = Counter({visits.own.digest: _LOOKALIKES})
        kinds = self._code.shape(node).kinds
        for term, size in values.items():
            sample = visits.samples.get(term.text)
            if sample is None or sample.raised or seen[sample.digest] >= _LOOKALIKES - 1:
                continue
            if not kinds or sample.kind in kinds or {sample.kind, *kinds} <= NUMBERS:
                seen[sample.digest] += 1
                yield self._code.replace(node, term, 5.2 + size)


def _smallest(terms: dict[Term, float]) -> dict[Term, float]:
    return dict(sorted(terms.items(), key=lambda item: item[1])[:MAX_TESTS_A_PLACE])


def _telling(
    tests: dict[Term, float], visits: Visits, when_true: int = 0, when_false: int = 0, unless: int = -1
) -> list[tuple[Term, float]]:
    """The tests that would change every failing run, cheapest first.

    A visit changes if it is in `when_true` and the test holds, or in `when_false` and it does not. A test may raise
    only outside `unless`, where it would not be evaluated.
    """
    found = []
    seen: Counter[int] = Counter()
    for test, size in tests.items():
        sample = visits.samples.get(test.text)
        if sample is None or sample.raised & unless:
            continue
        changed = (sample.true & when_true | ~sample.true & when_false) & visits.every
        if changed and all(changed & mask for mask in visits.failing) and seen[changed] < _LOOKALIKES:
            seen[changed] += 1
            found.append((test, size + (0.6 if changed & visits.passing else 0.0)))
    return sorted(found, key=lambda item: item[1])
