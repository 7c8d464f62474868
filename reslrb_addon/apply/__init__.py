"""Results back into Blender data."""
