"""Measuring a material with Cycles. It runs in a Blender of its own, with no window."""
