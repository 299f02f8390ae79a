"""What a review finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from gmplab_analysis.output.text_table import TextTable

# A run that ends so may have met only the limits of its host.
LIMITS_OF_A_HOST = frozenset({"timeout", "out_of_memory"})
MOST_DETAILS = 10


class Outcome(IntEnum):
    """From the best to the worst, so that the outcome of a whole is the highest of its parts."""

    AGREE = 0
    UNCLEAR = 1
    DIFFER = 2


@dataclass(frozen=True)
class Finding:
    # None for one that only helps to understand another.
    outcome: Outcome | None
    summary: str
    details: Sequence[str] = ()
    table: TextTable | None = None


def first_few(lines: Sequence[str]) -> list[str]:
    more = len(lines) - MOST_DETAILS
    return [*lines[:MOST_DETAILS], *[f"and {more:,} more"] * (more > 0)]
