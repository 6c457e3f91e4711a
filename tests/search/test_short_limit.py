import subprocess
import sys

NESTED_TICKS = """
import signal, sys, time
from assertdebug_probe.host.import_clock import ImportClock
from assertdebug_probe.screen.short_limit import ShortLimit

def tick_again(frame, event, _):
    if event == "return" and frame.f_code.co_name == "working_time" and frame.f_back.f_code.co_name == "_tick":
        print("nested")
        signal.raise_signal(signal.SIGALRM)

signal.signal(signal.SIGPROF, lambda *_: print("stopped"))
limit = ShortLimit(ImportClock())
limit.arm(0.001)
signal.setitimer(signal.ITIMER_REAL, 0)
end = time.thread_time() + 0.002
while time.thread_time() < end:
    pass
sys.setprofile(tick_again)
signal.raise_signal(signal.SIGALRM)
"""


def test_a_tick_inside_a_tick_raises_no_error_in_the_users_code():
    done = subprocess.run([sys.executable, "-c", NESTED_TICKS], capture_output=True, text=True)
    assert (done.stderr, done.stdout.split()[:2]) == ("", ["nested", "stopped"])
