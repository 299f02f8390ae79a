"""A small set of mixes in which each setting of one factor meets each setting of every other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from random import Random

Setting = tuple[str, str]
# Settings that go together, such as a policy and a value for each of its parameters.
Option = frozenset[Setting]
Pair = frozenset[Setting]
# Why a mix cannot run, or None if it can.
Refusal = Callable[[Mapping[str, str]], str | None]

_GREEDY_TRIES = 4
_RANDOM_TRIES = 20


@dataclass
class Cover:
    mixes: list[dict[str, str]] = field(default_factory=list)
    covered: set[Pair] = field(default_factory=set)
    # The pairs that were refused in every mix that was tried, each with the last reason.
    refused: dict[Pair, str] = field(default_factory=dict)


def cover(
    factors: Sequence[Sequence[Option]],
    refusal: Refusal,
    wanted: Callable[[Pair], bool] = lambda pair: True,
) -> Cover:
    """A mix has one option of each factor. One that is refused covers nothing."""
    every = {
        pair
        for first, second in combinations(factors, 2)
        for one, other in product(first, second)
        for pair in _pairs([one, other])
    }
    left = set(filter(wanted, every))
    result = Cover()
    random = Random(0)
    if reason := _refusal_of_all(factors, refusal, random):
        return Cover(refused={Pair(): reason})
    while left:
        target = min(left, key=sorted)
        for options in _candidates(factors, target, left, random):
            mix = _mix(options)
            if (reason := refusal(mix)) is None:
                result.mixes.append(mix)
                result.covered |= _pairs(options)
                break
            result.refused[target] = reason
        left -= result.covered | {target}
    result.covered = set(filter(wanted, result.covered))
    result.refused = {
        pair: why for pair, why in result.refused.items() if pair not in result.covered
    }
    return result


def _refusal_of_all(
    factors: Sequence[Sequence[Option]], refusal: Refusal, random: Random
) -> str | None:
    """Finds a fault that every mix shares, such as a misspelt key, before each pair is tried."""
    for _ in range(_RANDOM_TRIES):
        if (reason := refusal(_mix([random.choice(options) for options in factors]))) is None:
            break
    return reason


def _mix(options: Sequence[Option]) -> dict[str, str]:
    return dict(setting for option in options for setting in sorted(option))


def _pairs(options: Sequence[Option]) -> set[Pair]:
    return set(map(frozenset, combinations(frozenset().union(*options), 2)))


def _candidates(
    factors: Sequence[Sequence[Option]], target: Pair, left: set[Pair], random: Random
) -> Iterator[list[Option]]:
    """Yields mixes that contain `target`.

    First come those that cover the most new pairs. Random ones follow, in case the first were
    refused because of some other pair.
    """
    allowed = []
    for options in factors:
        own = target & frozenset().union(*options)
        allowed.append([option for option in options if own <= option])

    def gain(options: Sequence[Option]) -> int:
        return len(_pairs(options) & left)

    def draw() -> list[Option]:
        return [random.choice(options) for options in allowed]

    def improve(mix: list[Option]) -> list[Option]:
        for place in random.sample(range(len(mix)), len(mix)):
            variants = [[*mix[:place], option, *mix[place + 1 :]] for option in allowed[place]]
            mix = max([mix, *variants], key=gain)
        return mix

    yield from sorted((improve(draw()) for _ in range(_GREEDY_TRIES)), key=gain, reverse=True)
    yield from (draw() for _ in range(_RANDOM_TRIES))
