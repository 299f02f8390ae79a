"""The tables of a study, and the comparison of each series with a baseline."""
