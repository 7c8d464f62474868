"""Meshes, height fields and their measures. Internal; NumPy only."""
