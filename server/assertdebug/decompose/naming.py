"""Names a cut after its comment, its results, its effects or the case that it handles."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.effects import effects_of, grown
from assertdebug.decompose.outline import Outline, Region, first_line, last_line, nodes_in
from assertdebug.decompose.words import (
    PRODUCING_VERBS,
    VERBS,
    as_a_question,
    as_an_order,
    comment_phrase,
    comment_topic,
    condition_phrase,
    is_general,
    is_telling,
    noun,
    noun_of,
    plural,
    starts_with_verb,
    subject_of,
    words_of,
)
from assertdebug.source.names import usage_of
from assertdebug.source.syntax import called_name, own_nodes

PLAIN = 2
"""The aptness of a name such as `_build_items`, which will do only among better siblings."""
_MAX_LENGTH = 38
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_ADDING = re.compile("(add|register)_(?!to_)")
_OF_NUMBERS = {"Decimal", "Fraction", "abs", "bool", "float", "int", "len", "max", "min", "round", "sum"}
_ACTIONS = frozenset({"communicate", "connect", "execute", "open", "read", "run", "save", "send", "wait", "write"})
_CASE_VERBS = frozenset({"parse", "format", "render", "convert", "serialize", "encode", "decode", "write", "read"})


@dataclass(frozen=True)
class Name:
    """`aptness` runs from PLAIN to 4, for a name that the author wrote."""

    text: str
    aptness: float


def names_for(outline: Outline, cut: Cut) -> list[Name]:
    """Best first. Where the code gives no good words there are none, and the cut is not worth making."""
    effects = effects_of(cut)
    found = [*_from_checks(cut, effects), *_from_loop(outline, cut, effects)]
    if cut.shape in ("plain", "tail"):
        found += [*_from_comment(outline, cut, cut.region), *_from_case(outline, cut)]
        found += [*_from_outputs(outline, cut, effects), *_from_effects(cut, effects), *_from_ending(cut)]
    own = set(words_of(outline.target.name))
    names = [name for name in found if _reads_well(name.text) and not own.issuperset(name.text.split("_")[1:])]
    return [Name(f"_{name.text}", name.aptness) for name in sorted(names, key=lambda name: -name.aptness)]


def _reads_well(text: str) -> bool:
    words = text.split("_")
    return len(text) <= _MAX_LENGTH and all(words) and len(set(words)) == len(words)


def _from_comment(outline: Outline, cut: Cut, region: Region) -> Iterator[Name]:
    statements = region.statements
    # The comment may stand below the few lines that set the scene.
    while len(statements) > max(1, len(region.statements) - 3) and _is_set_up(outline, statements[0]):
        statements = statements[1:]
    line = first_line(statements[0])
    comment, opening = outline.heading(line), outline.comments.get(outline.heading_start(line), "")
    # The first line of a longer comment may be a heading of its own.
    phrase = comment_phrase(comment) or (comment_phrase(opening) if len(opening) < 30 else "")
    is_about_all = _speaks_for_all(outline, region, statements)
    if phrase and is_about_all and _accounts_for_the_results(phrase, cut):
        yield Name(phrase, PLAIN if is_general(phrase.partition("_")[2]) else 4)
    is_case = region.is_whole_suite and statements is region.statements and isinstance(region.suite.owner, ast.If)
    if is_case and len(comment) < 40 and not cut.outputs:
        topic = comment_topic(comment)
        yield Name(as_an_order(topic) or f"handle_{topic}", 3.2)


def _speaks_for_all(outline: Outline, region: Region, statements: Sequence[ast.stmt]) -> bool:
    """A comment speaks for the code up to the next comment or blank line, or to the end of the first loop."""
    stop = next(
        (
            statement.lineno
            for previous, statement in pairwise(statements)
            if outline.is_filler(statement.lineno - 1) or isinstance(previous, _LOOPS)
        ),
        region.last_line + 1,
    )
    share = outline.code_lines(statements[0].lineno, stop - 1) / outline.code_lines(region.first_line, region.last_line)
    later = (line for other in statements[1:] for line in (other.lineno, other.lineno + isinstance(other, ast.If)))
    headings = (outline.heading(line) or outline.comments.get(line, "") for line in later)
    return share >= 0.7 and not any(map(starts_with_verb, headings))


def _accounts_for_the_results(phrase: str, cut: Cut) -> bool:
    """`rows = _load_file()` reads well, and `rows = _limit_size()` does not."""
    words = phrase.split("_")
    is_named = all(set(words_of(name)) & set(words) or name in cut.inputs for name in cut.outputs)
    if cut.returns_value or (len(cut.outputs) == 1 and not is_named):
        return words[0] in PRODUCING_VERBS
    return is_named and (len(cut.outputs) < 2 or words[0] in PRODUCING_VERBS)


def _is_set_up(outline: Outline, statement: ast.stmt) -> bool:
    is_short = statement.lineno == statement.end_lineno
    return isinstance(statement, ast.Assign | ast.AnnAssign) and is_short and not outline.heading(statement.lineno)


def _from_checks(cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    region = cut.region
    refusals = sum(isinstance(node, ast.Raise) for node in region.nodes)
    if cut.outputs or cut.leaving or effects or cut.yields or refusals < 2 or region.has(ast.Try):
        return
    tests = [node.test for node in region.nodes if isinstance(node, ast.If | ast.Assert)]
    tested = Counter(noun_of(node) for test in tests for node in ast.walk(test) if _is_subject(node, cut))
    subjects = [subject for subject, _ in tested.most_common() if subject]
    main = _main_statement(region)
    if isinstance(main, ast.For) and noun_of(main.iter):
        subjects = [noun_of(main.iter)]
    if len(subjects) > 1:
        subjects = [noun(cut.inputs[0]) if len(cut.inputs) == 1 else _shared_words(subjects)]
    yield Name(f"check_{''.join(subjects)}", 3.1)


def _is_subject(node: ast.AST, cut: Cut) -> bool:
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "self"
    return isinstance(node, ast.Name) and node.id in (*cut.inputs, *cut.written)


def _from_case(outline: Outline, cut: Cut) -> Iterator[Name]:
    """The whole of one branch, named for the case that its test picks out."""
    region = cut.region
    owner = region.suite.around[-1] if region.suite.around and region.is_whole_suite else None
    test: ast.AST | None = owner.pattern if isinstance(owner, ast.match_case) else None
    if isinstance(owner, ast.If) and region.suite.statements is owner.body:
        test = owner.test
    if test is None or cut.outputs:
        return
    phrase, verb = condition_phrase(test), next(iter(words_of(outline.target.name)), "")
    if phrase.partition("_")[0] in VERBS and "_" in phrase and isinstance(test, ast.Name | ast.Attribute):
        yield Name(phrase, 3.3)  # An option such as `strip_comments` names what it turns on.
    elif not isinstance(owner, ast.If) or _has_other_cases(outline, owner):
        yield Name(f"{verb if verb in _CASE_VERBS else 'handle'}_{phrase}", 2.7)


def _has_other_cases(outline: Outline, branch: ast.If) -> bool:
    """Whether it is one of several that ask what the same value is."""
    asked = [subject_of(node.test) for node in own_nodes(outline.function) if isinstance(node, ast.If)]
    return bool(subject := subject_of(branch.test)) and asked.count(subject) > 1


def _from_outputs(outline: Outline, cut: Cut, effects: Counter[str]) -> Iterator[Name]:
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
    following = ast.Module(list(cut.region.suite.statements[cut.region.stop :]), [])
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
    return called.pop() if is_all and len(called) == 1 and called <= _CASE_VERBS - {"format"} else ""


def _shared_words(nouns: list[str]) -> str:
    """`widths` for `min_width` and `max_width`."""
    heads = {one.rpartition("_")[2] for one in nouns}
    return plural(shared) if len(heads) == 1 and (shared := noun(heads.pop())) else ""


def _verb_for(cut: Cut, name: str) -> str:
    region = cut.region
    loops = [node for node in region.nodes if isinstance(node, _LOOPS)]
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
    return "determine" if isinstance(_main_statement(region), ast.If | ast.Match | ast.Try) else "build"


def _from_loop(outline: Outline, cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    """What is done with one item."""
    region, verb = cut.region, next(iter(words_of(outline.target.name)), "")
    owner = region.suite.around[-1] if region.suite.around else None
    if not isinstance(owner, ast.For | ast.AsyncFor) or region.suite.statements is not owner.body:
        return
    verb, item = verb if verb in VERBS - {"get", "run", "init", "call", "make"} else "process", noun_of(owner.target)
    if cut.shape == "flag" and not effects and isinstance(cut.leaving[0], ast.Continue):
        yield Name(f"should_skip_{item}", 3)
    elif cut.shape == "plain" and region.is_whole_suite and is_telling(item) and not (cut.outputs or cut.yields):
        yield Name(f"{verb}_{item}", 2.5)


def _from_effects(cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    """Where it does one thing to one object, and little else."""
    region = cut.region
    if len(effects) != 1 or cut.returns_value or cut.yields or cut.outputs or region.has(ast.Raise):
        return
    ((effect, count),) = effects.items()
    stores = [node for node in region.nodes if isinstance(node, ast.Attribute | ast.Subscript | ast.Name)]
    stores = [node for node in stores if isinstance(node.ctx, ast.Store)]
    if effect.startswith("update_"):
        is_apt = isinstance(_main_statement(region), _LOOPS) and is_telling(effect.removeprefix("update_"))
    else:
        is_apt = len(stores) == count if effect.startswith("set_") else count > 2 and bool(_ADDING.match(effect))
    if is_apt:
        yield Name(effect if effect.startswith(("set_", "update_")) else plural(effect), 2.8)


def _from_ending(cut: Cut) -> Iterator[Name]:
    last = cut.region.statements[-1]
    value = last.value if isinstance(last, ast.Return) and len(cut.leaving) == 1 else None
    if isinstance(value, ast.Call) and called_name(value) == "join" and value.args:
        joined = noun_of(value.args[0])
        yield Name(f"{'format' if joined in cut.written else 'join'}_{joined}", 2.5)
    elif isinstance(value, ast.Name) and value.id in cut.written and is_telling(noun(value.id)):
        yield Name(f"{_verb_for(cut, value.id)}_{noun(value.id)}", 2.5)


def _main_statement(region: Region, share: float = 0.6) -> ast.stmt | None:
    """The statement that takes up most of the region, if one does."""
    main = max(region.statements, key=lambda statement: last_line(statement) - statement.lineno)
    return main if last_line(main) - main.lineno + 1 >= share * (region.last_line - region.first_line + 1) else None
