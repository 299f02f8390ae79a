import os
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from gmplab_analysis.errors import BadInputError, unknown

from .options import AsJson

_PRESETS = "gmp,fast"
_REPEATS = 7


def bench(
    policy: Annotated[str, Option(metavar="PRESET,...", help="The presets to run.")] = _PRESETS,
    peers: Annotated[
        str | None,
        Option(
            metavar="PEER,...",
            help="Of go, tokio, may, java, boost-fiber, onetbb, rayon and threads; or none.",
        ),
    ] = None,
    cases: Annotated[
        str | None,
        Option(
            metavar="CASE,...",
            help="Of spawn, yield, pingpong, skynet, fib, mutex, skynet-handles, fib-handles and "
            "http.",
        ),
    ] = None,
    procs: Annotated[
        str | None, Option(metavar="N,...", help="Numbers of Ps. Default: 1, and one for each CPU.")
    ] = None,
    repeats: Annotated[int, Option(min=1, max=1000, metavar="N", help="Runs of each.")] = _REPEATS,
    quick: Annotated[bool, Option("--quick", help="Small sizes, for a first look.")] = False,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Default: results/bench, with any options that narrow it."),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Keep the runs that DIR holds, even if they are complete.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Compare gmplab with Go, Tokio and other runtimes."""
    from gmplab_analysis.bench.summary import require_room_for_summary, summarise

    from ..bench.cases import CASES
    from ..bench.peers import PEERS
    from ..bench.run import run_bench
    from ..bench.studies import Choice

    choice = Choice(
        presets=_listed("--policy", policy),
        peers=[] if peers == "none" else _chosen("peer", peers, PEERS),
        cases=_chosen("case", cases, CASES),
        procs=sorted({1, len(os.sched_getaffinity(0))} if procs is None else _counts(procs)),
        repeats=repeats,
        quick=quick,
    )
    if out is None:
        # Each narrower benchmark has a folder of its own, so that it displaces no fuller one.
        narrowed = [
            *["quick"] * quick,
            *(choice.presets if policy != _PRESETS else []),
            *([] if peers is None else choice.peers or ["alone"]),
            *([] if cases is None else choice.cases),
            *([] if procs is None else [f"{count}p" for count in choice.procs]),
            *[f"{repeats}x"] * (repeats < _REPEATS),
        ]
        out = Path("results", "-".join(["bench", *narrowed]))
    require_room_for_summary(out)
    results, remarks = run_bench(choice, out, resume=resume)
    raise typer.Exit(0 if summarise(results, remarks, out, as_json=as_json) else 1)


def _listed(option: str, text: str) -> list[str]:
    names = [name for part in text.split(",") if (name := part.strip())]
    if not names:
        raise BadInputError(f"{option} is empty; it takes a list with commas")
    return list(dict.fromkeys(names))


def _chosen(what: str, text: str | None, known: Collection[str]) -> list[str]:
    names = known if text is None else _listed(f"--{what}s", text)
    for name in names:
        if name not in known:
            raise BadInputError(unknown(what, name, known))
    return [name for name in known if name in names]


def _counts(text: str) -> set[int]:
    counts = _listed("--procs", text)
    if not all(count.isdecimal() and len(count) < 10 and int(count) > 0 for count in counts):
        raise BadInputError(f"--procs takes numbers from 1 up, as in 1,2, not '{text}'")
    return set(map(int, counts))
