"""Many jobs, here or on a cluster. Internal."""
