"""`validate`: the simulator beside published measurements of real many-core machines."""
