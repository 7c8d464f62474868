"""The designs of docs/gallery.md: `python -m examples.gallery NAME FOLDER [QUALITY]`."""
