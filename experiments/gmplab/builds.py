"""Which builds the runners are now, so that `plot` can mark the runs of others."""

from contextlib import suppress

from .checkout import built_runner_folder
from .errors import LabError
from .runners import NATIVE, SIMULATED, Runners


def present_builds() -> dict[bool, str]:
    """By whether the runner is the simulated one. Builds nothing, and leaves out a missing one."""
    builds = {}
    for name in (NATIVE, SIMULATED):
        folder = built_runner_folder(name)
        # Results can be plotted on a host where no runner works.
        with suppress(LabError, OSError):
            builds[name == SIMULATED] = Runners([name], programs=folder).build(name)
    return builds
