"""Picture files to linear light and back, and the score. Internal; runs in the worker only."""
