"""Whether a comparison's verdicts survive other costs of the simulated machine."""
