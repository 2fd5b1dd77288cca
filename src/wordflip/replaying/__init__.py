"""A run's saved flips, tried on the same model or on another."""
