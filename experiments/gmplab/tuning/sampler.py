"""Proposes mixes. The same seed and the same scores give the same ones, so it saves no state.

A preset is already good, and a mix drawn from the whole space seldom is. So a proposal starts from
a trial on the front and frees some of its settings, for which Optuna's TPE chooses the values.
"""

import random
from collections.abc import Sequence

import optuna

from gmplab_analysis.values import Value

from .space import Dimension, Mix, Space
from .trial import Trial, front

# How many settings a proposal frees. The last stands for all.
_FREED = (1, 1, 2, 2, 3, 4, 6, 1_000_000)
_GUIDED_TRIES = 5
_BLIND_TRIES = 1000


class Sampler:
    def __init__(self, space: Space, objectives: Sequence[str], seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._space, self._objectives = space, objectives
        self._random = random.Random(seed)
        self._study = optuna.create_study(
            sampler=optuna.samplers.TPESampler(seed=seed, multivariate=False),
            directions=["minimize"] * len(objectives),
        )
        # Two policies can each have a key, with unlike values.
        self._names = {each: f"{place} {each.key}" for place, each in enumerate(space.dimensions)}
        self._asked: dict[tuple[tuple[Dimension, Value], ...], optuna.Trial] = {}
        self._front: list[Trial] = []

    def ask(self) -> Mix | None:
        """Proposes an untried mix, starting with the preset itself. None if it finds none."""
        start = self._space.completed({})
        if not self._asked:
            return self._ask(start, freed=())
        for _ in range(_GUIDED_TRIES):
            parent = self._random.choice(self._front).mix if self._front else start
            free = [each for each in parent if len(each.values) > 1]
            freed = self._random.sample(free, min(self._random.choice(_FREED), len(free)))
            if (mix := self._ask(parent, freed)) is not None:
                return mix
        for _ in range(_BLIND_TRIES):
            drawn = self._space.mix(lambda each: self._random.choice(each.values))
            if (*drawn.items(),) not in self._asked:
                return self._ask(drawn, freed=())
        return None

    def tell(self, trial: Trial) -> None:
        self._study.tell(self._asked[*trial.mix.items()], trial.losses(self._objectives))
        self._front = front([*self._front, trial], self._objectives)

    def _ask(self, parent: Mix, freed: Sequence[Dimension]) -> Mix | None:
        """`parent`, with new values for `freed`. None if that mix has been proposed before."""
        kept = {
            name: each.values.index(parent.get(each, each.start))
            for each, name in self._names.items()
            if each not in freed
        }
        self._study.enqueue_trial(kept)
        trial = self._study.ask()

        def choose(each: Dimension) -> Value:
            name, count = self._names[each], len(each.values)
            if each.ordered:
                return each.values[trial.suggest_int(name, 0, count - 1)]
            return each.values[trial.suggest_categorical(name, range(count))]

        mix = self._space.mix(choose)
        if self._asked.setdefault((*mix.items(),), trial) is trial:
            return mix
        self._study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return None
