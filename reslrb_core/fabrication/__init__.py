"""The files that a workshop makes a piece from. Internal; NumPy only."""
