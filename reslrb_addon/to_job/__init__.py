"""A Blender scene as a job."""
