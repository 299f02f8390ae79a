"""Measures the instruments: this host, and how well the simulator and the time split match it."""
