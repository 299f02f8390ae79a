"""Records as JSON lines, or flattened into the rows of a table."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TextIO

from ..values import Json

# These are too large for a cell of a table. The export as JSON lines has them.
BULKY = ("histograms", "counters_per_p")
_FIRST = ("study", "workload", "policy", "machine", "simulated", "procs", "seed", "status", "flags")
_GROUPS = ("axes", "metrics", "counters", "result", "settings", "environment")


def flatten(record: Json) -> Json:
    """One value a column: `metrics.wall_ns`, `settings.steal.amount`. Lists become text."""
    row = dict(_cells({key: value for key, value in record.items() if key not in BULKY}))
    return row | {"flags": " ".join(record.get("flags", []))}


def _cells(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        # Any mapping. isinstance(value, Mapping) is too slow for millions of values.
        if hasattr(value, "items"):
            yield from _cells(value, f"{prefix}{key}.")
        else:
            yield prefix + key, json.dumps(value) if isinstance(value, list) else value


def columns(rows: Iterable[Json]) -> list[str]:
    """The columns in order: first those that identify a run, and then its measurements."""

    def rank(column: str) -> int:
        group = column.partition(".")[0]
        if group in _GROUPS:
            return len(_FIRST) + 1 + _GROUPS.index(group)
        return _FIRST.index(column) if column in _FIRST else len(_FIRST)

    return sorted(dict.fromkeys(column for row in rows for column in row), key=rank)


def csv_text(rows: Iterable[Json], header: list[str] | None = None) -> str:
    """Without a `header`, the columns are the keys of the rows, in the order in which they come."""
    rows = list(rows)
    header = header or list(dict.fromkeys(column for row in rows for column in row))
    write_csv(text := io.StringIO(), header, rows)
    return text.getvalue()


def write_csv(out: TextIO, header: list[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_as_text, header))
    writer.writerows([_as_text(row.get(column)) for column in header] for row in rows)


def _as_text(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, bool):
        return json.dumps(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def export_csv(out: TextIO, records: Iterable[Json]) -> None:
    rows = [flatten(record) for record in records]
    write_csv(out, columns(rows), rows)


def export_jsonl(out: TextIO, records: Iterable[Json]) -> None:
    out.writelines(json.dumps(record) + "\n" for record in records)
