"""Measures how often the statistics of a p99 keep their promises, for docs/reference/statistics.md.

For each distribution of service times it simulates one pool of runs. The whole pool gives the
truth, and a few runs drawn from it stand for what a user's study would have seen.
"""

from dataclasses import replace

import numpy as np

from gmplab.runners.client import Request
from gmplab.sweep.compare import measure_without_store, study_of_presets
from gmplab_analysis.measures.measure import Measure, histograms
from gmplab_analysis.measures.readings import SHORT_RUNS, read
from gmplab_analysis.output.terminal import print_table
from gmplab_analysis.statistics import paired_ratio, quantile, verdict

P99 = Measure("latency_p99_ns")
POOL = 400
DRAWS = 4000
TABLE = 12
SERVICES = {
    "exponential": {},
    "pareto, alpha 2.5": {"workload.service": "pareto"},
    "pareto, alpha 1.5": {"workload.service": "pareto", "workload.alpha": 1.5},
}


def simulate(settings):
    request = Request("requests", "", "xeon-2s", 4, {"workload.load": 0.8, **settings})
    (pool,) = measure_without_store(
        study_of_presets(request, ["gmp"], range(1, POOL + 1), "5min"), None
    ).cells
    for run in pool.ok:
        run["histograms"]["latency"] = np.array(run["histograms"]["latency"])
    return pool


def shares(pool, runs):
    """In the order of the table's columns."""
    random = np.random.default_rng(runs)
    tails = np.array([P99.value(run) for run in pool.ok])
    typical, long_run = np.median(tails), quantile(histograms(pool.ok, "latency"), 0.99)
    outcomes = []
    for _ in range(DRAWS):
        drawn = [pool.ok[place] for place in random.integers(len(tails), size=runs)]
        reading = read(replace(pool, records=drawn), P99)
        low, high = reading.estimate.low, reading.estimate.high
        short, holds_long = SHORT_RUNS in reading.doubts, low <= long_run <= high
        # Equal seeds would give equal runs, so the preset meets itself on other seeds.
        baseline, *copies = random.choice(tails, (1 + TABLE, runs))
        ratios = [paired_ratio(copy, baseline) for copy in copies]
        outcomes.append(
            [
                low <= typical <= high,
                holds_long,
                short,
                holds_long or short,
                verdict(ratios[0]) in ("lower", "higher"),
                any(verdict(ratio, TABLE) in ("lower", "higher") for ratio in ratios),
            ]
        )
    return np.mean(outcomes, axis=0)


def main():
    rows = []
    for name, settings in SERVICES.items():
        pool = simulate(settings)
        for runs in (5, 7, 15):
            rows.append([name, str(runs), *(f"{share:.1%}" for share in shares(pool, runs))])
    header = ["service", "runs", "holds typical", "holds long run", SHORT_RUNS, "either"]
    header += ["false verdict", f"any of {TABLE}"]
    print_table(f"p99 of requests, {DRAWS:,} draws. Simulated: xeon-2s, 4 Ps", header, rows)


if __name__ == "__main__":
    main()
