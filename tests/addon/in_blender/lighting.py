"""Scenes whose wall Cycles renders twice: as it is lit, and with our bake alone.

All their light passes a pane that does nothing to it, and so counts as its caustic.
"""

import math
from pathlib import Path

import bpy
import numpy as np
from mathutils import Euler, Matrix

import studio

OPS = bpy.ops


def light(kind, location=(0.3, -0.2, 0.8), rotation=(0.3, 0.2, 0.5), scale=(1, 1, 1), **settings):
    OPS.object.light_add(type=kind, location=location, rotation=rotation)
    bpy.context.object.scale = scale
    for name, value in ({"color": (1, 0.8, 0.5), "energy": 20} | settings).items():
        setattr(bpy.context.object.data, name, value)


def world(color=(0.5, 0.7, 1, 1)):
    bpy.context.scene.world = bpy.data.worlds.new("World")
    return studio.shade(bpy.context.scene.world, "ShaderNodeBackground", Color=color, Strength=1.5)


def block(location=(0.1, 0, 0.4), scale=(0.4, 0.3, 0.04), rotation=(0.2, 0.1, 0.4)):
    OPS.mesh.primitive_cube_add(location=location, rotation=rotation)
    bpy.context.object.scale = scale
    return bpy.context.object


def quarters():
    colors = [[(0.9, 0.1, 0.1), (0.1, 0.9, 0.1)], [(0.1, 0.1, 0.9), (0.9, 0.9, 0.9)]]
    return studio.image_of(np.kron(colors, np.ones((128, 128, 1))))


def large_light():
    light("AREA", location=(0.2, 0, 1.3), size=2)


def sun_with_penumbra():
    light("SUN", angle=0.8, energy=3)
    block()


def environment():
    sky = np.full((16, 32, 3), 0.05)
    sky[3:6, 4:8], sky[2:4, 18:22] = (9, 3, 1), (1, 3, 9)
    image = studio.image_of(np.kron(sky, np.ones((16, 16, 1))), is_float=True)
    texture = studio.feed(world(), "Color", "ShaderNodeTexEnvironment", image=image)
    mapping = studio.feed(texture, "Vector", "ShaderNodeMapping")
    studio.feed(mapping, "Vector", "ShaderNodeTexCoord")
    mapping.inputs["Rotation"].default_value.z = math.pi / 4
    block()


def glowing_screen():
    OPS.mesh.primitive_plane_add(size=1.2, location=(0, 0, 0.4), rotation=(0.2, 0, 0))
    shader = studio.paint(bpy.context.object, "ShaderNodeEmission", Strength=3)
    studio.feed(shader, "Color", "ShaderNodeTexImage", image=quarters())


def glass_in_the_way(kind, **inputs):
    large_light()
    world((0.1, 0.1, 0.1, 1))
    studio.paint(block(), kind, **inputs)


def smooth_ball():
    large_light()
    OPS.mesh.primitive_uv_sphere_add(segments=16, ring_count=8, radius=0.3, location=(0, 0, 0.5))
    OPS.object.shade_smooth()
    bpy.context.object.scale.x = -1
    studio.paint(bpy.context.object, "ShaderNodeBsdfGlass", Roughness=0)


def bounce(kind, color_input):
    """A mirror, and a mirrored box with two materials, of which one has an image."""
    light("AREA", location=(0, 0, 1), rotation=(0, 0, 0), size=0.8)
    mirror = block((1.1, 0, 0.6), (0.02, 1, 0.6), (0, -0.2, 0))
    studio.paint(mirror, "ShaderNodeBsdfAnisotropic", Color=(0.9, 0.6, 0.3, 1), Roughness=0.1)
    side = block((-0.9, 0, 0.5), (-0.3, 1, 0.5), (0, 0, 0))
    studio.paint(side, "ShaderNodeBsdfDiffuse", Color=(0.1, 0.1, 0.1, 1))
    shader = studio.paint(side, kind)
    texture = studio.feed(shader, color_input, "ShaderNodeTexImage", image=quarters())
    mapping = studio.feed(texture, "Vector", "ShaderNodeMapping")
    coordinates = shader.id_data.nodes.new("ShaderNodeTexCoord")
    shader.id_data.links.new(coordinates.outputs["UV"], mapping.inputs["Vector"])
    mapping.inputs["Scale"].default_value = (4, 4, 1)
    side.data.polygons[0].material_index = 1


def other_units():
    bpy.context.scene.unit_settings.scale_length = 0.01
    light("POINT", shadow_soft_size=0.1)
    light("AREA", location=(-0.5, 0.5, 0.6), size=0.3, color=(0.2, 0.4, 1))


