"""A job as a scene that the tracer can follow. Internal."""
