"""How a project lays its code out, for text that is added to it."""

import re
from functools import lru_cache

from assertdebug.source.discovery import read_leniently
from assertdebug.source.roots import project_root
from assertdebug.values.text import SourceText

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_USUAL_WIDTHS = (79, 88, 100, 120)
_CONFIGURATION = ("ruff.toml", ".ruff.toml", "pyproject.toml", ".flake8", "setup.cfg", "tox.ini")
_LINE_LENGTH = re.compile(r"(?m)^(?:max[-_])?line[-_]length *= *(\d{2,3})\b")


@lru_cache(maxsize=8)
def line_length(source: SourceText) -> int:
    """That of the project's formatter or linter; else the usual one that the file keeps to."""
    root = project_root(source.path.absolute())
    if configured := next(
        filter(None, (_LINE_LENGTH.search(read_leniently(root / one)) for one in _CONFIGURATION)), None
    ):
        return int(configured[1])
    widths = sorted(len(line.rstrip()) for line in source.lines)
    usual = widths[len(widths) * 99 // 100] if len(widths) > 200 else max([*widths, _USUAL_WIDTHS[1]])
    return next((width for width in _USUAL_WIDTHS if usual <= width), _USUAL_WIDTHS[-1])


def usual_quote(text: str) -> str:
    code = re.sub(r'(?s)""".*?"""|\'\'\'.*?\'\'\'|#[^\n]*', "", text)
    quotes = [found[0][0] for found in _STRING.finditer(code)]
    return "'" if quotes.count("'") > quotes.count('"') else '"'


def requoted(code: str, quote: str) -> str:
    """Strings that hold a quote stay as they are."""

    def with_quote(found: re.Match[str]) -> str:
        inside = found[0][1:-1]
        return found[0] if {"'", '"'} & set(inside) else f"{quote}{inside}{quote}"

    return _STRING.sub(with_quote, code)
