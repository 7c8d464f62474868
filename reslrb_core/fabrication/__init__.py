"""The files that a workshop makes a piece from. Internal; Blender may import it."""
