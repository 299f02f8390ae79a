"""Response times of the M/M/c queue, first come first served, in units of the mean service time."""

import math

from scipy.optimize import brentq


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
