"""The interpreter, a run's context and its record."""
