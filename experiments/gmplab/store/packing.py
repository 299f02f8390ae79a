"""A record as three columns, so that 100,000 of them are read in seconds. Nothing is lost.

`record` is a line of JSON without what the point's resolved form already says, and with the number
of buckets in place of each histogram. A second and a third line, if there are any, hold the metrics
and the counters, which can so be left unparsed. `histograms` is all the buckets in that order, each
three little-endian 64-bit integers, compressed with zlib. `counters_per_p` is compressed JSON.
"""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import ItemsView, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from gmplab_analysis.values import Json

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Packed = tuple[str, bytes, bytes]

_ABSENT = object()
_FASTEST = 1
_ON_OWN_LINES = ("metrics", "counters")
_BUCKET = struct.Struct("<3q")


def to_text(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def changes(table: Json, base: Json) -> Json:
    """The entries of `table` that differ from `base`, in value or type: 1, 1.0 and True differ."""
    return {
        key: value
        for key, value in table.items()
        if (old := base.get(key, _ABSENT)) != value or type(old) is not type(value)
    }


def pack(record: Json, resolved: Json) -> Packed:
    own = changes(record, resolved)
    own["settings"] = changes(record["settings"], resolved["settings"])
    histograms = own.get("histograms", {})
    own["histograms"] = {name: len(buckets) for name, buckets in histograms.items()}
    numbers = [number for buckets in histograms.values() for each in buckets for number in each]
    per_p = to_text(own.pop("counters_per_p", {})).encode()
    buckets = struct.pack(f"<{len(numbers)}q", *numbers)
    lines = [own | dict.fromkeys(_ON_OWN_LINES), *(own[key] for key in _ON_OWN_LINES)]
    text = "\n".join(map(to_text, lines))
    return text, zlib.compress(buckets, _FASTEST), zlib.compress(per_p, _FASTEST)


def unpack(text: str, histograms: bytes, per_p: bytes | None, resolved: Json) -> Json:
    """Without `per_p` the record is brief: its numbers stay packed until they are used."""
    first, *lines = text.split("\n")
    own = from_json(first)
    own.update(
        zip(_ON_OWN_LINES, map(Numbers if per_p is None else from_json, lines), strict=False)
    )
    record = {"schema": own["schema"], "status": own["status"], **resolved, **own}
    shared, changed = resolved["settings"], own["settings"]
    record["settings"] = shared | changed if changed else shared
    if per_p is None:
        record["histograms"] = Histograms(own["histograms"], histograms)
    else:
        buckets = map(list, _BUCKET.iter_unpack(zlib.decompress(histograms)))
        sizes = own["histograms"].items()
        record["histograms"] = {name: [next(buckets) for _ in range(n)] for name, n in sizes}
        record["counters_per_p"] = from_json(zlib.decompress(per_p))
    return record


def with_host(text: str, host: str) -> str:
    """The column `record` with another name for the host."""
    first, *lines = text.split("\n")
    own = from_json(first)
    own["environment"]["host"] = host
    return "\n".join([to_text(own), *lines])


class Numbers(Mapping[str, float]):
    """A record's metrics or counters, parsed when they are first asked for."""

    __slots__ = ("_content",)

    def __init__(self, text: str) -> None:
        self._content: str | dict[str, float] = text

    def _parsed(self) -> dict[str, float]:
        if isinstance(self._content, str):
            self._content = dict(from_json(self._content))
        return self._content

    def __getitem__(self, name: str) -> float:
        return self._parsed()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsed())

    def __len__(self) -> int:
        return len(self._parsed())

    def items(self) -> ItemsView[str, float]:
        return self._parsed().items()


class Histograms(Mapping[str, "NDArray[np.int64]"]):
    """Each as an array with a row for each bucket, made anew whenever it is asked for."""

    __slots__ = ("_packed", "_sizes")

    def __init__(self, sizes: dict[str, int], packed: bytes) -> None:
        self._sizes, self._packed = sizes, packed

    def __getitem__(self, name: str) -> NDArray[np.int64]:
        import numpy as np

        size = self._sizes[name]
        first = sum(list(self._sizes.values())[: list(self._sizes).index(name)])
        # One more byte, since a limit of zero is none.
        so_far = zlib.decompressobj().decompress(self._packed, (first + size) * _BUCKET.size + 1)
        return np.frombuffer(so_far, "<i8", 3 * size, first * _BUCKET.size).reshape(-1, 3)

    def __contains__(self, name: object) -> bool:
        return name in self._sizes

    def __iter__(self) -> Iterator[str]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)
