"""Shapes for a range of frames. Each frame's fit starts from the one before."""
