"""The checks that tell whether a machine can be trusted. Internal."""
