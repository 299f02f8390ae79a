"""What `list` and `run` print for people."""

import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from gmplab_analysis.errors import BadInputError, unknown
from gmplab_analysis.measures.time_split import STATES
from gmplab_analysis.output.terminal import console, print_table
from gmplab_analysis.units import show
from gmplab_analysis.values import Json

from ..host.installation import NATIVE, SIMULATED, command_name, shipped_studies
from .client import Runners
from .program_listing import TABULATED, print_program

SECTIONS = ("workloads", "presets", "policies", "parameters", "machines", "studies")
_SPLIT = {f"time_{name}_ns": name for name in (*STATES, "idle_with_work")}

# A name, and its value as text.
_Shown = tuple[str, str]


def catalogue(runners: Runners) -> Json:
    native, simulated = runners.catalogue(NATIVE), runners.catalogue(SIMULATED)
    machines = {each["name"]: each for each in native["machines"] + simulated["machines"]}
    return native | {"machines": list(machines.values()), "studies": list(_studies())}


def _studies() -> Iterator[Json]:
    for name, path in shipped_studies().items():
        title = tomllib.loads(path.read_text(encoding="utf-8")).get("title", "")
        yield {"name": name, "description": title, "path": str(path)}


def select(everything: Json, topic: str | None) -> Json:
    """A section, the entries of that name or kind, or the parameters with that key or choice."""
    if topic is None:
        return everything
    if topic in SECTIONS:
        return {topic: everything[topic]}
    parameters = [parameter for parameter, _ in parameters_of(everything["policies"])]
    index = everything | {"parameters": everything["parameters"] + parameters}
    found = {
        section: entries
        for section in SECTIONS
        if (entries := [entry for entry in index[section] if topic in _names(entry)])
    }
    if not found:
        names = [name for each in SECTIONS for entry in index[each] for name in _names(entry)]
        raise BadInputError(unknown("topic", topic, dict.fromkeys([*SECTIONS, *names])))
    return found


def _names(entry: Json) -> list[str]:
    names = [entry[key] for key in ("kind", "name", "key") if key in entry]
    if "kind" in entry:
        names.append(_title(entry))
    for choice in entry.get("choices", []):
        names += [choice, f"{entry['key']}={choice}"]
    return names


def parameters_of(policies: Iterable[Json]) -> list[tuple[Json, list[str]]]:
    """Each parameter once, with the names of the policies that have it."""
    found: dict[str, tuple[Json, list[str]]] = {}
    for policy in policies:
        for parameter in policy["parameters"]:
            found.setdefault(repr(parameter), (parameter, []))[1].append(policy["name"])
    return list(found.values())


def _variants(policies: Iterable[Json]) -> list[list[str]]:
    """A name and a description for each policy and, after each kind, for its choices."""
    rows = []
    for _, group in groupby(policies, key=itemgetter("kind")):
        of_kind = list(group)
        rows += [[_title(policy), policy["description"]] for policy in of_kind]
        for parameter, _ in parameters_of(of_kind):
            if choices := parameter.get("choices"):
                rows.append([f"{parameter['key']}={'|'.join(choices)}", parameter["meaning"]])
    return rows


def print_catalogue(sections: Json, *, detailed: bool) -> None:
    for section in filter(sections.__contains__, SECTIONS):
        entries = sections[section]
        if section == "parameters":
            _print_parameters("Parameters", entries)
        elif detailed and section != "studies":
            for entry in entries:
                _print_entry(entry)
        elif section == "policies":
            print_table("Policies", ["name", "description"], _variants(entries))
        else:
            rows = [[_title(entry), entry["description"]] for entry in entries]
            print_table(section.capitalize(), ["name", "description"], rows)
    if not detailed:
        print(f"For the parameters of one of these: {command_name()} list NAME")


def _title(entry: Json) -> str:
    name = f"{entry['kind']}={entry['name']}" if "kind" in entry else str(entry["name"])
    return f"{name} (simulated)" if entry.get("simulated") else name


def _print_entry(entry: Json) -> None:
    title = f"{_title(entry)}: {entry['description']}"
    if entry.get("parameters"):
        _print_parameters(title, entry["parameters"])
    elif entry.get("settings"):
        print_table(
            title, ["setting", "value"], [[k, spelling(v)] for k, v in entry["settings"].items()]
        )
    else:
        console().print(title + "\n", style="bold")


def _print_parameters(title: str, parameters: Iterable[Json]) -> None:
    rows = [
        [each["key"], spelling(each["default"]), allowed(each), each["meaning"]]
        for each in parameters
    ]
    print_table(title, ["key", "default", "allowed", "meaning"], rows)


def allowed(parameter: Json) -> str:
    if parameter.get("choices"):
        return ", ".join(parameter["choices"])
    if parameter["type"] in ("boolean", "text"):
        return "true, false" if parameter["type"] == "boolean" else "text"
    span = f"{spelling(parameter['minimum'])} to {spelling(parameter['maximum'])}"
    return f"{span} {parameter.get('unit') or ''}".rstrip()


def spelling(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def print_record(record: Json, notes: Json | None = None) -> None:
    """`notes` are those on the program that was played, if one was."""
    tabulated = TABULATED if notes and "span_ns" in record["metrics"] else ()
    print(record_text(record, without=tabulated))
    if notes and tabulated:
        print_program(record["metrics"], notes)


def record_text(record: Json, without: tuple[str, ...] = ()) -> str:
    """`without` has the beginnings of the names of metrics to leave out."""
    lines = [record_heading(record)]
    for name, values in record_parts(record, without).items():
        items = [f"{key}={value.replace(' ', '')}" if value else key for key, value in values]
        text = textwrap.fill(
            "  ".join(items), 100, initial_indent=" " * 10, subsequent_indent=" " * 10
        )
        lines.append(f"{name:10}{text.lstrip()}")
    return "\n".join(lines)


def record_heading(record: Json) -> str:
    machine = f"simulated {record['machine']}" if record["simulated"] else "native"
    return (
        f"{record['workload']} under {record['policy']}, {machine},"
        f" procs {record['procs']}, seed {record['seed']}: {record['status']}"
    )


def record_parts(record: Json, without: tuple[str, ...] = ()) -> dict[str, list[_Shown]]:
    """What a summary shows, under each of its headings. It has no counters of hooks, nor of 0."""
    metrics = record["metrics"]
    plain = [name for name in metrics if name not in _SPLIT and not name.startswith(without)]
    parts = {
        "result": [(name, spelling(value)) for name, value in record["result"].items()],
        "metrics": [_measured(name, metrics[name]) for name in plain],
        "time": _shares(metrics),
        "counters": [
            _measured(name, count)
            for name, count in record["counters"].items()
            if count and not name.startswith("hook_")
        ],
        "flags": [(flag, "") for flag in record["flags"]],
    }
    return {name: values for name, values in parts.items() if values}


def _shares(metrics: Json) -> list[_Shown]:
    times = {name: metrics[key] for key, name in _SPLIT.items() if metrics.get(key)}
    whole = sum(times.values()) - times.get("idle_with_work", 0)
    return [(name, f"{time / whole:.1%}") for name, time in times.items()]


def _measured(name: str, value: float) -> _Shown:
    return name.removesuffix("_ns").removesuffix("_bytes"), show(name, value)
