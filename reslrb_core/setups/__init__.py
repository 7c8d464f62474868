"""Ready-made scenes, for designing without Blender. Internal."""
