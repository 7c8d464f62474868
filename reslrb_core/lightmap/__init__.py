"""Maps of the light that falls on a receiver, for a bake. Internal: see docs/bake.md."""
