"""Keeps secrets out of prompts. One is known by its shape, by the name that holds it, or from the environment."""

import os
import re
from collections.abc import Iterable

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|secret|credentials?|authorization"
    r"|(?:api|access|private|signing|encryption|secret|account|licen[cs]e)[_-]?key|(?<![a-z])(?:pwd|pass)(?![a-z_]))"
)
_QUOTED = r"""[bru]?(?P<quote>\"\"\"|'''|["'])(?P<secret>(?:\\.|(?!(?P=quote))[^\\\n]){4,})"""
# A formatter puts a long value on a line of its own, in brackets.
_ASSIGNED = r"""\w{0,40}["']?\]?(?:: ?[\w.\[\] |]{1,40}?)? *(?:==|!=|=|:|["'],(?:\s*default *=)?) *(?:\(\r?\n\s*)?"""
_NAME = re.compile(rf"{_SECRET_WORD}|token|cookie|_key$", re.I)
_PATTERNS = [
    r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----|[\w+/=\\\s]*))",
    r"\b(?P<secret>(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|pypi-|AIza)"
    r"(?=[\w-]*[\dA-Z])[\w-]{16,})",
    r"\b(?P<secret>(?:AKIA|ASIA)[A-Z\d]{16})",
    r"\b(?P<secret>eyJ[\w-]{8,}\.[\w.-]{8,})",
    r"://[^\s:/@'\"]*:(?P<secret>[^\s/@'\"{}]+)@",
    r"\b(?:Bearer|Basic) (?P<secret>(?=[\w.~+/-]*[\d=])[\w.~+/=-]{8,})",
    rf"(?i){_SECRET_WORD}{_ASSIGNED}{_QUOTED}",
    # To a parser a token is a word of its input, and a cookie may be a name, so only one that looks random counts.
    rf"""(?i)(?:token|cookie){_ASSIGNED}[bru]?["'](?P<secret>(?=[\w.+/=-]*\d)[\w.+/=-]{{8,}}|[\w.+/=-]{{16,}})""",
    rf"""(?i)cookie{_ASSIGNED}[bru]?["'](?P<secret>\w+=[^"'\n]{{4,}})""",
    rf"""(?i)[?&;](?:\w*{_SECRET_WORD}|\w*token|key|sig)=(?P<secret>[^\s&;'"{{}}]{{4,}})""",
]
_SECRETS = [re.compile(pattern) for pattern in _PATTERNS]
_PLACEHOLDER = re.compile(r"<secret-\d+>")
_SHORTEST_FROM_ENVIRONMENT = 8
_CUT_PREFIX = 12


class Redactor:
    """Once seen, a secret is hidden wherever it appears, under one numbered placeholder."""

    def __init__(self, source: str = "") -> None:
        self._source = ""
        self._placeholders: dict[str, str] = {}
        self._secrets: set[str] = set()
        self.learn_variables(os.environ.items())
        self.add_source(source)

    def learn_variables(self, variables: Iterable[tuple[str, str]]) -> None:
        for name, value in variables:
            if _NAME.search(name) and len(value) >= _SHORTEST_FROM_ENVIRONMENT and not os.path.isabs(value):
                self._secrets |= {value, repr(value)[1:-1]}  # A recorded value has its backslashes escaped.

    def add_source(self, source: str) -> None:
        if source not in self._source:
            self._source += source
            self.learn([source])

    def learn(self, texts: Iterable[str]) -> None:
        for text in texts:
            found = (match["secret"] for pattern in _SECRETS for match in pattern.finditer(text))
            self._secrets.update(one for one in found if not _PLACEHOLDER.search(one) and not one.endswith(".py"))

    def redact(self, text: str) -> str:
        self.learn([text])
        for secret in sorted(self._secrets, key=lambda secret: (-len(secret), secret)):
            if secret[:_CUT_PREFIX] in text:
                text = self._hidden(secret, text)
        return text

    def restore(self, reply: str) -> str:
        """Puts back what the source itself holds. A secret seen only at run time must never be written into code."""
        for secret, placeholder in self._placeholders.items():
            if secret in self._source:
                reply = reply.replace(placeholder, secret)
        return reply

    def _hidden(self, secret: str, text: str) -> str:
        pattern = re.escape(secret)
        if secret.isidentifier() and len(secret) < _CUT_PREFIX and not re.search(r"\d", secret):
            # A password such as "admin" is also an ordinary word of the code.
            pattern = rf"""(?<=["':=]){pattern}(?=["'@&;])"""
        # A long value is recorded with its end cut off.
        cut = rf"|{re.escape(secret[:_CUT_PREFIX])}[^\s'\"]*?(?=\.\.\.|…)" if len(secret) > _CUT_PREFIX else ""
        return re.sub(pattern + cut, lambda _: self._placeholder(secret), text)

    def _placeholder(self, secret: str) -> str:
        return self._placeholders.setdefault(secret, f"<secret-{len(self._placeholders) + 1}>")


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None
