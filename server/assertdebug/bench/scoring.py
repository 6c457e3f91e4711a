"""Scores a program against its answer key. Nothing here is within the engine's reach.

Programs run guarded, in a fresh process. Limits are in CPU time: 5 s for a test, 60 s for BigCodeBench's, and for an
extra input 2 s or 20 times what the reference took.

For an extra input, the expected answer is that of the task's own reference. An input on which the reference raises or
needs over 0.2 s is left out. Floats may differ by the task's `atol`, or by 1e-6. Where the task's example compares
sets or asks only for a true value, so does the score, and any root of `find_zero` counts. Tuples, sets and complex
numbers, which JSON loses, are restored from the task's tests. These rules follow EvalPlus's but are not its code, so
a score may differ from its leaderboard's.

A task is reported as not run, and counts in no rate, if it needs a package that `--python` lacks, or if the guard
stops its own reference solution.
"""

import os
import sys
from dataclasses import asdict, astuple

from assertdebug.bench.cache import Cache
from assertdebug.bench.examiner import Answers, Examiner, Judgement
from assertdebug.bench.programs import imported_packages
from assertdebug.bench.tasks import AnswerKey
from assertdebug.source.user_cache import digest

PASSED = Judgement()


class Scorer:
    """No text is run twice: verdicts and the reference's answers are kept on disk."""

    def __init__(self, key: AnswerKey, judge: Examiner, cache: Cache) -> None:
        self._key = key
        self._judge = judge
        self._cache = cache
        # Environments of one Python give the same verdicts, unless the task needs their packages.
        python = judge.python if self._packages() else os.path.realpath(judge.python)
        self._identity = digest([python, astuple(key)])

    async def obstacle(self, program: str) -> str:
        """Why the task cannot be run here, if it cannot."""
        names = self._packages(program)
        if names and (missing := await self._judge.missing_packages(sorted(names))):
            return f"It needs {', '.join(missing)}."
        if names or "unittest" in imported_packages(self._key.test):
            # A library may import another only when it is called, and a test may need what the guard forbids.
            reference = await self.score(self._key.reference)
            if reference.kind in ("missing package", "blocked"):
                return f"Its reference solution cannot run here. {reference.message}"
        return ""

    def _packages(self, program: str = "") -> set[str]:
        texts = (program, self._key.reference, self._key.test)
        return set().union(*map(imported_packages, texts)) - sys.stdlib_module_names

    async def score(self, program: str) -> Judgement:
        entry = [self._identity, program]
        if known := self._cache.read("scores", entry):
            return Judgement(**known)
        judgement = await self._run(program)
        if judgement.repeatable:
            self._cache.write("scores", entry, asdict(judgement))
        return judgement

    async def reference_value(self, expression: str) -> str | None:
        return await self._judge.literal_value(self._key.reference, expression)

    async def _run(self, program: str) -> Judgement:
        key = self._key
        judgement = await self._judge.run_test(program, key.test, key.cpu_seconds) if key.test else PASSED
        if not judgement.passed or not key.inputs:
            return judgement
        answers = await self._answers()
        if not answers.count and not key.test:
            return Judgement("no answers", "The reference solution answers none of the inputs.")
        return await self._judge.compare(program, key.function, key.inputs, answers, key.tolerance, key.agreement)

    async def _answers(self) -> Answers:
        key = self._key
        if known := self._cache.read("answers", self._identity):
            return Answers(**known)
        answers = await self._judge.answers_of(key.reference, key.function, key.inputs, key.agreement)
        self._cache.write("answers", self._identity, asdict(answers))
        return answers
