import sys

import pytest

from benchmarks.speed_on_made_projects import _timed


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks run on Linux")
def test_the_memory_of_a_command_leaves_out_that_of_the_benchmark(tmp_path):
    (tmp_path / "hungry.py").write_text("print(len(b'x' * 50_000_000))\n")
    ballast = b"x" * 200_000_000
    _, megabytes, output = _timed(tmp_path, "hungry")
    assert output == "50000000\n"
    assert 45 < megabytes < len(ballast) / 2e6
