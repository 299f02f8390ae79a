import json
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from typer import Exit, Option

from gmplab_analysis.errors import BadInputError

from .options import AsJson, Jobs, Plugins, Settings, parse_settings

_SEEDS = 400
_SEEDS_FOR_EACH_MIX = 20


def check(
    policy: Annotated[
        str | None,
        Option(metavar="PRESET", help="The scheduler. Default: what the plugins add, or gmp."),
    ] = None,
    settings: Settings = None,
    plugins: Plugins = None,
    pairwise: Annotated[
        bool, Option("--pairwise", help="Check mixes in which every two policies meet.")
    ] = False,
    any_scheduler: Annotated[
        bool, Option("--any", help="Only interleavings, each with a scheduler of its own.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="Fail also for what a policy does by design.")
    ] = False,
    machine: Annotated[
        str | None, Option(metavar="M", help="One to simulate. Default: several small ones.")
    ] = None,
    procs: Annotated[
        int | None, Option(min=1, max=64, metavar="N", help="The number of Ps. Default: 1 to 8.")
    ] = None,
    scenario: Annotated[str | None, Option(metavar="NAME", help="Run only this one.")] = None,
    seed: Annotated[int, Option(min=0, max=2**62, metavar="S", help="The first seed.")] = 1,
    seeds: Annotated[
        int | None,
        Option(
            min=1,
            max=10**9,
            metavar="N",
            help=f"How many. Default: {_SEEDS}, or {_SEEDS_FOR_EACH_MIX} for each pairwise mix.",
        ),
    ] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Test a scheduler for lost Gs, stalls, starvation and idle Ps."""
    from ..check.checker import Checker, Subject
    from ..check.report import describe, describe_cover

    if machine == "native":
        raise BadInputError("check runs on simulated machines only, where a seed replays a run")
    if any_scheduler and (policy or pairwise):
        raise BadInputError(
            "--any chooses the schedulers, so it goes without --policy and --pairwise"
        )
    seeds = seeds or (_SEEDS_FOR_EACH_MIX if pairwise else _SEEDS)
    asked = Subject(policy, parse_settings(settings), machine, procs, scenario, seed, seeds)

    checker = Checker(plugins or [])
    own = [str(each) for each in checker.added.policies]
    cover = None
    if pairwise:
        subjects, cover = checker.pairwise(asked)
    else:
        subjects = [asked] if any_scheduler else checker.subjects(asked)

    results = []
    with ThreadPoolExecutor(jobs or len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(partial(checker.check, strict=strict), subjects):
            results.append(result)
            if not as_json and not (cover and result["passed"]):
                print(describe(result, own, replayed=scenario is not None), end="\n\n", flush=True)

    # A pass must not seem to speak for a policy that has never run.
    ran = {name for result in results for name, calls in result["hook_calls"].items() if calls}
    unchecked = [] if any_scheduler else [name for name in own if name not in ran]
    passed = all(result["passed"] for result in results)
    if as_json:
        refused = cover.refused if cover else {}
        pairs = [{"pair": dict(sorted(pair)), "reason": why} for pair, why in refused.items()]
        whole = {"passed": passed, "simulated": True, "checks": results}
        print(json.dumps({**whole, "unchecked": unchecked, "refused_pairs": pairs}))
    else:
        if cover:
            print(describe_cover(cover, results))
        if unchecked:
            print(f"not checked: {', '.join(unchecked)}")
    raise Exit(0 if passed else 1)
