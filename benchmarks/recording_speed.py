"""What recording a long run costs, beside the untraced run and snoop. It drives the recorder in this process."""

import ast
import builtins
import importlib.util
import json
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

from assertdebug.source.blocks import basic_blocks
from assertdebug.source.targets import find_target
from assertdebug.trace.replay import replay_windows
from assertdebug.values.text import SourceText
from assertdebug.workspace.encoding import encode_traced
from assertdebug.workspace.job import WHOLE_RUN, Fingerprint
from assertdebug_probe.host.places import Places
from assertdebug_probe.record.block_probes import instrument
from assertdebug_probe.record.line_probes import RECORDER
from assertdebug_probe.record.recorder import Recorder

BLOCKS_A_PASS = 4
PROGRAM = """\
def work(values):
    total, largest = 0, 0
    for value in values:
        if value % 3 == 0:
            total += value * 2
        else:
            total -= value // 2
        largest = max(largest, total)
    return total, largest
"""

Work = Callable[[list[int]], object]


def recorded() -> Work:
    """All that the product does for a long run: record and count, replay for the last blocks, and encode both."""
    target = find_target(SourceText(Path("/work.py"), PROGRAM), "work")
    recorder, tree = Recorder(Places("/", "/work.py")), ast.parse(PROGRAM)
    instrument(tree, [encode_traced(target, basic_blocks(target))], recorder.sites)
    setattr(builtins, RECORDER, recorder)
    work = _defined(tree)

    def once(values: list[int], windows: tuple[tuple[int, int], ...]) -> Fingerprint:
        recorder.start(windows)
        work(values)
        trace = recorder.finish().to_wire()
        json.dumps(trace)
        return Fingerprint(trace["total"], trace["last_entry"], trace["path_digest"])

    def run(values: list[int]) -> None:
        first = once(values, ((0, WHOLE_RUN + 1),))
        assert first.total >= len(values) * BLOCKS_A_PASS
        assert once(values, replay_windows(first)) == first

    return run


def _defined(tree: ast.Module) -> Work:
    namespace: dict[str, Any] = {}
    exec(compile(tree, "/work.py", "exec"), namespace)
    work: Work = namespace["work"]
    return work


def seconds(work: Work, blocks: int, repeats: int = 15) -> float:
    """The median."""
    values, times = list(range(blocks // BLOCKS_A_PASS)), []
    for _ in range(repeats):
        started = time.perf_counter()
        work(values)
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2]


def peak_bytes(work: Work, blocks: int) -> int:
    values = list(range(blocks // BLOCKS_A_PASS))
    tracemalloc.start()
    work(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def snoop_seconds(blocks: int) -> float:
    import snoop

    with tempfile.TemporaryDirectory() as folder:  # snoop reads the source from a file.
        path = Path(folder, "work.py")
        path.write_text(PROGRAM)
        spec = importlib.util.spec_from_file_location("work", path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return seconds(snoop.Config(out=lambda text: None).snoop(module.work), blocks, repeats=1)


def report() -> None:
    ours = recorded()
    plain, short, long = seconds(_defined(ast.parse(PROGRAM)), 100_000), seconds(ours, 100_000), seconds(ours, 10**6)
    print(f"100,000 blocks: {plain * 1e3:.1f} ms untraced, {short * 1e3:.1f} ms recorded ({short / plain:.1f} times)")
    print(f"1,000,000 blocks: {long * 1e3:.1f} ms recorded ({long / short:.1f} times 100,000)")
    print(f"peak memory: {peak_bytes(ours, 100_000):,} bytes for 100,000, {peak_bytes(ours, 10**6):,} for 1,000,000")
    snooped = snoop_seconds(100_000)
    print(f"snoop on 100,000 blocks: {snooped:.1f} s ({snooped / short:,.0f} times ours)")


if __name__ == "__main__":
    report()
