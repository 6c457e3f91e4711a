"""Clocks that a test cannot stop. freezegun replaces the functions of `time` in every module that has imported them."""

import sys
import time
from functools import partial

monotonic = partial(time.monotonic)
perf_counter = partial(time.perf_counter)
process_time = partial(time.process_time)
# Some builds for macOS lack it.
thread_time = partial(getattr(time, "thread_time", time.process_time))
fine_work_time = perf_counter if sys.platform == "win32" else process_time
"""For a few milliseconds of work, which Windows' processor clock cannot see."""
