"""What a run measures. Each strategy is a configuration of the one engine."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from assertdebug.bench.cache import Cache
from assertdebug.bench.tasks import Mode, Visibility
from assertdebug.llm.model import Model
from assertdebug.values.errors import RunError
from assertdebug.values.settings import Density, Settings

Granularity = Literal["line", "block", "function"]


@dataclass(frozen=True)
class Strategy:
    """Which parts of the engine run. The defaults are what the editor does."""

    debugpy: bool = True
    search: bool = True
    assertions: bool = True
    repair: Literal["none", "conversation", "feedback", "ldb", "pycapsule"] = "conversation"
    granularity: Granularity = "block"
    inspection: bool = True
    hierarchy: bool = True
    node_cases: bool = True
    simulation: bool = True
    divide: bool = True
    programmer_assertions: bool = True
    tester: bool = True
    debugger: bool = True


# A paper's method runs alone, without the other parts of the engine.
_ALONE = Strategy(search=False, assertions=False, inspection=False, hierarchy=False, simulation=False, tester=False)
STRATEGIES: dict[str, Strategy | None] = {
    "none": None,
    "search": Strategy(repair="none"),
    "default": Strategy(),
    "feedback": replace(_ALONE, repair="feedback", debugpy=False),
    "ldb": replace(_ALONE, repair="ldb"),
    "pycapsule": replace(_ALONE, repair="pycapsule", debugpy=False),
    "hierarchical": replace(_ALONE, repair="ldb", hierarchy=True, simulation=True),
    "assertions": replace(_ALONE, repair="ldb", assertions=True, tester=True, inspection=True),
}
SWITCHES = tuple(field.name.replace("_", "-") for field in fields(Strategy) if isinstance(field.default, bool))
_WORK_WITHOUT_A_MODEL = ("none", "search", "default")


@dataclass(frozen=True)
class Experiment:
    """All that can change a score. It is stored in each row of results, and a run resumes only if it is the same."""

    dataset: str
    data_digest: str
    plus: str | None = None
    mode: Mode = "repair"
    tests: Visibility = "examples"
    strategy: str = "default"
    without: tuple[str, ...] = ()
    granularity: Granularity = "block"
    density: Density = "normal"
    rounds: int = Settings.model_rounds
    budget: float = 20.0
    model: str | None = None
    questions: int = 0
    as_project: bool = False
    python: str | None = None

    @property
    def engine_strategy(self) -> Strategy | None:
        """None leaves the programs untouched."""
        strategy = STRATEGIES[self.strategy]
        off: dict[str, Any] = {switch.replace("-", "_"): False for switch in self.without}
        return strategy and replace(strategy, granularity=self.granularity, **off)

    @property
    def label(self) -> str:
        parts = {
            f"{self.dataset}: {self.strategy}": True,
            f"by {self.granularity}": self.granularity != Experiment.granularity,
            f"without {' or '.join(self.without)}": bool(self.without),
            f"{self.density} assertions": self.density != Experiment.density,
            f"model {self.model}": bool(self.model),
            "generated programs": self.mode == "generate",
            "reference solutions": self.mode == "reference",
            {"full": "full tests", "examples": "examples", "none": "no tests"}[self.tests] + " visible": True,
            f"up to {self.questions} answers from the reference": self.questions > 0,
            "as a project": self.as_project,
        }
        return ", ".join(text for text, applies in parts.items() if applies)

    def refuse_if_impossible(self) -> None:
        choose_one = "Choose one with --model and --base-url."
        if not self.model and self.strategy not in _WORK_WITHOUT_A_MODEL:
            raise RunError(f"The strategy {self.strategy} needs a model.", choose_one)
        if not self.model and self.mode == "generate":
            raise RunError("Generating programs needs a model.", choose_one)
        varied = self.without or self.granularity != Experiment.granularity or self.mode == "generate"
        if self.as_project and (varied or self.strategy not in ("search", "default")):
            raise RunError(
                "--as-project runs `assertdebug debug`, which has only the strategies search and default.",
                "Leave out --as-project, or the options that vary the engine.",
            )


@dataclass(frozen=True)
class Setup:
    """An experiment, and what a worker needs to run it. It travels by pickle, so it never holds a key.

    `make_model` runs on the worker. `model_arguments` choose the same model on a command line.
    """

    experiment: Experiment
    cache: Cache
    make_model: Callable[[], Model | None] | None = None
    model_arguments: tuple[str, ...] = ()

    @property
    def settings(self) -> Settings:
        return Settings(
            python=self.experiment.python or sys.executable,
            budget=self.experiment.budget,
            workers=1,
            assertion_density=self.experiment.density,
            model_rounds=self.experiment.rounds,
        )
