"""A few bytes shared with the server, which reads them when this process hangs or has died, and with forks."""

import mmap
import os
import struct

from assertdebug_probe.protocol.scratch_files import IMPORT_COUNT, IMPORTING, MARKS


class Marks:
    def __init__(self, scratch: str) -> None:
        with open(os.path.join(scratch, MARKS), "r+b") as file:
            self._bytes = mmap.mmap(file.fileno(), 0)

    def progress(self, serial: int) -> None:
        """Tells which candidate or input it was that crashed or hung."""
        struct.pack_into("q", self._bytes, 0, serial)

    def importing(self, is_importing: bool) -> None:
        self._bytes[IMPORTING], self._bytes[IMPORT_COUNT] = is_importing, (self._bytes[IMPORT_COUNT] + 1) % 251

    def still_working(self) -> None:
        """Between steps that together may take longer than the server waits."""
        self.importing(False)

    def set(self, flag: int) -> None:
        self._bytes[flag] = 1

    def take(self, flag: int) -> bool:
        if is_set := bool(self._bytes[flag]):
            self._bytes[flag] = 0
        return is_set
