"""New objects for an artist to start from."""
