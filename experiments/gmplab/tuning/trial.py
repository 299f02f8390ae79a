"""One mix with its score, and how trials rank."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from gmplab_analysis.measures.objectives import loss

from .space import Mix

Status = Literal["ok", "over_max_loss", "failed_check", "failed", "refused"]

# Beyond the logarithm of any ratio.
_PENALTY = 100.0


@dataclass(frozen=True)
class Trial:
    number: int
    mix: Mix
    # Only a trial that is "ok" can win.
    status: Status
    cause: str = ""
    # For each objective, the ratio to the baseline. Empty if the trial failed or was refused.
    ratios: Mapping[str, float] = field(default_factory=dict)
    # The highest loss of any workload in any objective: 1.2 is 20% worse than the baseline.
    worst: float = math.nan

    def losses(self, objectives: Sequence[str]) -> list[float]:
        """Logarithms, lower being better. Any trial that can win beats all that cannot."""
        if self.status == "ok":
            return [math.log(loss(name, self.ratios[name])) for name in objectives]
        nearness = math.log(self.worst) if self.status == "over_max_loss" else _PENALTY
        return [_PENALTY + nearness] * len(objectives)

    def score(self, objectives: Sequence[str]) -> float:
        """One number, in which a share gained in one objective pays for that share of the other."""
        return fmean(self.losses(objectives))


def front(trials: Iterable[Trial], objectives: Sequence[str]) -> list[Trial]:
    """The Pareto front: the trials that no other beats. Of equal trials, the earliest is kept."""
    kept: list[Trial] = []
    for trial in sorted(trials, key=lambda each: (each.losses(objectives), each.number)):
        if not kept or trial.losses(objectives)[-1] < kept[-1].losses(objectives)[-1]:
            kept.append(trial)
    return kept
