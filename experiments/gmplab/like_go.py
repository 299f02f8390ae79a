"""`like-go`: the studies that run real Go beside `gmp`, on the same traffic."""

import json
from collections.abc import Iterator
from pathlib import Path

from .bench.peers import PEERS, Program, Workshop
from .errors import BadInputError
from .results import Results, read_results
from .study import Study, parse_study
from .sweep import require_room, run_study, start_over
from .terminal import note
from .toml_file import Source

STUDIES = Path(__file__).resolve().parents[1] / "studies" / "like-go"


def sweep_beside_go(out: Path, *, quick: bool) -> list[Results]:
    note("Building go")
    go = Workshop().go("go")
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
