"""A sweep's folder: one SQLite file, to which each record is committed as its run ends."""
