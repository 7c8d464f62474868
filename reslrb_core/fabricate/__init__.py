"""The solid that gets made, and its files. Internal; NumPy only."""
