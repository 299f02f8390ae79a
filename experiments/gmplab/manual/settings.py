"""The reference page of all settings, written from the runners' registries."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from gmplab_analysis.values import Json

from ..host.installation import NATIVE, SIMULATED
from ..runners.client import Request, Runners
from ..runners.listing import allowed, parameters_of, spelling

_BASE = "gmp"
_OPENING = """\
# Settings

Every preset, policy and parameter, from their registrations. Do not edit this page, but rewrite it:

    ./lab redraw reference

Choose with `--policy PRESET`, `--set KIND=POLICY` and `--set KEY=VALUE`. \
[Policies](../guides/policies.md)
is the guide."""


def write_settings(runners: Runners) -> str:
    catalogue = runners.catalogue(NATIVE)
    blocks = [_OPENING, *_presets(catalogue["presets"])]
    for kind, policies in groupby(catalogue["policies"], key=itemgetter("kind")):
        blocks += _kind(kind, list(policies))
    blocks += [
        "## Parameters of the core",
        _parameters(catalogue["parameters"]),
        *_machines(runners),
        "## Parameters of the workloads",
    ]
    for workload in catalogue["workloads"]:
        blocks += [f"### `{workload['name']}`", _parameters(workload["parameters"])]
    return "\n\n".join(blocks) + "\n"


def _presets(presets: Sequence[Json]) -> Iterator[str]:
    base = next(preset for preset in presets if preset["name"] == _BASE)

    def row(preset: Json) -> list[str]:
        settings = [
            f"`{key}={value}`"
            for key, value in preset["settings"].items()
            if preset is base or base["settings"].get(key) != value
        ]
        return [f"`{preset['name']}`", preset["description"], " ".join(settings)]

    yield "## Presets"
    yield (
        f"The others list only their changes to `{_BASE}`."
        " [presets.cpp](../../policies/presets.cpp) says how each differs from its namesake."
    )
    yield _table(["Preset", "What it is", "Settings"], map(row, presets))


def _kind(kind: str, policies: Sequence[Json]) -> Iterator[str]:
    def link(name: str) -> str:
        return f"[`{kind}={name}`](../../policies/{kind}/{name.replace('-', '_')}.cpp)"

    def owners(names: Sequence[str]) -> str:
        return "all" if len(names) == len(policies) else " ".join(f"`{name}`" for name in names)

    yield f"## {kind.capitalize()}"
    yield _table(
        ["Policy", "What it does"], ([link(each["name"]), each["description"]] for each in policies)
    )
    parameters = sorted(parameters_of(policies), key=lambda each: each[0]["key"])
    if parameters:
        yield _table(
            ["Key", "Default", "Allowed", "Meaning", "Policies"],
            ([*_row(parameter), owners(names)] for parameter, names in parameters),
        )


def _machines(runners: Runners) -> Iterator[str]:
    # `ideal` would fill a column with ones and zeros.
    machines = [m for m in runners.catalogue(SIMULATED)["machines"] if m["name"] != "ideal"]
    # A machine that is given only by its shape has the default of every cost.
    (shape,) = runners.resolve([Request("fib", machine="core:1 pu:1")])

    def row(*of_each_machine: Json) -> list[str]:
        key, meaning = itemgetter("key", "meaning")(of_each_machine[0])
        default = spelling(shape["settings"][key])
        own = [spelling(parameter["default"]) for parameter in of_each_machine]
        return [f"`{key}`", default, *("" if each == default else each for each in own), meaning]

    yield "## Parameters of a simulated machine"
    yield "An empty cell means the default. [Machines](machines.md#costs) has the values' sources."
    yield _table(
        ["Key", "Default", *(f"`{machine['name']}`" for machine in machines), "Meaning"],
        map(row, *(machine["parameters"] for machine in machines)),
    )


def _parameters(parameters: Iterable[Json]) -> str:
    return _table(["Key", "Default", "Allowed", "Meaning"], map(_row, parameters))


def _row(parameter: Json) -> list[str]:
    default = spelling(parameter["default"])
    return [f"`{parameter['key']}`", default, allowed(parameter), parameter["meaning"]]


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])
