"""The schema of a job and of its results. Internal; it reads and writes no file."""
