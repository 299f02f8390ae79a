from ..host.installation import NATIVE
from ..runners.client import Runners


def reference() -> None:
    """Print every preset, policy and parameter as Markdown."""
    from ..manual.reference import write_reference

    print(write_reference(Runners([NATIVE]).catalogue(NATIVE)), end="")
