"""Runs what a study still lacks: each run in a fresh process, in seeded shuffled blocks."""

from .afresh import require_room, start_over
from .engine import Options, Outcome, prepare, run_study

__all__ = ["Options", "Outcome", "prepare", "require_room", "run_study", "start_over"]
