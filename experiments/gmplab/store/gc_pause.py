"""Pauses Python's garbage collector while millions of objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gc_paused() -> Iterator[None]:
    """The collector would scan the new objects for cycles again and again, and they have none."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # This moves the new objects straight to the oldest generation. Otherwise each promotion
        # from one generation to the next would scan them all.
        gc.freeze()
        gc.unfreeze()
        if was_on:
            gc.enable()
