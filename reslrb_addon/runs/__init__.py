"""Work in progress: from the scene to a worker, and back."""
