"""The ResLRB gradient estimator. See docs/estimator.md."""
