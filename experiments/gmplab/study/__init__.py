"""The study file, which docs/guides/studies.md describes, and every check that needs no runner."""

from .file import parse_study, read_study
from .model import Case, Given, Study, show_label

__all__ = ["Case", "Given", "Study", "parse_study", "read_study", "show_label"]
