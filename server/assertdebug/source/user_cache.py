"""Where things are kept that only save time, and how they are told apart."""

import hashlib
import json
import os
from pathlib import Path


def default_cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "assertdebug"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
