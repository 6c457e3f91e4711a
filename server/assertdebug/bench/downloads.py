"""Turns a data set's name into a file, downloading it once."""

import http.client
import os
import urllib.request
from pathlib import Path

from assertdebug.bench.cache import Cache, write_whole
from assertdebug.bench.rows import read_rows
from assertdebug.values.errors import RunError

MIRROR_VARIABLE = "ASSERTDEBUG_DATA_MIRROR"
ADDRESSES = {
    "humanevalplus": "https://github.com/evalplus/humanevalplus_release/releases/download/v0.1.10/HumanEvalPlus.jsonl.gz",
    "mbppplus": "https://github.com/evalplus/mbppplus_release/releases/download/v0.2.0/MbppPlus.jsonl.gz",
}
_SILENCE_SECONDS = 30


def locate(dataset: str, cache: Cache) -> Path:
    """A path that exists wins over a name."""
    if Path(dataset).exists():
        return Path(dataset)
    address = ADDRESSES.get(dataset.lower().replace("+", "plus").replace("-", ""))
    if address is None:
        raise RunError(
            f"There is no file or data set named {dataset}.",
            f"Give the path of a JSON Lines file, or one of these names: {', '.join(ADDRESSES)}.",
        )
    release, file_name = address.split("/")[-2:]
    path = cache.path("data", release) / file_name
    if not path.exists():
        mirror = os.environ.get(MIRROR_VARIABLE)
        _download(f"{mirror.rstrip('/')}/{file_name}" if mirror else address, path)
    return path


def _download(address: str, path: Path) -> None:
    next_step = "Try again, or fetch the file yourself and give its path."
    try:
        with urllib.request.urlopen(address, timeout=_SILENCE_SECONDS) as response:
            content = response.read()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise RunError(f"Cannot download {address}: {error}.", next_step) from None
    write_whole(path, content)
    try:
        read_rows(path)
    except RunError as error:
        path.unlink(missing_ok=True)
        raise RunError(f"{address} did not give a data set. {error.cause}", next_step) from None
