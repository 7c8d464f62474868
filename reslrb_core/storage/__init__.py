"""The job folder and the files in it. Internal; NumPy only."""
