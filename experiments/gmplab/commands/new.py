from typing import Annotated

from typer import Argument


def new(
    kind: Annotated[
        str,
        Argument(
            metavar="KIND",
            help="queue, steal, spin, handoff, preempt, placement, acting (a queue policy with a"
            " tick) or workload.",
        ),
    ],
    name: Annotated[str, Argument(metavar="NAME", help="What to call it. The file is NAME.cpp.")],
) -> None:
    """Write a working policy or workload to start from."""
    from ..plugins.new import next_steps, write_new

    path = write_new(kind, name)
    print(
        f"Wrote {path}. It works as it is. Edit it, and run:", *next_steps(kind, path), sep="\n  "
    )
