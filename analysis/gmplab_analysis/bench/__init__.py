"""The analysis of `bench`."""

from .present import present, require_room_to_present

__all__ = ["present", "require_room_to_present"]
