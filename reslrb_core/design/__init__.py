"""Fitting what is free so that its light paints the target. Internal: see docs/optimiser.md."""
