"""Processes, confinement and limits. Knows nothing of points."""
