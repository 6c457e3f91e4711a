"""Measures how quick the product is beside plain pytest. Bytecode is written first, as in a checkout."""

import argparse
from pathlib import Path

from benchmarks import speed_of_agent_tools, speed_on_made_projects, speed_on_real_bugs
from benchmarks.libraries import DEFAULT_CACHE
from benchmarks.real_bug_projects import HALVES, read_manifest

PARTS = ("failure", "search", "mutmut", "agent", "editor", "suite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TEXT", help="only the bugs whose name contains one of these")
    parser.add_argument("--part", action="append", choices=PARTS, help="may repeat (default: all)")
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--budget", type=float, default=45, metavar="SECONDS", help="for each search (default: 45)")
    parser.add_argument("--tests", type=int, action="append", help="sizes of the suite (default: 10000 and 100000)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="of the real bugs")
    parser.add_argument("--resume", action="store_true", help="reuse the searches of benchmarks.real_bugs")
    options = parser.parse_args()
    parts = options.part or PARTS
    bugs = [bug for bug in read_manifest() if bug.half == options.half]
    bugs = [bug for bug in bugs if not options.names or any(part in bug.name for part in options.names)]
    if {"failure", "search", "mutmut"}.intersection(parts):
        speed_on_real_bugs.measure(bugs, options.cache.resolve(), parts, options.budget, options.resume)
    if "agent" in parts:
        speed_of_agent_tools.measure(bugs, options.cache.resolve())
    if "editor" in parts:
        speed_on_made_projects.slow_imports()
    for size in options.tests or (10_000, 100_000) if "suite" in parts else ():
        speed_on_made_projects.large_suite(size)


if __name__ == "__main__":
    main()
