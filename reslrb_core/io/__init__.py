"""The readers of what users bring: meshes, drawings and lengths."""
