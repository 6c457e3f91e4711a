"""Check My Changes as the user meets it: the run, what is said at its end, and what becomes of a difference."""

import asyncio

from lsprotocol import types

from assertdebug.lsp.arguments import Argument, changes_of, field, stale
from assertdebug.lsp.debugging import Debugging
from assertdebug.lsp.runs import Runs
from assertdebug.lsp.starts import Key
from assertdebug.present.reviews import conclusion
from assertdebug.present.wording import counted
from assertdebug.values.cases import Case
from assertdebug.values.errors import RunError
from assertdebug.values.report import Report
from assertdebug.values.review import Changed, Review


class CheckingChanges:
    def __init__(self, runs: Runs, debugging: Debugging) -> None:
        self._runs, self._debugging, self._editor = runs, debugging, runs.editor

    async def check(self, argument: Argument) -> None:
        runs = self._runs
        start = await asyncio.to_thread(changes_of, argument, self._editor.documents)
        report = await runs.run("verify", start, await runs.request_for(start))
        if report:
            self.show(report)

    def show(self, report: Report) -> None:
        runs = self._runs
        runs.reviews.put(report)
        accepted = [one for one in runs.reviews.differences() if _claim(one) in runs.dismissals.of(_key(one))]
        for changed in accepted:
            runs.reviews.drop(changed)
        runs.publish()
        if report.review is None:
            raise RunError(report.error, "")
        if report.error:
            self._editor.tell(report.error, types.MessageType.Warning)
        if runs.reviews.current() or not report.error:
            self._editor.later(self._conclude(report.review, len(accepted)))

    async def _conclude(self, review: Review, accepted: int) -> None:
        unrun = sum(lines.last + 1 - lines.first for lines in review.unrun)
        message = conclusion(review) + f" You have accepted {accepted}." * bool(accepted)
        message += f" Nothing ran {counted(unrun, 'changed line')}." * bool(unrun)
        if not (remarks := self._runs.reviews.current()):
            self._editor.tell(message)
        elif await self._editor.ask(message, ["Show"]) is not None:
            await self._editor.show(remarks[0].source.path, remarks[0].span.start.line)

    async def accept(self, argument: Argument) -> None:
        """It stays accepted for as long as both texts of the function are the same."""
        changed = self._named(argument)
        self._runs.dismissals.add(_key(changed), _claim(changed))
        self._runs.reviews.drop(changed)
        self._runs.publish()

    async def save(self, argument: Argument) -> None:
        """A test of the new behaviour also accepts it."""
        changed, is_new = self._named(argument), field(argument, "keep", str) == "new"
        code = changed.example(is_new)
        if code is None:
            raise RunError("That call needs objects that only your tests can make.", "Write its test by hand.")
        await self._debugging.save_test(changed.function, Case.example(code))
        if is_new:
            await self.accept(argument)

    def _named(self, argument: Argument) -> Changed:
        wanted = field(argument, "difference", str)
        changed = next((one for one in self._runs.reviews.differences() if one.digest == wanted), None)
        if changed is None:
            raise stale()
        return changed


def _key(changed: Changed) -> Key:
    return changed.function.path, changed.function.qualname


def _claim(changed: Changed) -> str:
    return f"change {changed.digest}"
