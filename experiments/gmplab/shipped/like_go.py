"""`like-go`: the studies that run real Go beside `gmp`, on the same traffic."""

import json
from collections.abc import Iterator
from pathlib import Path

from gmplab_analysis.design.source import Source
from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.terminal import note
from gmplab_analysis.records.results import Results

from ..bench.peers import PEERS, PeerBuilder, Program
from ..store.reading import read_results
from ..study.file import parse_study
from ..study.model import Study
from ..sweep.afresh import require_room, start_over
from ..sweep.engine import run_study

STUDIES = Path(__file__).resolve().parents[2] / "studies" / "like-go"


def sweep_beside_go(out: Path, *, quick: bool) -> list[Results]:
    note("Building go")
    go = PeerBuilder().go("go")
    if go is None:
        raise BadInputError(f"like-go needs {PEERS['go'].needs}")
    paths = sorted(STUDIES.glob("*.toml"))
    studies = {path.stem: study_with(go, path, quick=quick) for path in paths}
    require_room(out, studies)
    start_over({out / name: study for name, study in studies.items()})
    results = []
    for name, study in studies.items():
        run_study(study, out / name)
        results += read_results(out / name)
    return results


def study_with(go: Program, path: Path, *, quick: bool) -> Study:
    command = f"\n[commands.go]\nrun = {json.dumps([str(go.path)], ensure_ascii=False)}\n"
    return parse_study(Source(str(path), path.read_text(encoding="utf-8") + command), quick=quick)


def faults(results: Results) -> Iterator[str]:
    """Runs that failed, and those whose work was not that of the other series."""
    first: dict[object, tuple[str, object]] = {}
    for cell in results.cells:
        place = ", ".join(f"{axis}={label}" for axis, label in cell.axes.items())
        shared = tuple(label for axis, label in cell.axes.items() if axis != results.study.series)
        for record in cell.failures:
            yield f"{place}, seed {record['seed']}: {record['status']}"
        for record in cell.ok:
            other, result = first.setdefault((shared, record["seed"]), (place, record["result"]))
            if record["result"] != result:
                yield f"{place}, seed {record['seed']}: its result is not that of {other}"
