"""What users and benchmarks can choose."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

Density = Literal["sparse", "normal", "dense"]


@dataclass(frozen=True)
class Surroundings:
    """How the user's own tests are run. `variables` are from `env_file`, and `origins` says where each key was set."""

    pytest_args: tuple[str, ...] = ()
    working_folder: Path | None = None
    env_file: Path | None = None
    variables: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    origins: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Settings:
    """The keys of `[tool.assertdebug]`.

    A model's address and key are never among them: a project must not set those.
    """

    python: str | None = None
    budget: float = 60.0
    case_timeout: float | None = None
    memory_limit_mb: int = 4096
    workers: int | None = None
    warm_processes: bool = True
    allow_write: tuple[Path, ...] = ()
    allow_connect: tuple[tuple[str, int], ...] = ()
    allow_network: bool = False
    allow_programs: bool = False
    assertion_density: Density = "normal"
    model_rounds: int = 5
    prompts: Path | None = None
    surroundings: Surroundings = Surroundings()


@dataclass(frozen=True)
class Budget:
    """A deadline on the monotonic clock, and the most model calls that a run may make."""

    deadline: float
    model_calls: int = 40

    @staticmethod
    def of(seconds: float) -> "Budget":
        return Budget(time.monotonic() + seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self.deadline - time.monotonic())

    @property
    def spent(self) -> bool:
        return self.remaining == 0

    def share(self, fraction: float, at_most: float = float("inf")) -> "Budget":
        """A fraction of what is left."""
        return replace(self, deadline=time.monotonic() + min(self.remaining * fraction, at_most))
