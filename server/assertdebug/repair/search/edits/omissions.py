"""A missing operand, and a missing statement."""

import ast
from collections.abc import Iterator

from assertdebug.repair.search.edits.call_slips import conversions_for, converted
from assertdebug.repair.search.edits.constants import number_of
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.function_text import LOOPS
from assertdebug.repair.search.edits.layout import SIMPLE
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.edits.terms import Term
from assertdebug.repair.search.edits.vocabulary import analogues, operands
from assertdebug.source.names import names_used, stored_names
from assertdebug.source.syntax import JUMPS, parameters
from assertdebug.values.facts import NUMBERS, SEQUENCES, TEXTS, Shape

MAX_OPERANDS = 14
_OPERATOR_COSTS = {"+": 0.0, "-": 0.0, "*": 0.3, "/": 0.6, "//": 0.6, "%": 0.5}


def missing_operands(code: EditableFunction) -> Iterator[Mutation]:
    for node in code.likely_values:
        shape, term = code.shape(node), code.term(node)
        if (
            not shape.is_a(NUMBERS | SEQUENCES | {"set"})
            or number_of(node) is not None
            or code.is_changed_in_place(node)
        ):
            continue
        others = [word for word in operands(code, node) if word.shape.kinds and shape.resembles(word.shape)]
        if shape.is_a(NUMBERS):
            for text in dict.fromkeys(("2", "10", *code.scope.numbers[:4])):
                for symbol, cost in _OPERATOR_COSTS.items() if text not in ("0", "1") else ():
                    yield code.replace(node, term.join(symbol, text), 4.0 + cost + (0.0 if text == "2" else 0.6))
        for other, _, size in others[:MAX_OPERANDS]:
            if shape.is_a(NUMBERS):
                options = {term.join(symbol, other): cost for symbol, cost in _OPERATOR_COSTS.items()}
                options |= {other.join("-", term): 0.4, other.join("/", term): 1.0}
                options |= {Term(f"{limit}({term.text}, {other.text})"): 0.6 for limit in ("min", "max")}
            elif shape.is_a({"set"}):
                options = {term.join(symbol, other): 0.0 for symbol in "|&-"}
            else:
                options = {term.join("+", other): 0.0, other.join("+", term): 0.2}
            yield from (code.replace(node, new, 4.2 + size + cost) for new, cost in options.items())
        if shape.is_a(TEXTS) and not isinstance(node, ast.Constant):
            for text in _joiners(code):
                yield code.replace(node, term.join("+", text), 4.6)
                yield code.replace(node, Term(text).join("+", term), 4.8)
                yield code.replace(node, term.then(f".replace({text}, {code.scope.quote * 2})"), 5.0)
                yield from (
                    code.replace(node, term.then(f".{trim}({text})"), 5.0) for trim in ("strip", "rstrip", "lstrip")
                )


def _joiners(code: EditableFunction) -> list[str]:
    hinted = [repr(old or new) for old, new in code.hints.rewordings if not (old and new)]
    space = f"{code.scope.quote} {code.scope.quote}"
    return [text for text in dict.fromkeys([space, *code.scope.strings, *hinted]) if 2 < len(text) <= 6][:8]


def missing_statements(code: EditableFunction) -> Iterator[Mutation]:
    layout = code.layout
    for owner, block in layout.blocks():
        for statement in block:
            if statement not in code.likely:
                continue
            is_first = owner is code.function and statement is block[0]
            for text, cost in _statements(code, statement, is_first).items():
                yield layout.add_before(statement, text, cost + 0.5)
        last = block[-1]
        if last in code.likely and not isinstance(last, JUMPS):
            # What is forgotten is most often the update that should end a pass or a branch.
            for text, cost in _statements(code, last, False).items():
                yield layout.add_after(last, text, cost)
        if isinstance(owner, ast.If) and block is owner.body and not owner.orelse and owner in code.likely:
            for text, cost in _statements(code, last, False).items():
                if cost <= 4.6:
                    yield layout.add_after(owner, f"else:\n\t{text}", cost + 0.8)


