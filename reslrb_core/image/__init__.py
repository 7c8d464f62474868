"""Picture files to linear light and back. Internal; runs in the worker only."""
