"""Gives a command its standard input, and keeps what it prints."""

import contextlib
import io
import os
import sys
import tempfile
from collections.abc import Iterator

MAX_OUTPUT = 4000


class Console:
    """It works on the descriptors, so that child processes and C code share it."""

    def __init__(self, scratch: str, stdin: str) -> None:
        self._input, self._output = (tempfile.mkstemp(dir=scratch)[0] for _ in range(2))
        with open(self._input, "wb", closefd=False) as file:
            file.write(stdin.encode("utf-8", "surrogateescape"))

    @contextlib.contextmanager
    def attached(self) -> Iterator[None]:
        streams = sys.stdin, sys.stdout, sys.stderr
        originals = sys.__stdin__, sys.__stdout__, sys.__stderr__
        _flush()
        saved = [os.dup(number) for number in range(3)]
        os.ftruncate(self._output, 0)
        for number, file in enumerate((self._input, self._output, self._output)):
            os.lseek(file, 0, os.SEEK_SET)
            os.dup2(file, number)
        # One buffer keeps the two outputs in order.
        buffer = io.BufferedWriter(io.FileIO(1, "w", closefd=False))
        outputs = [io.TextIOWrapper(buffer, "utf-8", "backslashreplace", write_through=True) for _ in range(2)]
        ours = io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)), "utf-8", "surrogateescape"), *outputs
        try:
            _set_streams(ours, ours)
            yield
        finally:
            _flush(*outputs)
            _set_streams(streams, originals)
            for number, file in enumerate(saved):
                os.dup2(file, number)
                os.close(file)

    def printed(self) -> str:
        """The end of it, after "…" if there was more."""
        start = max(0, os.lseek(self._output, 0, os.SEEK_END) - MAX_OUTPUT)
        os.lseek(self._output, start, os.SEEK_SET)
        text = os.read(self._output, MAX_OUTPUT).decode("utf-8", "replace").replace("\r\n", "\n")
        return f"…{text}" if start else text


def _set_streams(current: tuple[object, ...], original: tuple[object, ...]) -> None:
    vars(sys).update(zip(("stdin", "stdout", "stderr"), current, strict=True))
    vars(sys).update(zip(("__stdin__", "__stdout__", "__stderr__"), original, strict=True))


def _flush(*others: io.TextIOWrapper) -> None:
    for stream in (sys.stdout, sys.stderr, *others):
        with contextlib.suppress(Exception):  # The script may have closed or replaced it.
            stream.flush()
