"""Builds the peers that this host can, and sweeps the studies."""

from pathlib import Path

from gmplab_analysis.bench.names import SMALLER
from gmplab_analysis.errors import BadInputError, unknown
from gmplab_analysis.output.files import Outputs, begins_with
from gmplab_analysis.output.terminal import note
from gmplab_analysis.records.results import Results

from ..host.installation import NATIVE
from ..runners.client import Runners
from ..store.reading import read_results
from ..study.file import read_study
from ..sweep.afresh import start_over, stored_study
from ..sweep.engine import run_study
from .cases import HTTP
from .peers import PEERS, PeerBuilder, Program
from .studies import HEADER, QUICK_TITLE, Choice, http_study, tasks_study

_STUDY = "bench.toml"


def run_bench(choice: Choice, folder: Path, *, resume: bool) -> tuple[list[Results], list[str]]:
    """Returns the results, and a line on each peer with its version or why it was skipped."""
    files = {part: f"{part}/{_STUDY}" for part in ("tasks", HTTP)}
    inherited = [name for name in files.values() if begins_with(folder / name, HEADER)]
    outputs = Outputs(folder, "bench (study)", inherited=inherited)
    outputs.require_free(files.values())
    for part in files:
        _require_no_loss(folder / part, choice)
    runners = Runners([NATIVE])
    presets = [preset["name"] for preset in runners.catalogue(NATIVE)["presets"]]
    for name in choice.presets:
        if name not in presets:
            raise BadInputError(unknown("preset", name, presets))

    builder = PeerBuilder()
    peers, remarks = _build_peers(choice, builder)
    texts = {}
    if set(choice.cases) - {HTTP}:
        texts["tasks"] = tasks_study(choice, peers)
    if HTTP in choice.cases:
        client = builder.cmake("http-load")
        assert client
        texts[HTTP] = http_study(choice, peers, client.path, runners.programs / NATIVE)

    with outputs:
        paths = [outputs.write(files[part], text) for part, text in texts.items()]
    studies = {path.parent: read_study(path) for path in paths}
    if not resume:
        start_over(studies)
    results = []
    for subfolder, study in studies.items():
        run_study(study, subfolder)
        results += read_results(subfolder)
    return results, remarks


def _build_peers(choice: Choice, builder: PeerBuilder) -> tuple[dict[str, Program], list[str]]:
    programs, remarks = {}, []
    for name in choice.peers:
        peer = PEERS[name]
        if not set(choice.cases) & set(peer.cases):
            remarks.append(f"Skipped {name}, which runs only {', '.join(peer.cases)}.")
        elif program := _build(name, builder):
            programs[name] = program
            remarks.append(f"{name}: {program.version}.")
        else:
            remarks.append(f"Skipped {name}, which needs {peer.needs}.")
            note(remarks[-1])
    return programs, remarks


def _build(name: str, builder: PeerBuilder) -> Program | None:
    note(f"Building {name}")
    return PEERS[name].build(builder, name)


def _require_no_loss(part: Path, choice: Choice) -> None:
    """Refuses to replace results that the new ones would not all measure again, at full size."""
    if (stored := stored_study(part)) is None:
        return
    if not stored.source.text.startswith(HEADER):
        raise BadInputError(f"{part} holds the runs of another study; choose another --out")
    asked = {
        "case": choice.cases,
        "policy": [*choice.presets, *choice.peers],
        "procs": choice.procs,
    }
    lost = ["the full size"] * (choice.quick and not stored.title.endswith(QUICK_TITLE))
    for axis, labels in asked.items():
        had = dict.fromkeys(str(label).removesuffix(SMALLER) for label in stored.labels(axis))
        lost += [f"{axis} {label}" for label in had if label not in map(str, labels)]
    if lost:
        raise BadInputError(
            f"{part} holds results that these options leave out ({', '.join(lost)});"
            " choose another --out"
        )
