"""The light tracer and its ResLRB gradient. Internal: see docs/estimator.md."""
