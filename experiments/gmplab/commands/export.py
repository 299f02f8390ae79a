import sys
from typing import Annotated

from typer import Option

from gmplab_analysis.errors import BadInputError, unknown

from .options import Folder


def export(
    folder: Folder,
    form: Annotated[str, Option("--format", metavar="csv|jsonl")] = "csv",
    all_runs: Annotated[
        bool, Option("--all", help="Include retried runs, and those of earlier studies.")
    ] = False,
) -> None:
    """Print a sweep's records."""
    from gmplab_analysis.records.export import export_csv, export_jsonl

    from ..store.reading import read_records

    writers = {"csv": export_csv, "jsonl": export_jsonl}
    if form not in writers:
        raise BadInputError(unknown("format", form, writers))
    writers[form](sys.stdout, read_records(folder, all_runs=all_runs, brief=form == "csv"))
