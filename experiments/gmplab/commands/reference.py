from typing import Annotated

from typer import Argument

from gmplab_analysis.errors import BadInputError, unknown

from ..runners.client import Runners


def reference(
    page: Annotated[
        str, Argument(metavar="[PAGE]", help="settings, or in a checkout hooks.")
    ] = "settings",
) -> None:
    """Print all settings, or the policy hooks, as Markdown."""
    from ..manual.hooks import write_hooks
    from ..manual.pages import checkout
    from ..manual.settings import write_settings

    if page == "settings":
        print(write_settings(Runners()), end="")
    elif page == "hooks":
        print(write_hooks(checkout() / "runtime/include/gmplab/policy"), end="")
    else:
        raise BadInputError(unknown("page", page, ["settings", "hooks"]))
