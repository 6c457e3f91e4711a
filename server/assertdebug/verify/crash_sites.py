"""Runs a command on an edit to see that the line which crashed still does its work."""

import ast
import contextlib
import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from assertdebug.source.names import names_used, read_by, written_by
from assertdebug.source.syntax import parse
from assertdebug.values.cases import Case, CaseResult, Failure
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Budget
from assertdebug.values.text import FileChange, Location, SourceText
from assertdebug.values.verdict import Patch
from assertdebug.verify.footprint import footprint_of
from assertdebug.workspace.job import Job
from assertdebug.workspace.workspace import Workspace

_PASSES = "next(__import__('sys').__dict__.setdefault('assertdebug_passes', __import__('itertools').count(1)))"
_TELL = f"print('\\0%d\\0' % {_PASSES}, file=__import__('sys').__stdout__)"
_OF_A_BAD_VALUE = re.compile(r"(Index|Key|ZeroDivision|Value|Overflow|UnboundLocal|Statistics)Error|StopIteration")
_SAME_WAY = {ast.LtE: "Lt", ast.GtE: "Gt"}


class CrashSites:
    """An edit must come to that line as often as the old code got through it, and at least once.

    Only a guard or a corrected boundary may keep the one bad value away from it.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._passes: dict[tuple[Case, Location], int] = {}

    async def avoidance(self, crash: CaseResult, patch: Patch, budget: Budget) -> str | None:
        """How the edit keeps clear of the line, if it does."""
        assert crash.failure
        failure, functions = crash.failure, footprint_of(patch).edited
        frames = list(failure.frames)
        if failure.kind == "recursion":  # The last frame is wherever the stack ran out.
            frames = sorted(frames, key=frames.count)
        edited = [frame for frame in frames if any(one.holds(frame.path, frame.line) for one in functions)]
        for frame in edited[-1:] or frames[::-1]:
            source = self._workspace.own_source(frame.path)
            statement = _statement_at(source, frame.line) if source else None
            if source is None or statement is None or _is_a_refusal(statement):
                continue
            change = next((one for one in patch if one.before.path == frame.path), FileChange(source, ()))
            line, needed = (
                _line_after(change, statement.lineno),
                int(not _keeps_a_value_away(change, statement, failure)),
            )
            if line and edited and failure.kind == "exception":
                needed = max(needed, await self._old_passes(crash.case, source, frame.line, budget) - 1)
            if not (line and needed):
                return None
            stop = _with_statement(change.after, line, f"{_PASSES} < {needed} or __import__('os')._exit(1)")
            result = await self._run(crash.case, [*(one.after for one in patch), stop], budget)
            if result and result.status == "passed":
                how = "never runs" if needed == 1 else "runs less often than before"
                return f"line {statement.lineno} of {frame.path.name} {how}"
            return None
        return None

    async def _old_passes(self, case: Case, source: SourceText, line: int, budget: Budget) -> int:
        if (key := (case, Location(source.path, line))) not in self._passes:
            result = await self._run(case, [_with_statement(source, line, _TELL)], budget)
            counts = re.findall(r"\0(\d+)\0", result.output) if result else []
            self._passes[key] = int(counts[-1]) if counts else 1
        return self._passes[key]

    async def _run(self, case: Case, sources: list[SourceText], budget: Budget) -> CaseResult | None:
        return (await self._workspace.with_generated(sources).execute(Job((case,)), budget)).result_of(case)


def prints_less(crash: CaseResult, result: CaseResult) -> bool:
    """What came before an exit or a limit may be a complaint or a flood, which a fix rightly ends."""
    if not crash.failure or crash.failure.kind != "exception" or result.output.startswith("…"):
        return False
    return crash.output.startswith("…") or len(result.output.splitlines()) < len(crash.output.splitlines())


def _is_a_refusal(statement: ast.stmt) -> bool:
    """The right fix never comes to it."""
    return isinstance(statement, ast.Raise) or bool(re.match(r"(sys\.)?(exit|quit)\(", ast.unparse(statement)))


def _innermost(tree: ast.AST, line: int) -> ast.stmt | None:
    holding = [
        one for one in ast.walk(tree) if isinstance(one, ast.stmt) and one.lineno <= line <= (one.end_lineno or 0)
    ]
    return holding[-1] if holding else None


def _statement_at(source: SourceText, line: int) -> ast.stmt | None:
    with contextlib.suppress(RunError):
        return _innermost(parse(source), line)
    return None


def _with_statement(source: SourceText, line: int, text: str) -> SourceText:
    """`text` runs before the statement at `line`."""
    tree = ast.parse(source.text)
    statement = _innermost(tree, line)
    for parent in list(ast.walk(tree)):
        for _, block in ast.iter_fields(parent):
            if isinstance(block, list) and statement and statement in block:
                block.insert(block.index(statement), ast.parse(text).body[0])
    return replace(source, text=ast.unparse(tree))


def _line_after(change: FileChange, line: int) -> int | None:
    """None where it was rewritten beyond recognition."""
    old, new = ([text.strip() for text in source.lines] for source in (change.before, change.after))
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if start < line <= end:
            if tag == "equal" or end - start == new_end - new_start:
                return new_start + line - start
            alike = difflib.get_close_matches(old[line - 1], new[new_start:new_end], 1)
            return new.index(alike[0], new_start) + 1 if alike else None
    return None


def _keeps_a_value_away(change: FileChange, statement: ast.stmt, failure: Failure) -> bool:
    """Whether it adds a test of what the statement works on, or moves a boundary by one."""
    trees = [parse(source) for source in (change.before, change.after)]
    before, after = ({(ast.dump(node), at): node for at, node in _numbered(tree)} for tree in trees)
    lost, gained = (
        [these[key] for key in these.keys() - those.keys()] for these, those in ((before, after), (after, before))
    )
    is_a_value = bool(_OF_A_BAD_VALUE.fullmatch(failure.exception)) or "NoneType" in failure.message
    if lost:
        return is_a_value and len(lost) == len(gained) == 1 and _differ_by_one(lost[0], gained[0])
    # A loop must still do its work on some pass.
    loops = (node for node in ast.walk(trees[0]) if isinstance(node, ast.For | ast.While) and node is not statement)
    if any(loop.lineno < statement.lineno <= (loop.end_lineno or 0) for loop in loops):
        return False
    if any(_turns_away_the_good(node, gained, statement) for node in ast.walk(trees[1]) if isinstance(node, ast.If)):
        return False
    feeding = _feeding(trees[0], statement)
    return bool(gained) and all(
        names_used(test) & feeding and (is_a_value or "isinstance" in names_used(test)) for test in gained
    )


def _turns_away_the_good(guard: ast.If, gained: list[ast.expr], statement: ast.stmt) -> bool:
    """A bad value is an empty one, zero or None. `if items: return` is no guard, nor is `if not items: work`."""
    is_negated = isinstance(guard.test, ast.UnaryOp)
    value = guard.test.operand if isinstance(guard.test, ast.UnaryOp) else guard.test
    if guard.test not in gained or not isinstance(value, ast.Name | ast.Attribute):
        return False
    return is_negated == any(ast.dump(node) == ast.dump(statement) for one in guard.body for node in ast.walk(one))


def _numbered(tree: ast.Module) -> Iterator[tuple[int, ast.expr]]:
    """What decides whether code runs: each clause of a condition, and what a loop goes through."""
    seen = Counter[str]()
    waiting = [part for node in ast.walk(tree) if (part := getattr(node, "test", None) or getattr(node, "iter", None))]
    waiting += [test for node in ast.walk(tree) for test in getattr(node, "ifs", ())]
    for part in waiting:
        if isinstance(part, ast.BoolOp):
            waiting += part.values
        else:
            seen[key := ast.dump(part)] += 1
            yield seen[key], part


def _feeding(tree: ast.Module, statement: ast.stmt) -> set[str]:
    names = names_used(statement)
    earlier = [one for one in ast.walk(tree) if isinstance(one, ast.Assign | ast.AugAssign | ast.For)]
    for one in sorted(earlier, key=lambda one: -one.lineno):
        writes = written_by(one).union(*(written_by(inner) for inner in getattr(one, "body", ())))
        if one.lineno < statement.lineno and writes & names:
            names |= read_by(one)
    return names


def _differ_by_one(old: ast.expr, new: ast.expr) -> bool:
    """As `i <= n` and `i < n` do, or `range(n + 1)` and `range(n)`."""

    def outline(node: ast.expr) -> tuple[list[str], int]:
        nodes = list(ast.walk(node))
        operators = [_SAME_WAY.get(type(one), type(one).__name__) for one in nodes if isinstance(one, ast.cmpop)]
        numbers = (one.value for one in nodes if isinstance(one, ast.Constant) and isinstance(one.value, int))
        return [*operators, *sorted(names_used(node))], sum(numbers)

    (old_words, old_sum), (new_words, new_sum) = outline(old), outline(new)
    return old_words == new_words and abs(old_sum - new_sum) <= 1
