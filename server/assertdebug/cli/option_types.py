"""Reads the numbers that options take."""

import argparse
import contextlib

MAX_SECONDS = 86_400


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of 1 or more, not {text!r}")
    return int(text)


def seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) <= MAX_SECONDS:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number of seconds above 0 and up to {MAX_SECONDS}, not {text!r}")
