"""Which edits of the real bugs are right. The labels are model-labelled, and their keys give no place away."""

import json
from collections.abc import Iterable
from pathlib import Path

from assertdebug.source.user_cache import digest

LABELS = Path(__file__).with_name("fix_labels.json")


def key_of(texts: Iterable[str]) -> str:
    """Of the files that an edit changes, as they are after it."""
    return digest(sorted(texts))[:12]


def read_labels() -> dict[str, bool]:
    return dict(json.loads(LABELS.read_text())["is_right"])
