"""Build a sun, a slab and a wall, design a caustic for them, and save the file.

With the extension installed:

    blender -b --python-exit-code 1 --python design_in_blender.py -- PICTURE OUT.blend [QUALITY]
"""

import math
import sys
from pathlib import Path

import bpy


def build_scene():
    """Light travels along +Y, through a 100 mm slab, to a wall 300 mm behind it."""
    bpy.ops.wm.read_homefile(use_empty=True)
    upright = (math.pi / 2, 0, 0)

    bpy.ops.object.light_add(type="SUN", location=(0, -0.2, 0), rotation=upright)
    bpy.context.object.data.angle = 0

    bpy.ops.mesh.primitive_cube_add()
    slab = bpy.context.object
    slab.name, slab.scale = "Slab", (0.05, 0.005, 0.05)
    acrylic = bpy.data.materials.new("Acrylic")
    acrylic.use_nodes = True
    shader = acrylic.node_tree.nodes["Principled BSDF"].inputs
    shader["Transmission Weight"].default_value = 1
    shader["Roughness"].default_value = 0
    shader["IOR"].default_value = 1.49
    slab.data.materials.append(acrylic)

    bpy.ops.mesh.primitive_plane_add(size=0.5, location=(0, 0.305, 0), rotation=upright)
    wall = bpy.context.object
    wall.name = "Wall"

    settings = bpy.context.scene.reslrb
    settings.shaper, settings.receiver = slab, wall
    return settings


def main(picture, out, quality="standard"):
    settings = build_scene()
    settings.target = bpy.data.images.load(str(Path(picture).resolve()))
    settings.quality = quality.upper()
    bpy.ops.reslrb.optimize()
    bpy.ops.wm.save_as_mainfile(filepath=str(Path(out).resolve()))


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
