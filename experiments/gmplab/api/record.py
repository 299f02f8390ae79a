"""A run's record, as the API returns it."""

from typing import Any

from gmplab_analysis.output.text_table import TextTable

from ..runners.listing import record_heading, record_parts, record_text
from .notebook_html import tables_as_html


class Record(dict[str, Any]):
    """A dict with the fields of docs/reference/records.md. It shows as a summary."""

    def __repr__(self) -> str:
        return "\n".join([record_text(self), *self._error()])

    def _repr_html_(self) -> str:
        tables = [
            TextTable(heading, [], [list(row) for row in rows])
            for heading, rows in record_parts(self).items()
        ]
        return tables_as_html(record_heading(self), tables, self._error())

    def _error(self) -> list[str]:
        return [self["error"]] if self.get("error") else []
