"""How quick the language server is, and how large it grows, over real LSP: `python -m benchmarks.editor_speed`."""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path

import psutil

from assertdebug.source.files import read_source
from assertdebug.source.targets import find_target
from tests.support.lsp_client import LspClient

EXAMPLE = (Path(__file__).parents[1] / "tests/samples/scores/scores.py").read_text()
_FILLER = 'def filler_{0}(x):\n    """Adds {0}."""\n    total = x + {0}\n    return total\n\n'


async def click_to_diagnostic(root: Path, file: str, qualname: str, python: str, clicks: int = 5) -> list[float]:
    """Seconds for each click. The first must find the tests; the others know them.

    Every run but the first is cancelled at its diagnostic, and the server is idle again before the next click.
    """
    path = (root / file).resolve()
    line, seconds = find_target(read_source(path), qualname).line - 1, []
    async with LspClient(root.resolve(), settings=lambda _: {"python": python}) as editor:
        editor.edit(path)
        for _ in range(clicks):
            await until_idle(editor)
            editor.progress.clear()
            started = time.perf_counter()
            run = asyncio.ensure_future(editor.execute("debug", uri=path.as_uri(), line=line))
            await editor.until(lambda: editor.messages or editor.failures(path))
            seconds.append(time.perf_counter() - started)
            assert editor.failures(path), editor.messages
            if len(seconds) > 1:
                editor.notify("window/workDoneProgress/cancel", token=editor.progress[0]["token"])
            await run
            editor.messages.clear()
            # An edit clears the diagnostic, so that the next one is new.
            editor.edit(path, f"{editor.texts[path]}\npass\n")
            await editor.until(lambda: not editor.failures(path))
    return seconds


async def response_times(lines: int = 10_000, samples: int = 100) -> dict[str, list[float]]:
    """Seconds for each hover and code action in a long file: at rest, just after an edit, and during a run."""
    text = "".join(map(_FILLER.format, range(lines // _FILLER.count("\n")))) + EXAMPLE
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / "scores.py"
        path.write_text(text)
        async with LspClient(path.parent) as editor:
            await editor.debug(path, "best = streak")
            line = editor.line_of(path, "return best")

            async def timed(name: str, request: Awaitable[object]) -> None:
                started = time.perf_counter()
                assert await request, name
                times.setdefault(name, []).append(time.perf_counter() - started)

            async def sample(when: str) -> None:
                await timed(f"code actions, {when}", editor.actions(path, line))
                if editor.failures(path):
                    await timed(f"hover, {when}", editor.ask_at("hover", path, line))
                await asyncio.sleep(0.02)

            await until_idle(editor)
            for _ in range(samples):
                await sample("at rest")
            for number in range(samples):
                editor.edit(path, f"{text}# remark {number}\n")
                await sample("just after an edit")
            editor.edit(path, f"{text}edited = True\n")
            await editor.until(lambda: not editor.failures(path))
            run = asyncio.ensure_future(editor.debug(path, "best = streak"))
            while not run.done():
                await sample("during a run")
    return times


async def memory_over_runs(runs: int = 200) -> list[float]:
    """After each whole run, the resident megabytes of the server and of the engine process that it keeps ready."""
    megabytes = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder).resolve() / "scores.py"
        path.write_text(EXAMPLE)
        async with LspClient(path.parent) as editor:
            for number in range(runs):
                editor.edit(path, EXAMPLE.replace("longest_streak", f"streak_{number}"))
                await editor.debug(path, "best = streak")
                assert editor.failures(path), editor.messages
                await until_idle(editor)
                megabytes.append(sum(process.memory_info().rss for process in _family(editor)) / 1e6)
    return megabytes


def _family(editor: LspClient) -> list[psutil.Process]:
    server = psutil.Process(editor.process.pid)
    return [server, *server.children(recursive=True)]


async def until_idle(editor: LspClient) -> None:
    before, used = None, -1.0
    while used != before:
        await asyncio.sleep(0.15)
        before = used
        with suppress(psutil.NoSuchProcess):
            used = sum(sum(process.cpu_times()[:2]) for process in _family(editor))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="for the memory figure")
    runs = parser.parse_args().runs
    for name, seconds in sorted(asyncio.run(response_times()).items()):
        median, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
        print(f"{name}: median {median:.1f} ms, worst {worst:.1f} ms of {len(seconds)}")
    megabytes = asyncio.run(memory_over_runs(runs))
    print(f"memory: {megabytes[0]:.0f} MB after one run, at most {max(megabytes):.0f} MB over {runs}")


if __name__ == "__main__":
    main()
