"""A last resort where no warm worker can repeat the failure: the likeliest edits go straight to the gate."""

import heapq

from assertdebug.repair.prospects import Prospects
from assertdebug.repair.search.edits.catalogue import SLIPS, mutations
from assertdebug.repair.search.edits.editable import EditableFunction
from assertdebug.repair.search.edits.mutation import Mutation
from assertdebug.repair.search.pacing import gathered
from assertdebug.repair.search.subjects import Student
from assertdebug.values.code import Target
from assertdebug.values.report import Candidate
from assertdebug.values.settings import Budget
from assertdebug.values.text import FileChange
from assertdebug.verify.gate import Gate

MAX_COLD_TRIALS = 25
_MAX_PROSPECTS = 1
_COST_AWAY_FROM_THE_FAILURE = 1.5


async def search_cold(student: Student, prospects: Prospects, gate: Gate, budget: Budget) -> int:
    """Stops at the first fix. Returns how many edits it tried."""
    tried = await _search_one(student, student.function, gate, budget)
    further = [
        one.function
        for one in await prospects.wait()
        if not one.function.holds(student.function.path, student.function.line)
    ]
    for function in further[:_MAX_PROSPECTS]:
        tried += 0 if gate.verified else await _search_one(student, function, gate, budget)
    return tried


async def _search_one(student: Student, target: Target, gate: Gate, budget: Budget) -> int:
    frames = [frame for result in student.failing if result.failure for frame in result.failure.frames]
    lines = {frame.line for frame in frames if target.holds(frame.path, frame.line)}

    def cost_of(mutation: Mutation) -> float:
        return mutation.cost + _COST_AWAY_FROM_THE_FAILURE * (bool(lines) and mutation.line not in lines)

    code = EditableFunction(target, hints=student.hints(target, ()))
    tried = {target.source.text}
    for mutation in heapq.nsmallest(2 * MAX_COLD_TRIALS, await gathered(mutations(code, SLIPS)), key=cost_of):
        change = FileChange(target.source, mutation.edits)
        if budget.spent or len(tried) > MAX_COLD_TRIALS:
            break
        if change.after.text not in tried:
            tried.add(change.after.text)
            if not await gate.offer(Candidate(mutation.title, "search", (change,), cost_of(mutation))):
                break
    return len(tried) - 1
