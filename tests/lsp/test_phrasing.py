"""No message in the editor names an option of the command line."""

import ast
import re

from assertdebug.lsp.phrasing import for_the_editor
from tests.support.projects import REPOSITORY

OPTION = re.compile(r"[ (]--[a-z]|assertdebug (run|debug)\b|QUALNAME")


def messages(path):
    tree = ast.parse(path.read_text("utf-8"))
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    strings = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return [node.value for node in strings if node not in docstrings]


def test_each_option_that_the_engine_names_has_its_words_for_the_editor():
    package = REPOSITORY / "server/assertdebug"
    engine = [path for path in package.rglob("*.py") if path.parent.name not in ("agents", "cli", "bench", "lsp")]
    named = [text for path in engine for text in messages(path)]
    assert [text for text in named if OPTION.search(for_the_editor(text))] == []


def test_the_options_of_a_script_are_left_alone():
    assert (
        for_the_editor("python tool.py --test --python 3 ended well") == "python tool.py --test --python 3 ended well"
    )
