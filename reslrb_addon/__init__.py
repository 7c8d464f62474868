"""The Blender add-on. Its operators and `scene.reslrb` are public; its modules are internal."""
