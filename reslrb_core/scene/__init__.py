"""A job's objects, materials and lights, built once and traced in any state."""
