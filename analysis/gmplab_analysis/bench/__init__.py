"""The analysis of `bench`."""
