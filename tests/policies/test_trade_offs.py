"""Where policies win and lose on the shipped workloads, as the files in policies/ say they do.

Each case is two simulated runs. The claims that need a program of their own are in simulated/.
"""

import pytest

TREE = "tree --procs 16 .depth=12 .grain=1us"
SPREAD_TREE = "tree --procs 32 .depth=12 .grain=2us placement=scatter"
DEEP_TREE = "tree --procs 64 .depth=14 .grain=5us"
WIDE_TREE = "skynet --procs 64 .leaves=100000"
PAIR = "pingpong --procs 4 .rounds=1000"
CHAIN = "pipeline --procs 8 .items=300 .grain=2us"
SERVER = "requests --procs 16 .count=30000 .warmup=2ms .load=0.8"
# One generator cannot look at two Ps and wake one as often as SERVER's requests arrive.
ROUTED = f"{SERVER} .mean=100us"
MIXED = "requests --procs 4 .count=10000 .load=0.7 .mean=10us .service=bimodal .long_ratio=1000"
ALIKE = "requests --procs 8 .count=1000 .warmup=2ms .load=0.7 .service=fixed .mean=50us"
FANS = "requests --procs 8 .count=2000 .warmup=2ms .load=0.85 .mean=100us .fanout=4"
BURSTS = "requests --procs 16 .count=20 .load=0.05 .fanout=16 .mean=100us .service=fixed"
CRUMBS = "requests --procs 16 .count=100 .rate=10000 .fanout=4 .mean=1us"
DENSE = "requests --procs 4 .count=300 .warmup=0 .load=0.1 .mean=5us"
SPARSE = "requests --procs 4 .count=100 .warmup=0 .rate=1000 .mean=5us"
SLOW_CALLS = "syscalls --procs 4 .tasks=100 .blockers=0.2 .block=1ms"
QUICK_CALLS = "syscalls --procs 4 .tasks=100 .blockers=0.5 .block=0 .grain=1us"
SHARDS = "kv --procs 64 .hints=true .keys=2000 .fanout=32 .rate=200000 .count=300 .warmup=0"
LOOP = "spawn --procs 1 .tasks=20000"
CRUMB_LOOP = "spawn --procs 2 .tasks=100000"
LONG_PAIR = "pingpong --procs 2 .rounds=50000"
PAIR_AMONG_THIEVES = "pingpong --procs 4 .rounds=50000"
WIDE = "requests --procs 16 .count=20 .load=0.05 .fanout=64 .mean=5us .service=fixed"
# A soloist has no barriers to save.
TINY = "fib --procs 1 .n=20 solo.after=0"
YIELDS = "yield --procs 4 .tasks=8 .rounds=2000"
LEAVES = "tree --procs 8 .depth=7 .grain=200us steal=none queue.compact=false"
QUIET = "requests --procs 16 .count=1000 .load=0.05"
JUMPS = "tenants --procs 16 .duration=60ms .batch.gs_per_p=0 .short.load=0.05 .long.load=0.02"
BATCH = "tenants --procs 4 .duration=20ms .warmup=2ms .short.mean=10us"
# Long enough that the wait for the last batch tasks is a small part of the CPU time.
LONG_BATCH = "tenants --procs 4 .duration=60ms .warmup=2ms .short.mean=10us"
TYPES = (
    "tenants --procs 8 .duration=20ms .warmup=3ms .batch.gs_per_p=0"
    " .short.mean=1us .short.load=0.01 .long.mean=100us .long.load=0.8"
)
HOGS = "hog --procs 2 .duration=50ms"

