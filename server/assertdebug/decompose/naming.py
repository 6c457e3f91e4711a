"""Names a cut after its comment, its results, its effects or the case that it handles."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from assertdebug.decompose.cuts import Cut
from assertdebug.decompose.effects import effects_of
from assertdebug.decompose.outline import Outline, Region, first_line, main_statement
from assertdebug.decompose.result_names import from_ending, from_outputs
from assertdebug.decompose.words import (
    CASE_VERBS,
    PLAIN,
    PRODUCING_VERBS,
    VERBS,
    Name,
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
from assertdebug.source.syntax import Loop, own_nodes

_MAX_LENGTH = 38
_ADDING = re.compile("(add|register)_(?!to_)")


def names_for(outline: Outline, cut: Cut) -> list[Name]:
    """Best first. Where the code gives no good words there are none, and the cut is not worth making."""
    effects = effects_of(cut)
    found = [*_from_checks(cut, effects), *_from_loop(outline, cut, effects)]
    if cut.shape in ("plain", "tail"):
        found += [*_from_comment(outline, cut), *_from_case(outline, cut)]
        found += [*from_outputs(outline, cut, effects), *_from_effects(cut, effects), *from_ending(cut)]
    own = set(words_of(outline.target.name))
    names = [name for name in found if _reads_well(name.text) and not own.issuperset(name.text.split("_")[1:])]
    return [Name(f"_{name.text}", name.aptness) for name in sorted(names, key=lambda name: -name.aptness)]


def _reads_well(text: str) -> bool:
    words = text.split("_")
    return len(text) <= _MAX_LENGTH and all(words) and len(set(words)) == len(words)


def _from_comment(outline: Outline, cut: Cut) -> Iterator[Name]:
    region, statements = cut.region, cut.region.statements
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
            if outline.is_filler(statement.lineno - 1) or isinstance(previous, Loop)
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
    main = main_statement(region)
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
        yield Name(f"{verb if verb in CASE_VERBS else 'handle'}_{phrase}", 2.7)


def _has_other_cases(outline: Outline, branch: ast.If) -> bool:
    """Whether it is one of several that ask what the same value is."""
    asked = [subject_of(node.test) for node in own_nodes(outline.function) if isinstance(node, ast.If)]
    return bool(subject := subject_of(branch.test)) and asked.count(subject) > 1


def _shared_words(nouns: list[str]) -> str:
    """`widths` for `min_width` and `max_width`."""
    heads = {one.rpartition("_")[2] for one in nouns}
    return plural(shared) if len(heads) == 1 and (shared := noun(heads.pop())) else ""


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
        is_apt = isinstance(main_statement(region), Loop) and is_telling(effect.removeprefix("update_"))
    else:
        is_apt = len(stores) == count if effect.startswith("set_") else count > 2 and bool(_ADDING.match(effect))
    if is_apt:
        yield Name(effect if effect.startswith(("set_", "update_")) else plural(effect), 2.8)
