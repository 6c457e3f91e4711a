"""The entry that the probe looks for."""

from assertdebug_probe.protocol.extension import Host
from assertdebug_probe.protocol.requests import Handler

from . import judge_operations
from .program_judge import ProgramJudge, missing_packages


def handlers(host: Host) -> list[Handler]:
    judge = ProgramJudge(host)
    return [
        judge_operations.missing_packages.answered_by(missing_packages),
        judge_operations.run_test.answered_by(judge.run_test),
        judge_operations.answers_of.answered_by(judge.answers_of),
        judge_operations.compare.answered_by(judge.compare),
        judge_operations.literal_value.answered_by(judge.literal_value),
    ]
