"""Real bugs that the search does not mend, with a model; and the same model with only pytest's output to go by."""

import argparse
import asyncio
import json
import re
import statistics
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from assertdebug.cli.model_choice import model_from
from assertdebug.cli.model_options import add_model_options
from assertdebug.llm.model import estimate_tokens
from assertdebug.llm.replacements import patch_from, split_off_replacements
from assertdebug.source.drafts import UnusableCode
from assertdebug.source.files import read_source
from assertdebug.source.user_cache import digest
from assertdebug.values.conversation import Message
from assertdebug.values.report import Usage
from benchmarks.libraries import DEFAULT_CACHE, run_pytest
from benchmarks.real_bug_projects import HALVES, SUITE_SECONDS, Bug, Project, prepare, read_manifest
from benchmarks.real_bugs import MARKS, Ranking, Result, debug, saved_run, with_edit

_SEARCH_SECONDS, _MOST_OUTPUT, _TOKENS_A_REPLY = 45, 20_000, 4000
_BARE_PROMPT = """A test of a Python project fails. Mend the cause as a maintainer would, and do not edit the test.

{output}

{files}

Reply with one or more blocks of this form:

path/of/file.py
<<<<<<< SEARCH
whole lines that the file has once
=======
the new lines
>>>>>>> REPLACE"""


def unmended(options: argparse.Namespace) -> Iterator[tuple[Bug, Project]]:
    """In the order of their names' digests. The search has offered no edit for any."""
    for bug in sorted((one for one in read_manifest() if one.half == options.half), key=lambda one: digest(one.label)):
        project = prepare(bug, options.cache)
        searched = saved_run(bug, project, ["--test", bug.test], _SEARCH_SECONDS, stop=False, resume=True)
        if not searched["report"].get("edits"):
            yield bug, project


def by_the_product(bug: Bug, project: Project, options: argparse.Namespace) -> dict[str, Any]:
    model = ["--model", options.model, "--base-url", options.base_url, f"--model-timeout={options.model_timeout}"]
    model += [f"--context-window={options.context_window}"] if options.context_window else []
    return dict(debug(project, ["--test", bug.test], options.budget, False, model)["report"])


def by_the_model_alone(bug: Bug, project: Project, options: argparse.Namespace) -> dict[str, Any]:
    """One call, with the whole of each of the project's files that the output names."""
    root, model = project.root, model_from(options)
    assert model
    output = run_pytest(root, project.python, [bug.test], SUITE_SECONDS)[1].replace(f"{root}/", "")[-_MOST_OUTPUT:]
    names = dict.fromkeys([bug.test.partition("::")[0], *re.findall(r"[\w./-]+\.py\b", output)])
    own = [name for name in names if (root / name).resolve().is_relative_to(root) and (root / name).is_file()]
    files = "\n\n".join(f"{name}\n{read_source(root / name).text}" for name in own)
    prompt = _BARE_PROMPT.format(output=output, files=files)
    reply = asyncio.run(model.complete([Message("user", prompt)], _TOKENS_A_REPLY, options.budget))
    sent, received = (
        reply.prompt_tokens or estimate_tokens(prompt),
        reply.completion_tokens or estimate_tokens(reply.text),
    )
    try:
        patch = patch_from(split_off_replacements(reply.text)[0], lambda name: read_source(root / name))
    except UnusableCode:
        patch = ()
    texts = {one.before.path.relative_to(root).as_posix(): one.after.text for one in patch}
    return {"edits": [{"files": texts, "preferred": False}] * bool(patch), "usage": asdict(Usage(1, sent, received))}


def measured(bug: Bug, project: Project, options: argparse.Namespace) -> tuple[Result, int, int]:
    """With the calls and the tokens."""
    saved = project.root.with_name(f"report-{'of-the-model-alone' if options.alone else 'with-a-model'}.json")
    if not (options.resume and saved.exists()):
        saved.write_text(json.dumps((by_the_model_alone if options.alone else by_the_product)(bug, project, options)))
    report = json.loads(saved.read_text())
    usage, result = Usage(**report.get("usage", {})), Result(0, (0, 0), None, Ranking())
    for edit in report.get("edits", [])[:1]:
        result = Result(0, (0, 0), None, Ranking(), preferred=edit["preferred"])
        result = result if edit.get("edits_a_test") else with_edit(result, project, edit["files"], "")
    marks = " ".join(mark if getattr(result, mark) else "-" for mark in MARKS[1:])
    label, tokens = f" (no label for {result.unlabelled})" * bool(result.unlabelled), usage.prompt_tokens
    print(
        f"{bug.name:50} {usage.calls} calls, {tokens + usage.completion_tokens:6,} tokens: {marks}{label}", flush=True
    )
    return result, usage.calls, tokens + usage.completion_tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_model_options(parser)
    parser.add_argument("--half", choices=HALVES, default="tune", help="(default: tune)")
    parser.add_argument("--count", type=int, default=12, help="how many bugs (default: 12)")
    parser.add_argument("--alone", action="store_true", help="ask the model without the product")
    parser.add_argument("--budget", type=float, default=300, metavar="SECONDS", help="for each bug (default: 300)")
    parser.add_argument("--at-once", type=int, default=1, metavar="N", help="bugs that run side by side (default: 1)")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="for downloads, projects and reports")
    parser.add_argument("--resume", action="store_true", help="reuse the reports of an earlier run")
    options = parser.parse_args()
    if not (options.model and options.base_url):
        parser.error("Name a model, with --model and --base-url.")
    options.cache = options.cache.resolve()
    with ThreadPoolExecutor(options.at_once) as pool:
        rows = list(pool.map(lambda pair: measured(*pair, options), islice(unmended(options), options.count)))
    results, calls, tokens = zip(*rows, strict=True)
    print(f"Of {len(rows)}: " + ", ".join(f"{sum(getattr(one, mark) for one in results)} {mark}" for mark in MARKS[1:]))
    print(f"preferred and not right: {sum(one.preferred and not one.right for one in results)}")
    print(f"median: {statistics.median(calls):g} calls, {statistics.median(tokens):,.0f} tokens")


if __name__ == "__main__":
    main()
