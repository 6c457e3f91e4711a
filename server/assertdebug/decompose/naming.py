"""Names a cut after its comment, its results, its effects or the case that it handles."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.effects import effects_of, grown
from assertdebug.decompose.extraction import flag_on_leaving
from assertdebug.decompose.outline import Outline, Region, Suite, first_line, last_line, nodes_in
from assertdebug.decompose.words import (
    VERBS,
    comment_phrase,
    comment_topic,
    condition_phrase,
    is_presence,
    noun,
    noun_of,
    starts_with_verb,
    words_of,
)
from assertdebug.source.syntax import called_name, is_try

_MAX_LENGTH = 38
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_CASE_VERBS = frozenset({"parse", "format", "render", "convert", "serialize", "encode", "decode", "write", "read"})


@dataclass(frozen=True)
class Name:
    """`aptness` runs from 2, for a name that will just do, to 4, for one that the author wrote."""

    text: str
    aptness: float


def names_for(outline: Outline, cut: Cut) -> list[Name]:
    """Best first. Where the code gives no good words there are none, and the cut is not worth making."""
    effects = effects_of(cut)
    found = [*_from_comment(outline, cut.region), *_from_checks(outline, cut, effects), *_from_case(outline, cut)]
    if cut.shape in ("flag", "optional"):
        # The caller tests the answer, so the name has to say what it means.
        found = [Name(re.sub("^handle_", "try_handle_", name.text), name.aptness) for name in found]
    else:
        found += [*_from_outputs(cut, effects), *_from_effects(cut, effects), *_from_ending(cut)]
    found += _from_loop(outline, cut, effects)
    own = "_".join(words_of(outline.target.name))
    names = [name for name in found if name.text != own and name.aptness >= 2 and _reads_well(name.text)]
    return [Name(f"_{name.text}", name.aptness) for name in sorted(names, key=lambda name: -name.aptness)]


def _reads_well(text: str) -> bool:
    words = text.split("_")
    return len(text) <= _MAX_LENGTH and all(words) and len(set(words)) == len(words)


def _from_comment(outline: Outline, region: Region) -> Iterator[Name]:
    statements = region.statements
    # The comment may stand below the few lines that set the scene.
    while len(statements) > max(1, len(region.statements) - 3) and _is_set_up(outline, statements[0]):
        statements = statements[1:]
    first, line = statements[0], first_line(statements[0])
    comment, opening = outline.heading(line), outline.comments.get(outline.heading_start(line), "")
    if not comment and len(statements) == 1 and isinstance(first, (*_LOOPS, ast.If)) and not first.orelse:
        inner = Region(Suite(first.body, (first,)), 0, len(first.body))
        yield from (Name(name.text, name.aptness - 0.5) for name in _from_comment(outline, inner))
    # A comment speaks for the code up to the next comment or blank line, or to the end of the first loop.
    stop = next(
        (
            statement.lineno
            for previous, statement in pairwise(statements)
            if outline.is_filler(statement.lineno - 1) or isinstance(previous, _LOOPS)
        ),
        region.last_line + 1,
    )
    is_about_all = outline.code_lines(line, stop - 1) >= 0.7 * outline.code_lines(region.first_line, region.last_line)
    is_about_all &= not any(starts_with_verb(outline.heading(other.lineno)) for other in statements[1:])
    # The first line of a longer comment may be a heading of its own.
    if is_about_all and (phrase := comment_phrase(comment) or (len(opening) < 30 and comment_phrase(opening))):
        yield Name(phrase, 4)
    is_case = region.is_whole_suite and statements is region.statements and isinstance(region.suite.owner, ast.If)
    if is_case or (is_about_all and len(comment) < 30):
        yield Name(f"handle_{comment_topic(comment)}", 3.2)


def _is_set_up(outline: Outline, statement: ast.stmt) -> bool:
    is_short = statement.lineno == statement.end_lineno
    return isinstance(statement, ast.Assign | ast.AnnAssign) and is_short and not outline.heading(statement.lineno)


def _from_checks(outline: Outline, cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    region = cut.region
    caught = {inner for node in region.nodes if is_try(node) for part in node.body for inner in nodes_in(part)}
    refusals = sum(isinstance(node, ast.Raise | ast.Assert) and node not in caught for node in region.nodes)
    if cut.shape == "flag" and not flag_on_leaving(cut):
        refusals += len(cut.leaving)
    if cut.outputs or cut.shape in ("tail", "optional") or not refusals or effects.total() > refusals:
        return
    tests = [node.test for node in region.nodes if isinstance(node, ast.If | ast.Assert)]
    tested = Counter(noun_of(node) for test in tests for node in ast.walk(test) if _is_subject(node, cut))
    subjects = [subject for subject, _ in tested.most_common() if subject]
    main = _main_statement(region)
    if isinstance(main, ast.For) and noun_of(main.iter):
        subjects = [noun_of(main.iter)]
    if len(subjects) > 2:
        shared = _shared_words(subjects)
        given = set(cut.inputs) <= outline.flow.parameters and not region.suite.around and not effects
        topic = next((word for word in words_of(outline.target.name) if word != "validate"), "")
        subjects = [shared] if shared else [f"{topic}_arguments"] if given else []
    verb = "is_valid" if cut.shape == "flag" else "validate" if effects else "check"
    yield Name(f"{verb}_{'_and_'.join(subjects)}", 3.1)


def _is_subject(node: ast.AST, cut: Cut) -> bool:
    if isinstance(node, ast.Attribute):
        return isinstance(node.value, ast.Name) and node.value.id == "self"
    return isinstance(node, ast.Name) and node.id in (*cut.inputs, *cut.written)


def _from_case(outline: Outline, cut: Cut) -> Iterator[Name]:
    region = cut.region
    owner = region.suite.around[-1] if region.suite.around and _share_of_suite(outline, region) >= 0.7 else None
    if isinstance(owner, ast.ExceptHandler):
        yield Name(f"handle_{noun_of(owner.type)}", 3)
    test: ast.AST | None = owner.pattern if isinstance(owner, ast.match_case) else None
    if isinstance(owner, ast.If) and region.suite.statements is owner.body:
        test = owner.test
    if (
        test
        and len(cut.outputs) == 1
        and cut.outputs[0] not in cut.inputs
        and not condition_phrase(test).startswith("missing")
    ):
        yield Name(f"{noun(cut.outputs[0])}_for_{condition_phrase(test)}", 3.1)
    main = _main_statement(region, share=0.8)
    if not (test and condition_phrase(test)) and isinstance(main, ast.If) and not main.orelse:
        test = main.test
    if test is None or (is_presence(test) and cut.shape in ("flag", "optional")):
        return
    phrase, verb = condition_phrase(test), next(iter(words_of(outline.target.name)), "")
    if phrase.partition("_")[0] in VERBS and "_" in phrase and isinstance(test, ast.Name | ast.Attribute):
        yield Name(phrase, 3.3)  # An option such as `strip_comments` names what it turns on.
    verb = verb if verb in _CASE_VERBS and not phrase.startswith("missing_") else "handle"
    yield Name(f"{verb}_{phrase}", 2.2 if is_presence(test) else 2.7)


def _from_outputs(cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    telling = [name for name in cut.outputs if noun(name) and not _is_position(name)]
    # A name that mentions only some results would hide whatever else the code does.
    if not telling or len(telling) < len(cut.outputs) or effects.total() > 1 or cut.yields:
        return
    aptness = 3 - 0.6 * effects.total()
    verb, nouns = _verb_for(cut, telling[-1]), [noun(name) for name in telling]
    branches = sum(isinstance(node, ast.If) for node in cut.region.nodes)
    if (
        verb in ("build", "determine", "adjust")
        and sum(isinstance(one, ast.Raise) for one in cut.region.nodes) * 2 > branches > 0
    ):
        verb = "validated"
    if len({_verb_for(cut, name) for name in telling}) > 1:
        verb = "compute"
    if verb == "adjust":  # It would not say how.
        return
    if len(cut.outputs) == 1 and nouns[0].startswith(("is_", "has_", "should_", "needs_")):
        yield Name(nouns[0], aptness)
    if len(nouns) > 1:
        yield Name(f"{verb}_{_shared_words(nouns)}", aptness - 0.2)
    if len(nouns) <= 2:
        yield Name(f"{verb}_{'_and_'.join(nouns)}", aptness - 0.4 * (len(cut.outputs) - 1))


def _is_position(name: str) -> bool:
    return "".join(words_of(name)).endswith(("idx", "index", "pos", "start", "offset", "len"))


def _shared_words(nouns: list[str]) -> str:
    """`widths` for `min_width` and `max_width`."""
    shared = "_".join(word for word in nouns[0].split("_") if all(word in other.split("_") for other in nouns))
    return f"{shared.removesuffix('s')}s" if noun(shared) else ""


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
    region, verb = cut.region, next(iter(words_of(outline.target.name)), "")
    verb = "emit" if cut.yields else verb if verb in VERBS - {"get", "run", "init", "call", "make"} else "process"
    owner = region.suite.around[-1] if region.suite.around else None
    in_loop = isinstance(owner, ast.For | ast.AsyncFor) and region.suite.statements is owner.body
    item = noun_of(getattr(owner, "target", None)) if in_loop else ""
    if cut.shape == "flag" and not effects and isinstance(cut.leaving[0], ast.Continue):
        yield Name(f"should_skip_{item}", 3)
    elif cut.shape == "plain" and region.is_whole_suite:
        yield Name(f"{verb}_{item}", 2.5)
    main = _main_statement(region)
    if isinstance(main, ast.For | ast.AsyncFor) and all(jump in nodes_in(main) for jump in cut.leaving[:1]):
        yield Name(f"{'search' if cut.leaving else verb}_{noun_of(main.iter)}", 2.2)


def _from_effects(cut: Cut, effects: Counter[str]) -> Iterator[Name]:
    if not effects or cut.returns_value or cut.yields or cut.outputs:
        return
    aptness = 2.8
    (effect, count), total = effects.most_common(1)[0], effects.total()
    # One assignment at the end of much work is not what that work is about.
    if cut.region.last_line - cut.region.first_line > 10 + 6 * total:
        return
    if effect and count == total:
        repeats = count > 2 and not effect.startswith(("set_", "add_to_", "update_")) and not effect.endswith("s")
        yield Name(effect + "s" * repeats, aptness)
    verbs, _, things = zip(*(effect.replace("add_to_", "fill_").partition("_") for effect in effects), strict=True)
    if len(set(verbs)) == 1 and len(things) > 1:
        if (shared := _shared_words(list(things))) and shared.removesuffix("s") not in things:
            yield Name(f"{verbs[0]}_{shared}", aptness - 0.2)
        if len(things) == 2 and verbs[0] in ("set", "fill", "update", "add"):
            yield Name(f"{verbs[0]}_{'_and_'.join(things)}", aptness - 0.3)


def _from_ending(cut: Cut) -> Iterator[Name]:
    last = cut.region.statements[-1]
    value = last.value if isinstance(last, ast.Return) and len(cut.leaving) == 1 else None
    if isinstance(value, ast.Call) and called_name(value)[:1].isupper():
        yield Name(f"build_{noun(called_name(value))}", 2.5)
    elif isinstance(value, ast.Call) and called_name(value) == "join" and value.args:
        joined = noun_of(value.args[0])
        yield Name(f"{'format' if joined in cut.written else 'join'}_{joined}", 2.5)
    elif isinstance(value, ast.Name) and value.id in cut.written:
        yield Name(f"{_verb_for(cut, value.id)}_{noun(value.id)}", 2.5)


def _main_statement(region: Region, share: float = 0.6) -> ast.stmt | None:
    """The statement that takes up most of the region, if one does."""
    main = max(region.statements, key=lambda statement: last_line(statement) - statement.lineno)
    return main if last_line(main) - main.lineno + 1 >= share * (region.last_line - region.first_line + 1) else None


def _share_of_suite(outline: Outline, region: Region) -> float:
    whole = Region(region.suite, 0, len(region.suite.statements))
    sizes = [outline.code_lines(part.first_line, part.last_line) for part in (region, whole)]
    return sizes[0] / sizes[1]
