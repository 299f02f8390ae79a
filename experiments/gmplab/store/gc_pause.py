"""For making millions of objects at a time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """Python would search them for cycles again and again. There are none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Moves them to the oldest generation at once, where each step would search them all.
        gc.freeze()
        gc.unfreeze()
        if was_on:
            gc.enable()