def _statements(code: EditableFunction, place: ast.stmt, is_first: bool) -> dict[str, float]:
    variables = code.scope.variables(place)
    options: dict[str, float] = {}
    for name, shape in variables.items():
        others = {other: kind for other, kind in list(variables.items())[:10] if other != name}
        updates = _updates(name, shape, others, _is_loop_state(code, place, name))
        options |= {text: cost + _strangeness(code, place, name) for text, cost in updates.items()}
        for template, cost in conversions_for(code, shape).items() if shape.kinds and is_first else ():
            options[f"{name} = {converted(Term(name), template).text}"] = cost
    for term, shape in code.scope.attributes(place).items():
        if term.text.startswith("self."):
            options |= {text: cost + 0.4 for text, cost in _updates(term.text, shape, variables, False).items()}
            if (namesake := term.text.removeprefix("self.").lstrip("_")) in variables:
                options[f"{term.text} = {namesake}"] = 3.0
    for kind in sorted(variables.get("self", Shape()).kinds):
        methods = [name for name, shape in code.facts.members.get(kind, {}).items() if shape.is_a({"callable"})]
        options |= {f"self.{name}()": 4.8 for name in methods[:20]}
    nearby = sorted(code.every(*SIMPLE), key=lambda other: abs(other.lineno - place.lineno))
    for other in nearby[:12]:
        assert isinstance(other, ast.stmt)
        if other.lineno == other.end_lineno:
            options |= {text: 4.8 for text in analogues(code, other, place) if text not in options}
            options[code.text(other)] = 3.6
    return options


def _strangeness(code: EditableFunction, place: ast.stmt, name: str) -> float:
    """A `for` loop seldom changes a parameter, its own variable or what it goes through."""
    loop = code.loop_of(place)
    if not isinstance(loop, ast.For):
        return 0.0
    fixed = [parameter.arg for parameter in parameters(code.function)] + stored_names(loop.target)
    return 1.5 if name in fixed or code.text(loop.iter) == name else 0.0


def _is_loop_state(code: EditableFunction, place: ast.stmt, name: str) -> bool:
    """A `while` tests the variable, so something in it must change it."""
    loop = code.loop_of(place) if not isinstance(place, LOOPS) or code.loop_of(place) else None
    return isinstance(loop, ast.While) and name in names_used(loop.test)


def _updates(name: str, shape: Shape, others: dict[str, Shape], drives_loop: bool) -> dict[str, float]:
    options: dict[str, float] = {}
    if shape.is_a(NUMBERS):
        step = 2.6 if drives_loop else 3.8
        options |= {f"{name} += 1": step, f"{name} -= 1": step + 0.2, f"{name} = 0": 4.2, f"{name} = abs({name})": 4.6}
        for other in (other for other, kind in others.items() if kind.is_a(NUMBERS)):
            options |= {
                f"{name} += {other}": step + 0.8,
                f"{name} -= {other}": step + 1.2,
            }
    if shape.is_a({"bool"}):
        options |= {f"{name} = {value}": 3.8 for value in ("True", "False", f"not {name}")}
    if shape.is_a({"None"}):
        options[f"{name} = None"] = 4.2
    if shape.is_a({"str"}):
        options |= {f'{name} = ""': 4.2} | {
            f"{name} += {other}": 4.6 for other, kind in others.items() if kind.is_a({"str"})
        }
    if shape.is_a({"list"}):
        options |= {f"{name}.sort()": 3.8, f"{name}.reverse()": 4.2, f"{name}.pop()": 4.2, f"{name} = []": 4.2}
        options |= {f"{name}.extend({other})": 4.8 for other, kind in others.items() if kind.is_a({"list"})}
    for kind, method in (("list", "append"), ("list", "remove"), ("set", "add"), ("set", "discard")):
        for other, item in others.items() if shape.is_a({kind}) else ():
            if not shape.items or item.is_a(shape.items):
                options[f"{name}.{method}({other})"] = 3.8 if method in ("append", "add") else 4.8
    if shape.is_a({"list", "set", "dict"}):
        options[f"{name}.clear()"] = 4.4
    options |= {f"{name} = {other}": 4.2 for other, kind in others.items() if shape.is_a(kind.kinds)}
    return options
