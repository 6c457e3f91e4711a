"""Who keeps the warm processes of a run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Warmth:
    """Their addresses begin with `name`. They end when the pipe at the descriptor `lifeline` closes."""

    name: str
    lifeline: int
    outlives_runs: bool = False
