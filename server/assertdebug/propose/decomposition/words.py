"""Finds the words for a name in identifiers, comments and conditions."""

import ast
import re
from itertools import takewhile

from assertdebug.propose.decomposition.usage import called_name

VERBS = frozenset(
    re.findall(
        r"\w+",
        """add adjust advance align append apply assemble assign attach build cache calculate call cancel capture check
        choose clamp classify clean clear close collapse collect combine compare compile complete compute configure
        connect construct consume convert copy count create decide decode deduplicate define delete derive detect
        determine discard dispatch draw drop dump emit encode ensure escape estimate evaluate execute expand extend
        extract fetch fill filter find finish fix flatten flush format gather generate get group guess handle ignore
        increment indent infer init initialise initialize insert install invoke join keep load locate log look make
        map mark mask match measure merge move normalise normalize notify open pack pad parse patch pick populate
        prepare prepend print process prune publish push read rebuild record reduce register reject remove rename
        render reorder replace report reset resolve restore retrieve rewrite round run sanitize save scale scan search
        select send separate serialize set setup shift show skip sort split start store strip substitute sum swap
        track transform translate trim truncate unpack unwrap update validate verify walk warn wrap write""",
    )
)
_SKIPPED = frozenset(
    {"a", "an", "the", "all", "any", "each", "every", "our", "its", "their", "this", "these", "those", "some", "out"}
)
_OPENERS = frozenset({"now", "then", "first", "next", "finally", "also", "just", "we", "step", "try", "to", "need"})
_CLAUSE_STARTS = frozenset(
    re.findall(
        r"\w+",
        """according after and are as at based because before between but by can for from if in into is it must not of
        on only or over per should since so than that them through to unless until using via we what when where whether
        which while will with within without""",
    )
)
_VAGUE = frozenset(
    {"self", "result", "results", "res", "ret", "retval", "out", "temp", "val", "obj", "idx", "pos", "iterable"}
    | {"first", "last", "current", "rest", "new", "old"}
)
_ACRONYMS = frozenset({"html", "xml", "css", "csv", "sql", "http", "https", "pdf", "ssl", "tls", "dns", "msg", "cmd"})


def words_of(identifier: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", identifier)]


def noun(identifier: str) -> str:
    """An identifier as part of a name; empty if it says nothing, as `i` and `tmp` do."""
    phrase = "_".join(words_of(identifier)).removeprefix("the_")
    is_word = re.search("[aeiouy]", phrase) or _ACRONYMS.intersection(phrase.split("_"))
    return phrase if is_word and len(phrase) > 2 and phrase not in _VAGUE and phrase.count("_") < 4 else ""


def noun_of(node: ast.AST | None) -> str:
    """What an expression is about: `rows` for `self.rows[1:]`, `enumerate(rows)` and `rows.items()`."""
    if isinstance(node, ast.Name):
        return noun(node.id)
    if isinstance(node, ast.Attribute):
        return noun(node.attr)
    if key := _key_in(node):
        return noun(key)
    if isinstance(node, ast.Subscript | ast.Starred | ast.Await):
        return noun_of(node.value)
    if isinstance(node, ast.Tuple):
        return noun_of(node.elts[-1]) if node.elts else ""
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute):
            return noun_of(node.func.value)
        return noun_of(node.args[0]) if node.args else ""
    return ""


def _key_in(node: ast.AST | None) -> str:
    """`width` for `options["width"]` and `options.get("width")`."""
    key = node.slice if isinstance(node, ast.Subscript) else None
    if isinstance(node, ast.Call) and called_name(node) in ("get", "pop") and node.args:
        key = node.args[0]
    return key.value if isinstance(key, ast.Constant) and isinstance(key.value, str) else ""


def comment_phrase(comment: str) -> str:
    """`remove_blank_lines` for "Now remove any blank lines, since..."; empty unless the comment is a heading."""
    sentence = re.split(r"[.,;:(]\s|[.:]$| \(| - |--", re.sub(r"^\W*(step )?\d+[.):]", "", comment, flags=re.I))[0]
    sentence = re.sub(r"(?i)^make sure( that)?", "ensure", sentence)
    tokens = [token.strip("`'\"") for token in sentence.strip("-= ").split()]
    words = ["_".join(words_of(token)) if re.fullmatch(r"[A-Za-z_][\w-]*", token, re.A) else "" for token in tokens]
    while words and words[0] in _OPENERS:
        words.pop(0)
    if not words or words[0] not in VERBS:
        is_title = 0 < len(words) <= 3 and all(words) and not _CLAUSE_STARTS & set(words) and len(comment) < 30
        return "_".join(["handle", *words]) if is_title and not set(words) & {"noqa", "todo", "fixme", "type"} else ""
    verb, *rest = (word for word in words if word not in _SKIPPED)
    if rest[:1] in (["for"], ["up"], ["over"]):
        verb = f"{verb}_{rest.pop(0)}"
    things = list(takewhile(lambda word: word and word not in _CLAUSE_STARTS and not word.endswith("ly"), rest))
    things[1:] = takewhile(lambda word: not word.endswith("ing") or word == things[-1], things[1:])
    return "_".join([verb, *things]) if 0 < len("_".join(things)) < 28 and len(things) <= 3 else ""


def condition_phrase(test: ast.AST) -> str:
    """The case that a test picks out: `json` for `kind == "json"`, `list` for `isinstance(value, list)`."""
    if isinstance(test, ast.BoolOp):
        return next(filter(None, map(condition_phrase, test.values)), "")
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        is_thing = isinstance(test.operand, ast.Name | ast.Attribute) and not _is_question(noun_of(test.operand))
        return f"missing_{subject}" if is_thing and (subject := noun_of(test.operand)) else ""
    if isinstance(test, ast.Compare):
        left, operator, right = test.left, test.ops[0], test.comparators[0]
        if isinstance(right, ast.Constant) and right.value is None:
            subject = noun_of(left)
            return subject if not subject or isinstance(operator, ast.IsNot | ast.NotEq) else f"missing_{subject}"
        if isinstance(operator, ast.In) and isinstance(left, ast.Constant):
            return _label(left)
        return _label(right) if isinstance(operator, ast.Eq | ast.Is | ast.In) else ""
    if isinstance(test, ast.Call):
        name = called_name(test)
        if name in ("isinstance", "issubclass", "hasattr", "startswith", "endswith") and test.args:
            return _label(test.args[-1], any_name=True)
        if key := _key_in(test):
            return noun(key)
        return _without_question(noun(name)) if _is_question(noun(name)) else ""
    if isinstance(test, ast.MatchValue):
        return _label(test.value)
    if isinstance(test, ast.MatchClass):
        return noun_of(test.cls)
    return _without_question(noun_of(test))


def _label(node: ast.expr, any_name: bool = False) -> str:
    if isinstance(node, ast.Tuple | ast.List | ast.Set) and 0 < len(node.elts) <= 2:
        return _label(node.elts[0], any_name)
    if isinstance(node, ast.Name) and node.id in ("str", "int"):
        return {"str": "string", "int": "integer"}[node.id]
    if isinstance(node, ast.Constant):
        return noun(node.value) if isinstance(node.value, str) else ""
    name = node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")
    return noun(name) if any_name or name[:1].isupper() else ""


def _is_question(phrase: str) -> bool:
    return phrase.startswith(("is_", "has_"))


def _without_question(phrase: str) -> str:
    return phrase.partition("_")[2].removeprefix("a_").removeprefix("an_") if _is_question(phrase) else phrase
