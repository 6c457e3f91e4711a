"""Finds the words for a name in identifiers, comments and conditions."""

import ast
import re
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from assertdebug.source.syntax import called_name

VERBS = frozenset(
    re.findall(
        r"\w+",
        """add adjust advance align append apply assemble assign attach build cache calculate call cancel capture check
        choose clamp classify clean clear close collapse collect combine compare compile complete compute configure
        connect construct consume convert copy count create decide decode deduplicate define delete derive detect
        determine discard dispatch draw drop dump emit encode ensure escape estimate evaluate execute expand extend
        extract fetch fill filter find finish fix flatten flush format gather generate get group guess handle ignore
        increment indent infer init initialise initialize insert install invoke join keep limit load locate log look
        make map mark mask match measure merge move normalise normalize notify open pack pad parse patch pick populate
        prepare prepend print process prune publish push read rebuild record reduce register reject remove rename
        render reorder replace report reset resolve restore retrieve rewrite round run sanitize save scale scan search
        select send separate serialize set setup shift show skip sort split start store strip substitute sum swap
        track transform translate trim truncate unpack unwrap update validate verify walk warn wrap write""",
    )
)
PRODUCING_VERBS = frozenset(
    re.findall(
        r"\w+",
        """assemble build calculate choose collect compute convert count decode deduplicate drop extract fetch filter
        find flatten format gather get group load look merge parse pick read remove render select sort split sum""",
    )
)
CASE_VERBS = frozenset({"parse", "format", "render", "convert", "serialize", "encode", "decode", "write", "read"})
PLAIN = 2
"""The aptness of a name such as `_build_items`, which will do only among better siblings."""
_CLASSIFYING = ("isinstance", "issubclass", "startswith", "endswith")
_ARTICLES = frozenset(
    {"a", "an", "the", "all", "any", "each", "every", "our", "its", "their", "this", "these", "those", "some", "out"}
)
_OPENERS = frozenset({"now", "then", "first", "next", "finally", "also", "just", "we", "step", "try", "to", "need"})
_CLAUSE_STARTS = frozenset(
    re.findall(
        r"\w+",
        """according after and are as at based because before between but by can for from here if in into is it must
        not of on only or over per should since so than that them through to unless until using via we what when where
        whether which while will with within without""",
    )
)
_ENDERS = _ARTICLES | _CLAUSE_STARTS
_NOT_TOPICS = frozenset(
    {
        "noqa",
        "todo",
        "fixme",
        "xxx",
        "type",
        "note",
        "pragma",
        "pylint",
        "fmt",
        "default",
        "else",
        "otherwise",
        "return",
    }
)
_VAGUE = frozenset(
    {"self", "result", "results", "res", "ret", "retval", "out", "temp", "val", "obj", "idx", "pos", "iterable"}
    | {"first", "last", "current", "rest", "new", "old", "data", "value", "info", "cur", "call"}
)
_GENERAL = frozenset(
    {"content", "element", "entry", "error", "extra", "field", "item", "klass", "module", "node", "object", "output"}
    | {"param", "part", "result", "source", "symbol", "target"}
)
_CLIPPED = frozenset({"ann", "cur", "curr", "def", "env", "func", "man", "mod", "obj", "orig", "reg", "val", "var"})
_ACRONYMS = frozenset({"html", "xml", "css", "csv", "sql", "http", "https", "pdf", "ssl", "tls", "dns", "msg", "cmd"})


@dataclass(frozen=True)
class Name:
    """`aptness` runs from PLAIN to 4, for a name that the author wrote."""

    text: str
    aptness: float


