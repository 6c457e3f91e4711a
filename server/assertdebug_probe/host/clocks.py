"""Clocks that a test cannot stop. freezegun replaces the functions of `time` in every module that has imported them."""

import time
from functools import partial

monotonic = partial(time.monotonic)
perf_counter = partial(time.perf_counter)
thread_time = partial(time.thread_time)
