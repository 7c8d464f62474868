"""Design for a camera's view of a patterned wall, without and with its material learnt.

    blender -b --python-exit-code 1 --python learnt_wall.py -- PICTURE FOLDER [QUALITY]

It needs the extension. It leaves a Cycles render of each design's bake, and prints its score.
"""

import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

PIXELS = 256


def main(picture, folder, quality="DRAFT"):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.reslrb.add_setup()
    scene, settings = bpy.context.scene, bpy.context.scene.reslrb
    settings.target, settings.quality = bpy.data.images.load(str(Path(picture).resolve())), quality
    settings.polish = 0  # The piece is only rendered.
    settings.camera = look_from_the_side(scene, settings.receiver)
    wallpaper = paper(settings.receiver)
    scores = {}
    for name in ("approximated", "learnt"):
        if name == "learnt":
            bpy.ops.reslrb.learn_material(material=wallpaper.name)
        bpy.ops.reslrb.optimize()
        bpy.ops.reslrb.bake()
        scores[name] = score(render(scene, Path(folder, f"{name}.png").resolve()), settings.target)
        print(f"With the wall {name}: {scores[name]:.1f} dB")
    return scores


def paper(wall):
    """Bands of light and dark grey, which the plain export takes for one colour."""
    material = bpy.data.materials.new("Wallpaper")
    if bpy.app.version < (5,):
        material.use_nodes = True
    tree = material.node_tree
    place, bands, greys, matte = (
        tree.nodes.new(f"ShaderNode{kind}")
        for kind in ("NewGeometry", "TexWave", "MapRange", "BsdfDiffuse")
    )
    bands.bands_direction, bands.inputs["Scale"].default_value = "DIAGONAL", 10
    greys.inputs["To Min"].default_value, greys.inputs["To Max"].default_value = 0.2, 0.8
    tree.links.new(place.outputs["Position"], bands.inputs["Vector"])
    tree.links.new(bands.outputs[1], greys.inputs["Value"])
    tree.links.new(greys.outputs["Result"], matte.inputs["Color"])
    tree.links.new(matte.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    wall.data.materials.clear()
    wall.data.materials.append(material)
    return material


def look_from_the_side(scene, wall):
    """At 80 mm of the slab's shadow."""
    camera, way = scene.camera, Vector((-0.12, 0.3, 0))
    camera.location = wall.location - way
    camera.rotation_euler = way.to_track_quat("-Z", "Y").to_euler()
    camera.data.lens = camera.data.sensor_width * way.length / 0.08
    scene.render.resolution_x = scene.render.resolution_y = PIXELS
    return camera


def render(scene, path):
    scene.render.engine, scene.render.filepath = "CYCLES", str(path)
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 16, False, 1
    scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0
    bpy.ops.render.render(write_still=True)
    return bpy.data.images.load(str(path))


def score(seen, target):
    """PSNR at equal total light, with a gamma of 2.2."""
    seen, target = (light_of(image.copy()) for image in (seen, target))
    seen = np.minimum(seen * target.sum() / seen.sum(), 1)
    return float(-10 * np.log10(np.mean((seen ** (1 / 2.2) - target ** (1 / 2.2)) ** 2)))


def light_of(image):
    image.scale(PIXELS, PIXELS)
    return np.reshape(image.pixels[:], (-1, 4))[:, :3] ** 2.2 @ (0.2126, 0.7152, 0.0722)


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