TINT = (0.9, 0.6, 0.3, 1)
SCENES = {
    "sun": lambda: light("SUN", angle=0, energy=3),
    "wide sun": sun_with_penumbra,
    "point": lambda: light("POINT", shadow_soft_size=0),
    "soft point": lambda: light("POINT", shadow_soft_size=0.5, use_soft_falloff=True),
    "sphere": lambda: light("POINT", shadow_soft_size=0.5, use_soft_falloff=False),
    "spot": lambda: light("SPOT", shadow_soft_size=0, spot_size=1.6, spot_blend=1),
    "wide spot": lambda: light("SPOT", shadow_soft_size=0.15, spot_size=1.2, spot_blend=0.2),
    "area": lambda: light("AREA", shape="RECTANGLE", size=0.8, size_y=0.3, scale=(-1.5, 1, 1)),
    "spread": lambda: light("AREA", shape="ELLIPSE", size=0.8, size_y=0.4, spread=1.4),
    "beam": lambda: light("AREA", size=0.9, spread=0.05),
    "world": lambda: (world(), block()),
    "environment": environment,
    "emission": glowing_screen,
    "units": other_units,
    "glass": lambda: glass_in_the_way("ShaderNodeBsdfGlass", Roughness=0, IOR=1.6),
    "principled glass": lambda: glass_in_the_way(
        "ShaderNodeBsdfPrincipled", Roughness=0, Transmission_Weight=1, Base_Color=TINT
    ),
    "refraction": lambda: glass_in_the_way("ShaderNodeBsdfRefraction", Roughness=0, Color=TINT),
    "smooth ball": smooth_ball,
    "matte box": lambda: bounce("ShaderNodeBsdfDiffuse", "Color"),
    "plastic box": lambda: bounce("ShaderNodeBsdfPrincipled", "Base Color"),
    "per area": lambda: light("POINT", shadow_soft_size=0.2, normalize=False, exposure=1.5),
}


def new_wall():
    OPS.wm.read_homefile(use_empty=True)
    OPS.mesh.primitive_plane_add(size=2)
    wall = bpy.context.scene.reslrb.receiver = bpy.context.object
    studio.paint(wall, "ShaderNodeBsdfDiffuse", Color=(0.8, 0.7, 0.6, 1))
    bpy.context.scene.reslrb.quality = "DRAFT"
    return wall


def add_pane():
    """Cycles would find no small light behind it, so it is not there for the lit wall."""
    OPS.mesh.primitive_plane_add(size=2.2, location=(0, 0, 0.004))
    studio.paint(bpy.context.object, "ShaderNodeBsdfRefraction", Roughness=0, IOR=1)
    return bpy.context.object


def lit_and_baked(name):
    if name == "per area" and bpy.app.version < (4, 5):
        return None
    wall = new_wall()
    SCENES[name]()
    above = Matrix.LocRotScale((0, 0, 1e-3), Euler(), None)
    lit = studio.photograph(above, 2, pixels=48, samples=256)

    add_pane()
    # Only the wall is kept for the second photograph, so it gets all the texels.
    bpy.context.scene.reslrb.receiver_collection = only = bpy.data.collections.new("Wall")
    only.objects.link(wall)
    OPS.reslrb.bake()
    warnings = studio.state().warnings
    bpy.context.scene.world = None
    bpy.data.batch_remove([each for each in bpy.data.objects if each != wall])
    return {"lit": lit, "baked": studio.photograph(above, 2, 48, 16), "warnings": warnings}


def animation(folder):
    """A lamp that moves, over a wall that turns, is scaled unevenly and has two materials."""
    wall, scene = new_wall(), bpy.context.scene
    OPS.object.mode_set(mode="EDIT")
    OPS.mesh.subdivide()
    OPS.object.mode_set(mode="OBJECT")
    shader = studio.paint(wall, "ShaderNodeBsdfDiffuse")
    studio.feed(shader, "Color", "ShaderNodeTexImage", image=quarters())
    wall.data.polygons[0].material_index, wall.scale = 1, (2, -1.5, 1)
    light("POINT")
    lamp = bpy.context.object
    scene.frame_start, scene.frame_end, scene.frame_current = 4, 5, 9
    for frame, x in ((4, -0.5), (5, 0.5)):
        lamp.location.x, wall.rotation_euler.z = x, x
        lamp.keyframe_insert("location", frame=frame)
        wall.keyframe_insert("rotation_euler", frame=frame)

    def film():
        above = Matrix.Translation((0, 0, 1e-3))
        return [
            bpy.context.scene.frame_set(f) or studio.photograph(above, 2, 48, 32) for f in (4, 5)
        ]

    add_pane().name = "Pane"
    OPS.wm.save_as_mainfile(filepath=f"{folder}/made/wall.blend")
    OPS.reslrb.bake(animation=True)
    frame_after = scene.frame_current
    OPS.wm.save_mainfile()
    Path(folder, "made").rename(Path(folder, "moved"))
    OPS.wm.open_mainfile(filepath=f"{folder}/moved/wall.blend")
    bpy.data.objects["Point"].hide_render = True
    baked = film()
    bpy.data.objects["Point"].hide_render = False
    OPS.reslrb.restore()
    bpy.data.objects["Pane"].hide_render = True
    return {"lit": film(), "baked": baked, "frame": frame_after}
