"""The parts of the docs that are generated."""
