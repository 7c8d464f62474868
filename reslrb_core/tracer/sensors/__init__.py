"""Sensors, which turn the vertices of light paths into an image."""
