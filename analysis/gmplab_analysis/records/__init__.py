"""The records of a sweep: arranged by point, grouped along axes, and exported."""
