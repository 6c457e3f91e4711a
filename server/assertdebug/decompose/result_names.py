"""Names a cut after what it hands back."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from assertdebug.decompose.cuts import MAX_STATEMENTS, Cut
from assertdebug.decompose.effects import grown
from assertdebug.decompose.outline import Outline, Region, main_statement, nodes_in
from assertdebug.decompose.words import (
    CASE_VERBS,
    PLAIN,
    Name,
    as_a_question,
    is_telling,
    noun,
    noun_of,
)
from assertdebug.source.names import usage_of
from assertdebug.source.syntax import Loop, called_name

_OF_NUMBERS = {"Decimal", "Fraction", "abs", "bool", "float", "int", "len", "max", "min", "round", "sum"}
_ACTIONS = frozenset({"communicate", "connect", "execute", "open", "read", "run", "save", "send", "wait", "write"})


def from_outputs(outline: Outline, cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    # A name that mentions only the results would hide whatever else the code does.
    nouns = [noun(name) for name in cut.outputs]
    if not nouns or not all(nouns) or effects or not _works_towards(cut):
        return
    verbs = {_verb_for(cut, name) for name in cut.outputs}
    verb = verbs.pop() if len(verbs) == 1 else "compute"
    branches = sum(isinstance(node, ast.If) for node in cut.region.nodes)
    refusals = sum(isinstance(node, ast.Raise) and bool(node.exc) for node in cut.region.nodes)
    if verb in ("build", "determine", "adjust") and refusals * 2 > branches > 0:
        verb = "validated"
    elif len(nouns) == 1 and not refusals:
        verb = _shared_call(cut.region, cut.outputs[0]) or verb
    if len(nouns) == 1 and _is_a_flag(cut.region, cut.outputs[0]):
        yield Name(as_a_question(nouns[0]), 3)
    elif verb in ("adjust", "update"):  # They would not say how.
        return
    elif all(_is_a_sum(cut.region, name) for name in cut.outputs):
        yield Name(f"{verb}_{'_and_'.join(nouns)}", 3 if len(nouns) == 1 else 2.6)
    elif len(nouns) == 1 and _finishes_its_result(cut):
        # Lines that only supply a default are clearer where they are.
        is_apt = verb != "resolve" and is_telling(nouns[0]) and _is_in_words(outline, nouns[0])
        yield Name(f"{verb}_{nouns[0]}", 3 if is_apt else PLAIN)


def _is_a_sum(region: Region, name: str) -> bool:
    """Whether it is worked out by arithmetic. Then its name says it all, as `tax` does."""
    steps = [node for node in region.nodes if isinstance(node, ast.AugAssign) and ast.unparse(node.target) == name]
    parts = [node for value in (*_values_of(region, name), *steps) for node in ast.walk(value)]
    indices = {inner for node in parts if isinstance(node, ast.Subscript) for inner in ast.walk(node.slice)}
    literals = [node.value for node in parts if isinstance(node, ast.Constant) and node not in indices]
    has_numbers = any(type(value) in (int, float) for value in literals)
    has_numbers |= any(isinstance(node, ast.Mult | ast.Div) for node in parts)
    calls = {called_name(node) for node in parts if isinstance(node, ast.Call)}
    has_data = any(isinstance(node, ast.JoinedStr | ast.List | ast.Dict | ast.Slice) for node in parts)
    return bool(has_numbers or calls) and calls <= _OF_NUMBERS and not has_data


def _is_in_words(outline: Outline, phrase: str) -> bool:
    """A lone word may be a shorthand, such as `fname`, unless the file's prose has it too."""
    in_a_sentence = rf"(?im)^[^=(\n]*\b(?:the|an?|of|all) {phrase.removesuffix('s')}(?:e?s)?\b"
    return "_" in phrase or bool(re.search(in_a_sentence, outline.source.text))


def _finishes_its_result(cut: Cut) -> bool:
    following = ast.Module(list(cut.region.suite.statements[cut.region.stop :][:MAX_STATEMENTS]), [])
    added_to = {ast.unparse(node.target) for node in ast.walk(following) if isinstance(node, ast.AugAssign)}
    return cut.outputs[0] not in {*added_to, *grown(ast.walk(following))}


def _works_towards(cut: Cut) -> bool:
    """Whether each statement has a part in the results, and none acts on the world."""
    region = cut.region
    acts = any(isinstance(node, ast.Call) and called_name(node) in _ACTIONS for node in region.nodes)
    has_a_part = (usage_of(one).mentions & cut.written for one in region.statements)
    return all(has_a_part) and not acts and not cut.yields


def _values_of(region: Region, name: str) -> list[ast.expr]:
    assignments = (node for node in region.nodes if isinstance(node, ast.Assign))
    return [node.value for node in assignments if ast.unparse(node.targets[0]) == name]


def _is_a_flag(region: Region, name: str) -> bool:
    is_set_so = any(ast.unparse(value) in ("True", "False") for value in _values_of(region, name))
    return is_set_so or name.startswith(("is_", "has_"))


def _shared_call(region: Region, name: str) -> str:
    """`decode`, where each value that the variable gets comes from `.decode()`, and the rest only chooses how."""
    values = _values_of(region, name)
    called = {called_name(value) if isinstance(value, ast.Call) else "" for value in values}
    is_all = len(values) == sum(isinstance(node, ast.Assign | ast.AugAssign) for node in region.nodes)
    return called.pop() if is_all and len(called) == 1 and called <= CASE_VERBS - {"format"} else ""


def _verb_for(cut: Cut, name: str) -> str:
    region = cut.region
    loops = [node for node in region.nodes if isinstance(node, Loop)]
    looped = [node for loop in loops for node in nodes_in(loop)]
    steps = [node for node in looped if isinstance(node, ast.AugAssign) and ast.unparse(node.target) == name]
    if name in cut.inputs:
        before_set = any(
            isinstance(node, ast.If) and f"{name} is None" in ast.unparse(node.test) for node in region.nodes
        )
        return "resolve" if before_set else "update" if loops else "adjust"
    if name in grown(looped):
        return "collect"
    if steps and all(isinstance(step.value, ast.Constant) and step.value.value == 1 for step in steps):
        return "find" if region.has(ast.While) else "count"
    if loops:
        return "find" if region.has(ast.Break) and not steps else "compute"
    if name in grown(region.nodes):
        return "build"
    if any(isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Add | ast.Mod) for node in region.nodes):
        return "compute"
    return "determine" if isinstance(main_statement(region), ast.If | ast.Match | ast.Try) else "build"


def from_ending(cut: Cut) -> Iterator[Name]:
    last = cut.region.statements[-1]
    value = last.value if isinstance(last, ast.Return) and len(cut.leaving) == 1 else None
    if isinstance(value, ast.Call) and called_name(value) == "join" and value.args:
        joined = noun_of(value.args[0])
        yield Name(f"{'format' if joined in cut.written else 'join'}_{joined}", 2.5)
    elif isinstance(value, ast.Name) and value.id in cut.written and is_telling(noun(value.id)):
        yield Name(f"{_verb_for(cut, value.id)}_{noun(value.id)}", 2.5)