# The workload, the figure, the policy for which it is lower, the other, and the least ratio.
CASES = [
    (TREE, "wall_ns", "gmp", "global", 5),
    (TREE, "wall_ns", "gmp", "gmp queue=priority", 5),
    (TREE, "wall_ns", "gmp", "gmp steal=none", 2),
    (TREE, "wall_ns", "forkjoin", "gmp", 1.05),
    (TREE, "peak_rss_bytes", "forkjoin", "gmp", 2),
    (SPARSE, "cpu_ns", "gmp", "forkjoin", 2),
    (MIXED, "latency_p99_ns", "global", "gmp", 1.2),
    (MIXED, "latency_p99_ns", "shinjuku-like", "global", 10),
    (ALIKE, "latency_p99_ns", "global", "shinjuku-like", 1.5),
    (SERVER, "latency_p99_ns", "gmp", "shinjuku-like", 10),
    (ROUTED, "latency_p99_ns", "partitioned queue=two-choices", "partitioned", 1.5),
    (ROUTED, "latency_p99_ns", "gmp .arrive=random", "partitioned queue=two-choices", 1.2),
    (PAIR, "wall_ns", "gmp", "partitioned queue=two-choices", 10),
    (PAIR, "wall_ns", "gmp", "gm", 10),
    (FANS, "latency_p99_ns", "gmp", "gmp queue=self-tuning", 1.2),
    (CHAIN, "wall_ns", "tokio-like", "gmp", 1.2),
    (CHAIN, "wall_ns", "gmp placement=compact", "gmp placement=scatter", 1.1),
    (SPREAD_TREE, "steals", "gmp", "gmp steal.amount=one", 2),
    (SPREAD_TREE, "steals", "forkjoin", "forkjoin steal.amount=half", 2),
    (SPREAD_TREE, "steals", "gmp steal=longest-of-k steal.k=8", "gmp", 1.5),
    (SPREAD_TREE, "steals_remote", "gmp steal=distance-weighted", "gmp", 1.5),
    (SPREAD_TREE, "steals_remote", "gmp steal=nearest", "gmp", 4),
    (BURSTS, "latency_mean_ns", "gmp spin.wake=eager", "gmp", 1.2),
    (CRUMBS, "cpu_ns", "gmp", "gmp spin.wake=eager", 1.5),
    (DENSE, "latency_mean_ns", "gmp spin=timed", "gmp", 1.4),
    (DENSE, "latency_mean_ns", "gmp spin=adaptive", "gmp", 1.4),
    (DENSE, "latency_mean_ns", "gmp spin=always", "gmp spin=never", 1.4),
    (DENSE, "cpu_ns", "gmp spin=never", "gmp spin=always", 3),
    (SPARSE, "cpu_ns", "gmp spin=adaptive", "gmp spin=timed", 2),
    (SLOW_CALLS, "wall_ns", "gmp handoff=immediate", "gmp", 1.03),
    (SLOW_CALLS, "wall_ns", "gmp", "gmp handoff=never", 2),
    (SLOW_CALLS, "threads_peak", "gmp handoff=never", "gmp", 3),
    (QUICK_CALLS, "wall_ns", "gmp", "gmp handoff=immediate", 1.5),
    (QUICK_CALLS, "wall_ns", "gmp handoff=adaptive", "gmp handoff=immediate", 1.5),
    (SHARDS, "time_lock_wait_ns", "numa", "numa queue.partners=false", 3),
    (LOOP, "peak_rss_bytes", "cilk", "forkjoin", 10),
    (WIDE, "latency_mean_ns", "forkjoin", "cilk", 1.3),
    (TINY, "wall_ns", "bwos", "forkjoin", 1.01),
    (BURSTS, "latency_mean_ns", "forkjoin", "bwos", 2),
    (YIELDS, "wall_ns", "gmp queue=lock-free", "gmp", 1.3),
    (LOOP, "wall_ns", "gmp", "gmp queue=lock-free", 1.05),
    (LEAVES, "wall_ns", "beam-like", "beam-like queue.period=10s", 3),
    (QUIET, "cpu_ns", "beam-like", "beam-like queue.compact=false", 1.2),
    (JUMPS, "short_latency_p999_ns", "beam-like queue.compact=false", "beam-like", 3),
    (BATCH, "short_latency_p99_ns", "caladan-like", "gmp", 10),
    (BATCH, "batch_cpu_share", "caladan-like queue.linger=50us", "caladan-like", 1.3),
    (LONG_BATCH, "cpu_ns", "gmp", "caladan-like", 1.15),
    (TYPES, "short_latency_p99_ns", "persephone-like", "shinjuku-like preempt=none", 5),
    (TYPES, "long_latency_p99_ns", "shinjuku-like preempt=none", "persephone-like", 1.2),
    (CRUMB_LOOP, "wall_ns", "fast", "fast steal=random", 1.2),
    (PAIR_AMONG_THIEVES, "wall_ns", "fast", "fast steal=random", 1.1),
    (DEEP_TREE, "steals", "fast", "fast steal.amount=half", 1.5),
    (WIDE_TREE, "steals", "fast", "fast steal.amount=one", 1.5),
    (LONG_PAIR, "wall_ns", "fast", "fast solo.after=0", 1.1),
    (TREE, "wall_ns", "gmp", "eevdf", 5),
    (HOGS, "lateness_p99_ns", "gmp", "gmp preempt=none", 2),
]


