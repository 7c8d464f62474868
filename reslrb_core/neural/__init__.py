"""Compact neural reflectance: the model, its training, and its BSDF. Internal."""