def words_of(identifier: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*", identifier)]


def noun(identifier: str) -> str:
    """An identifier as part of a name; empty if it says nothing, as `i` and `tmp` do."""
    if not identifier.isascii():
        return ""
    phrase = "_".join(words_of(identifier)).removeprefix("the_")
    is_word = re.search("[aeiouy]", phrase) or _ACRONYMS.intersection(phrase.split("_"))
    return phrase if is_word and len(phrase) > 2 and phrase not in _VAGUE and phrase.count("_") < 4 else ""


def is_telling(phrase: str) -> bool:
    """Whether it can stand for a helper's whole work. `node` could be anything, and `curr_env` is a riddle."""
    words = phrase.split("_")
    has_riddle = any(word in _CLIPPED or not re.fullmatch("[a-z]*[aeiouy][a-z]*", word) for word in words)
    is_an_adjective = phrase.endswith(("able", "ed", "bool")) or words[-1] in _CLAUSE_STARTS
    return not has_riddle and not is_an_adjective and not is_general(phrase) and len(phrase) > 4


def is_general(phrase: str) -> bool:
    words = [word for word in phrase.split("_") if len(word) > 2 and word != "new"]
    return all(word in _GENERAL or word.removesuffix("s") in _GENERAL for word in words)


def is_position(name: str) -> bool:
    return "".join(words_of(name)).endswith(("idx", "index", "pos", "start", "end", "offset", "len"))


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
    """`remove_blank_lines` for "Now remove any blank lines, since..."; empty unless the comment is an order."""
    words = list(dropwhile(_OPENERS.__contains__, _first_sentence(re.sub("(?i)^make sure( that)?", "ensure", comment))))
    if not words or words[0] not in VERBS:
        return ""
    verb, *rest = words
    if verb in ("ensure", "check", "verify") and len(rest) > 3:
        return ""  # What follows is a sentence, and its subject alone would mislead.
    if rest[:1] in (["for"], ["up"], ["over"]):
        verb = f"{verb}_{rest.pop(0)}"
    elif len(rest) > 1 and rest[0] in ("and", "or") and rest[1] in VERBS:
        return "_".join(filter(None, [verb, *rest[:2], _things(rest[2:])]))
    return f"{verb}_{things}" if (things := _things(rest)) else ""


def starts_with_verb(comment: str) -> bool:
    return bool(VERBS.intersection(_first_sentence(comment)[:1]))


def comment_topic(comment: str) -> str:
    """`tight_list` for "The parent is a tight list.", and for a bare title such as "Tight list"."""
    words = _first_sentence(re.sub(r"(?i)^special[ -]case:?|^.{,30}\b(is|was|'s|likely|probably) an? ", "", comment))
    words = [
        word for word in takewhile(lambda word: word not in ("which", "that", "with"), words) if word not in _ARTICLES
    ]
    topic = _things(words)
    is_whole = topic == "_".join(words) and not _NOT_TOPICS.intersection(words)
    return topic if topic and is_whole and words[0] not in VERBS | _OPENERS else ""


def _first_sentence(comment: str) -> list[str]:
    """Its words. What is no plain word is an empty string."""
    sentence = re.split(r"[.,;:(]\s|[.:]$| \(| - |--", re.sub(r"(?i)^\W*(step )?\d+[.):]", "", comment))[0]
    tokens = (token.strip("`'\"") for token in sentence.strip("-= ").split())
    words = ("_".join(words_of(token)) if re.fullmatch(r"[A-Za-z_][\w-]*", token, re.A) else "" for token in tokens)
    return list(words)


def _things(words: list[str]) -> str:
    """The noun phrase that the words begin with, if it is short."""
    words = list(dropwhile(_ARTICLES.__contains__, words))
    things = list(takewhile(lambda word: word and word not in _ENDERS and not word.endswith("ly"), words))
    if any(word.endswith("ing") for word in things[1:-1]):
        return ""  # It may end the phrase or be part of it.
    if len(things) > 1 and things[-1].endswith(("able", "ible")) and things[-1] not in ("table", "variable"):
        things.pop()
    if len(things) == 1 and words[1:2] == ["of"] and (whole := _things(words[2:])):
        things += ["of", whole]
    things = [] if {"stuff", "things"} & set(things) else things
    return "_".join(things) if len(things) <= 3 and len("_".join(things)) < 28 and noun("_".join(things[-2:])) else ""


def condition_phrase(test: ast.AST) -> str:
    """The case that a test picks out: `json` for `kind == "json"`, `list` for `isinstance(value, list)`."""
    match test:
        case ast.Compare(left, [ast.In()], [ast.Tuple() | ast.List() | ast.Set() as right]) | ast.Compare(
            left, [ast.Eq() | ast.Is()], [right]
        ):
            label = _label(right)
            return f"{label}_{noun_of(left)}" if len(label) == 3 and noun_of(left) else label
        case ast.Call(args=[*_, last]) if called_name(test) in _CLASSIFYING:
            return _label(last, any_name=True)
        case ast.MatchValue(value):
            return _label(value)
        case ast.MatchClass(cls):
            return noun_of(cls)
    return noun_of(test) if isinstance(test, ast.Name | ast.Attribute) else ""


def subject_of(test: ast.AST) -> str:
    """The value whose case is picked out. Empty for any other test."""
    match test:
        case ast.Compare(left=subject) | ast.Call(func=ast.Attribute(value=subject)) | ast.Call(args=[subject, *_]):
            return ast.unparse(subject)
    return ""


def plural(phrase: str) -> str:
    """Empty where adding an s would be wrong."""
    is_irregular = re.search(r"(child|[^aeiou]y|[cs]h|x|data|ss)$", phrase)
    return "" if is_irregular or not phrase else f"{phrase.removesuffix('s')}s"


def as_an_order(topic: str) -> str:
    """`send_body` for `sending_body`."""
    first, _, rest = topic.partition("_")
    stem = first.removesuffix("ing")
    return next((f"{verb}_{rest}" for verb in (stem, f"{stem}e", stem[:-1]) if stem != first and verb in VERBS), "")


def as_a_question(flag: str) -> str:
    first = flag.partition("_")[0]
    if first in ("is", "has", "should", "needs", "can") and is_telling(flag.partition("_")[2]):
        return flag
    return f"should_{flag}" if first in VERBS | {"use", "inject"} else f"is_{flag}" if flag.endswith("ed") else ""


def _label(node: ast.expr, any_name: bool = False) -> str:
    if isinstance(node, ast.Tuple | ast.List | ast.Set) and len(node.elts) == 1:
        return _label(node.elts[0], any_name)
    if isinstance(node, ast.Name) and node.id in ("str", "int"):
        return {"str": "string", "int": "integer"}[node.id]
    if isinstance(node, ast.Constant):
        return noun(node.value) if isinstance(node.value, str) else ""
    name = node.id if isinstance(node, ast.Name) else getattr(node, "attr", "")
    return noun(name) if any_name or name[:1].isupper() else ""
