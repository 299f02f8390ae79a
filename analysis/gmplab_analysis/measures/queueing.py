"""Response times from queueing theory, in units of the mean service time.

Arrivals are Poisson and service is exponential, first come first served. The models are one queue
for c servers (M/M/c), and a queue for each server with arrivals that join the shorter of two.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import gammaincc


def waiting_probability(servers: int, load: float) -> float:
    """Erlang's C formula, by way of the recurrence for his B, which cannot overflow."""
    offered, blocked = servers * load, 1.0
    for count in range(1, servers + 1):
        blocked = offered * blocked / (count + offered * blocked)
    return blocked / (1 - load * (1 - blocked))


def mean_response(servers: int, load: float) -> float:
    return 1 + waiting_probability(servers, load) / (servers * (1 - load))


def response_quantile(servers: int, load: float, share: float) -> float:
    waits, drain = waiting_probability(servers, load), servers * (1 - load)

    def excess(time: float) -> float:
        # A response is a service, after an exponential wait of rate `drain` for those who wait.
        if math.isclose(drain, 1):
            delayed = time * math.exp(-time)
        else:
            delayed = (math.exp(-time) - math.exp(-drain * time)) / (drain - 1)
        return math.exp(-time) + waits * delayed - (1 - share)

    return float(brentq(excess, 0, 100 / min(drain, 1)))


def two_choices_mean(load: float) -> float:
    return sum(_at_least(load))


def two_choices_quantile(load: float, share: float) -> float:
    at_least = _at_least(load)
    found = np.diff(at_least[::-1], prepend=0)[::-1]
    # Behind k tasks, a response is k + 1 services, and so has Erlang's distribution.
    services = np.arange(1, len(found) + 1)

    def excess(time: float) -> float:
        return float(found @ gammaincc(services, time)) - (1 - share)

    return float(brentq(excess, 0, 200))


def _at_least(load: float) -> list[float]:
    """The chance that the shorter of two queues has 0, 1, 2, ... tasks or more.

    With many servers, a share load^(2^k - 1) of the queues have at least k (Mitzenmacher).
    """
    return [load ** (2 * (2**tasks - 1)) for tasks in range(40)]