def figures(lab, workload, policy, machine="epyc-2s"):
    """A word with = in it is a setting, and the workload's if it starts with a dot."""
    words = f"{workload} --policy {policy}".replace(" .", " workload.").split()
    line = " ".join(f"--set {word}" if "=" in word else word for word in words)
    (record,) = lab(f"run {line} --machine {machine} --json").records
    return record["metrics"] | record["counters"]


@pytest.mark.parametrize(
    ("workload", "figure", "lower", "higher", "ratio"),
    CASES,
    ids=[f"{figure}: {lower} < {higher}" for _, figure, lower, higher, _ in CASES],
)
def test_one_policy_beats_another(lab, workload, figure, lower, higher, ratio):
    assert figures(lab, workload, higher)[figure] > ratio * figures(lab, workload, lower)[figure]


@pytest.mark.parametrize("procs", [1, 4, 16])
@pytest.mark.parametrize(("heavy", "light"), [("long", "batch"), ("batch", "long")])
def test_busy_groups_share_the_cpu_by_weight(lab, procs, heavy, light):
    busy = f"tenants --procs {procs} .short.load=0 .long.load=1.5 .drain=0 .duration=200ms"
    measured = figures(lab, f"{busy} .{heavy}.weight=3", "eevdf", machine="xeon-2s")
    assert measured[f"{heavy}_cpu_share"] == pytest.approx(0.75, abs=0.02)
    assert measured[f"{light}_cpu_share"] == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("queue", ["priority", "earliest-deadline"])
def test_an_urgent_request_preempts_batch_work(lab, queue):
    def p99(preemptive):
        policy = f"gmp queue={queue} queue.preemptive={preemptive}"
        return figures(lab, "tenants --procs 4 .duration=50ms", policy)["short_latency_p99_ns"]

    assert p99("true") < 30_000
    assert p99("false") > 500_000


def test_work_is_kept_on_fast_cores(lab):
    server = "requests --procs 16 .load=0.2 .mean=200us .count=1000"
    aware, pinned = (
        figures(lab, server, policy, machine="hybrid")["latency_mean_ns"]
        for policy in ("hybrid-aware", "gmp placement=compact")
    )
    assert pinned > 1.1 * aware


def test_long_gs_move_to_fast_cores_that_fall_idle(lab):
    server = "requests --procs 16 .count=64 .warmup=0 .load=0.1 .burst=16 .mean=10ms"
    moving, staying = (
        figures(lab, server, f"hybrid-aware spin.move_after={after}", machine="hybrid")
        for after in ("500us", "10s")
    )
    assert moving["p_parks"] > 0 == staying["p_parks"]
    assert staying["latency_mean_ns"] > 1.05 * moving["latency_mean_ns"]


@pytest.mark.parametrize("load", [0.5, 0.8])
def test_two_choices_agrees_with_the_supermarket_model(lab, load):
    services_in_system = sum(load ** (2**i - 2) for i in range(1, 10))
    server = f"requests --procs 64 .count=30000 .warmup=5ms .mean=20us .load={load}"
    measured = figures(lab, server, "partitioned queue=two-choices", machine="ideal")
    assert measured["latency_mean_ns"] / 20_000 == pytest.approx(services_in_system, rel=0.05)


@pytest.mark.parametrize("task", ["10us", "200us"])
def test_gs_that_yield_keep_requests_waiting_no_longer_under_fast_than_under_gmp(lab, task):
    workload = f"{BATCH} .batch.task={task}"
    gmp, fast = (figures(lab, workload, policy)["latency_p99_ns"] for policy in ("gmp", "fast"))
    assert fast < 1.5 * gmp


def test_a_p_of_fast_takes_a_batch_of_the_requests_that_its_only_g_yields_to(lab):
    measured = figures(lab, f"{BATCH} .batch.task=200us", "fast")
    assert measured["found_shared"] + measured["found_overdue"] < 0.7 * measured["submits"]
