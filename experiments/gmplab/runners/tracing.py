"""A run whose runner writes a trace. docs/guides/tracing.md describes it."""

from dataclasses import replace
from pathlib import Path

from gmplab_analysis.errors import BadInputError
from gmplab_analysis.output.files import Outputs, begins_with
from gmplab_analysis.values import Json

from .client import Request, Runners

_START_OF_A_TRACE = '{"displayTimeUnit":"ns","otherData":{"gmplab_trace":'


class TracedRun:
    """The runner would overwrite any file, so it writes a draft, which is then put in place."""

    def __init__(self, request: Request) -> None:
        """Refuses at once if the trace has no place to go."""
        self._request, self._given = request, str(request.settings["trace.file"])
        path = Path(self._given).resolve()
        if not path.parent.is_dir():
            raise BadInputError(
                f"cannot write the trace to '{self._given}': No such file or directory"
            )
        self._name = path.name
        inherited = [path.name] if begins_with(path, _START_OF_A_TRACE) else []
        self._outputs = Outputs(path.parent, "run --trace", inherited=inherited)
        self._outputs.require_free([self._name])

    def run(self, runners: Runners, seed: int) -> Json:
        with self._outputs as outputs:
            draft = {"trace.file": str(outputs.draft(self._name))}
            settings = {**self._request.settings, **draft}
            record = runners.run(replace(self._request, settings=settings), seed)
        record["settings"]["trace.file"] = self._given
        return record
