"""From a study file (docs/guides/studies.md) to the points that it asks for."""
