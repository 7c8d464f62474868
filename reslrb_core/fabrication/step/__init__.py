"""STEP (ISO 10303-21, AP214): a solid whose shaped faces are B-spline surfaces."""
