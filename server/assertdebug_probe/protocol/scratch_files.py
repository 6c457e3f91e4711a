"""What both sides keep in a probe's scratch folder. The server reads it also after a hang or a death."""

import struct

PREFIX = "assertdebug-run-"
CRASH_LOG = "crash"
MARKS = "marks"

MARKS_LAYOUT = struct.Struct("q?B??")
"""The number of the candidate or input in hand, and then a byte for each of the following."""
IMPORTING, IMPORT_COUNT, STARTED_PROGRAM, FORKED = range(8, 12)
