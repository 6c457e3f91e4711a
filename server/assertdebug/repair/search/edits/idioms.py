"""What the project does elsewhere in the same situation, and not here."""

import ast
import builtins
import math
from collections import Counter
from collections.abc import Iterable, Iterator

from assertdebug.repair.search.edits.call_slips import with_argument
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.habits import Habit, Habits, Step, habits_of, heading_of, last_word
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.terms import Term, level_of
from assertdebug.source.syntax import JUMPS, called_name
from assertdebug.values.text import TextEdit

_MOST_HABITS = 12
_MOST_HELPERS = 16
_MOST_PLACES, _MOST_STEPS = 12, 30


def idioms(code: EditableFunction) -> Iterator[Mutation]:
    files = [habits_of(source) for source in (code.hints.home or code.source, *code.hints.siblings)]
    for node in code.likely_values:
        yield from _of_a_value(code, node, files)
    for call in code.reached(ast.Call):
        given = {*map(code.text, call.args), *(keyword.arg for keyword in call.keywords)}
        for habit, rarity in _usable(code, call, (one.arguments.get(called_name(call)) for one in files)):
            name, is_a_keyword, _ = habit.text.partition("=")
            if name not in given and (is_a_keyword or not call.keywords):
                yield code.rewrite(call, with_argument(code, call, habit.text), 2.8 + rarity + 0.6 * (not is_a_keyword))
    yield from _steps(code, files[0])


def missing_helpers(code: EditableFunction) -> Iterator[Mutation]:
    """A value that should have gone through one of the file's own functions, or one that it imports."""
    own = habits_of(code.hints.home or code.source).helpers
    has_self = "self" in code.scope.locals
    names = (name for name in own if name in code.scope.module_names or (has_self and name.startswith("self.")))
    helpers = [name for name in names if name.rpartition(".")[2] != code.function.name]
    likeliest = code.likeliest(_MOST_PLACES)
    for node in code.likely_values:
        is_a_whole = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call) and code.text(node) != "self"
        if is_a_whole and code.statement_of(node) in likeliest and not code.is_changed_in_place(node):
            word = last_word(node)
            ranked = sorted(helpers, key=lambda name: (word not in name.split("_"), -own[name]))
            for name in ranked[:_MOST_HELPERS]:
                yield code.replace(node, code.term(node).inside(f"{name}({{}})"), 4.4 - 0.8 * (word in name.split("_")))


def _usable(
    code: EditableFunction, place: ast.AST, found: Iterable[Counter[Habit] | None]
) -> list[tuple[Habit, float]]:
    """The commonest of those whose names can be read there, each with how rare it is among them."""
    counts = sum(filter(None, found), Counter[Habit]())
    usable = [(habit, count) for habit, count in counts.most_common() if _can_read(code, place, habit.needs)]
    total = sum(count for _, count in usable)
    return [(habit, 0.35 * math.log(total / count)) for habit, count in usable[:_MOST_HABITS]]


def _can_read(code: EditableFunction, place: ast.AST, names: frozenset[str]) -> bool:
    variables, module = code.scope.variables(place), code.scope.module_names
    return all(name in variables or name in module or hasattr(builtins, name) for name in names)


def _of_a_value(code: EditableFunction, node: ast.expr, files: list[Habits]) -> Iterator[Mutation]:
    term, text, parent = code.term(node), ast.unparse(node), code.parents[node]
    if not code.is_changed_in_place(node):
        for habit, rarity in _usable(code, node, (one.wrappers.get(last_word(node)) for one in files)):
            yield code.replace(node, habit.opening + term.text + habit.text, 3.2 + rarity)
    if code.is_test(node) or isinstance(parent, ast.BoolOp) or isinstance(node, ast.Attribute):
        for habit, rarity in _usable(code, node, (one.clauses.get(text) for one in files)):
            clause = Term(habit.text, level_of(ast.parse(f"({habit.text})", mode="eval").body))
            yield code.replace(node, term.join(habit.opening, clause), 3.0 + rarity)
            yield code.replace(node, clause.join(habit.opening, term), 3.1 + rarity)
    for habit, rarity in _usable(code, node, (one.items.get(text) for one in files)):
        yield from _beside(code, node, habit.text, 2.8 + rarity)


def _beside(code: EditableFunction, node: ast.expr, item: str, cost: float) -> Iterator[Mutation]:
    """One more of the things that a test lists."""
    parent, both = code.parents[node], f"({code.text(node)}, {item})"
    match parent:
        case ast.Tuple() | ast.List() | ast.Set() if item not in map(code.text, parent.elts):
            end = code.bracketed(parent.elts[-1])[1]
            yield code.rewrite(parent, [TextEdit(end, end, f", {item}")], cost)
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as test], comparators=[right]) if right is node:
            symbol = "in" if isinstance(test, ast.Eq) else "not in"
            yield code.replace(parent, code.term(parent.left).join(symbol, both), cost)
        case ast.Call(args=[*_, last]) if last is node and called_name(parent) in (
            "isinstance",
            "startswith",
            "endswith",
        ):
            yield code.replace(node, both, cost)


def _steps(code: EditableFunction, habits: Habits) -> Iterator[Mutation]:
    """A statement that has the same neighbour elsewhere in the file; and, at more cost, any that can run here."""
    layout, function = code.layout, code.function
    steps = [step for step in habits.steps if not function.lineno <= step.line <= (function.end_lineno or 0)]
    steps.sort(key=lambda step: abs(step.line - function.lineno))
    likeliest = code.likeliest(_MOST_PLACES)
    for owner, block in layout.blocks():
        headings = [heading_of(owner) if isinstance(owner, ast.stmt) else "", *map(heading_of, block), ""]
        for at, statement in enumerate([*block, None]):
            place = statement or block[-1]
            if place not in code.likely or (statement is None and isinstance(place, JUMPS)):
                continue
            fitting = (step for step in steps if step.needs and _can_read(code, place, step.needs))
            for text, cost in _costs(code, fitting, headings[at], headings[at + 1], place in likeliest).items():
                yield (layout.add_before if statement else layout.add_after)(place, text, cost)


def _costs(code: EditableFunction, steps: Iterable[Step], after: str, before: str, takes_any: bool) -> dict[str, float]:
    costs: dict[str, float] = {}
    for rank, step in enumerate(steps):
        neighbours = (step.after == after != "") + (step.before == before != "")
        if neighbours or (takes_any and (rank < _MOST_STEPS or step.is_a_guard) and len(costs) < 2 * _MOST_STEPS):
            cost = (4.4 if step.is_a_guard else 5.0, 3.2, 2.6)[neighbours]
            if step.is_a_guard and any(f"raise {name}" in step.text for name, _ in code.hints.wanted):
                cost = min(cost, 2.8)
            costs[step.text] = min(cost, costs.get(step.text, cost))
    return costs
