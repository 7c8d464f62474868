"""Maps of the caustic that falls on the receivers, for a bake. Internal: see docs/bake.md."""
