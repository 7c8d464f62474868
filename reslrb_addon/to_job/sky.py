"""A Sky Texture's light. Its models differ between versions of Blender, so Cycles measures it."""

import math
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.lights import Sun
from .picture import read_pixels

SkySettings = tuple[tuple[str, Any], ...]

_ROWS = 64
_SAMPLES = 4
_WITHOUT_SUN_DISC = ("PREETHAM", "HOSEK_WILKIE")
# In diameters of the sun.
_CLOSE_UP = 1.1


def sky_settings(node: Any) -> SkySettings:
    inherited = bpy.types.ShaderNode.bl_rna.properties
    return tuple(
        (each.identifier, value[:] if getattr(each, "is_array", False) else value)
        for each in node.bl_rna.properties
        if not each.is_readonly and each.identifier not in inherited
        for value in [getattr(node, each.identifier)]
    )


@lru_cache(maxsize=1)
def measure_sky(settings: SkySettings) -> tuple[np.ndarray, Sun | None]:
    """The sky's radiance, laid out as a job's, and the sun if it has one above the horizon."""
    scene: Any = bpy.data.scenes.new("ResLRB sky")
    lens: Any = bpy.data.cameras.new(scene.name)
    world, camera = bpy.data.worlds.new(scene.name), bpy.data.objects.new(scene.name, lens)
    images = set(bpy.data.images)
    try:
        scene.collection.objects.link(camera)
        scene.world, scene.camera = world, camera
        _use_cycles(scene)
        sky = _add_sky(world, settings)
        has_sun, sky.sun_disc = sky.sun_disc and sky.sky_type not in _WITHOUT_SUN_DISC, False
        lens.type, lens.panorama_type = "PANO", "EQUIRECTANGULAR"
        camera.rotation_euler = (math.pi / 2, 0, -math.pi / 2)
        return _render(scene, 2 * _ROWS), _sun(scene, sky) if has_sun else None
    finally:
        bpy.data.batch_remove([scene, camera, lens, world, *(set(bpy.data.images) - images)])


def _sun(scene: Any, sky: Any) -> Sun | None:
    elevation, rotation, camera = sky.sun_elevation, sky.sun_rotation, scene.camera
    level = math.cos(elevation)
    towards = Vector((math.sin(rotation) * level, math.cos(rotation) * level, math.sin(elevation)))
    camera.rotation_euler = towards.to_track_quat("-Z", "Y").to_euler()
    lens = camera.data
    lens.panorama_type, lens.fisheye_fov = "FISHEYE_EQUIDISTANT", _CLOSE_UP * sky.sun_size
    without = _render(scene, _ROWS)
    sky.sun_disc = True
    irradiance = (_render(scene, _ROWS) - without).mean(axis=(0, 1)) * lens.fisheye_fov**2
    if not irradiance.max() > 0:
        return None
    red, green, blue = np.maximum(irradiance, 0).tolist()
    x, y, z = -towards
    return Sun("Sun", (x, y, z), (red, green, blue), math.degrees(sky.sun_size))


def _use_cycles(scene: Any) -> None:
    if not hasattr(scene, "cycles"):
        raise ReslrbError("A Sky Texture needs Cycles. Enable it among the add-ons.")
    render, cycles = scene.render, scene.cycles
    render.engine, render.resolution_y, render.resolution_percentage = "CYCLES", _ROWS, 100
    render.image_settings.file_format, render.image_settings.color_depth = "OPEN_EXR", "32"
    cycles.samples, cycles.pixel_filter_type = _SAMPLES, "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    scene.world.cycles.sampling_method = "NONE"


def _add_sky(world: Any, settings: SkySettings) -> Any:
    if bpy.app.version < (5,):
        world.use_nodes = True
    tree = world.node_tree
    sky = tree.nodes.new("ShaderNodeTexSky")
    for name, value in settings:
        setattr(sky, name, value)
    tree.links.new(sky.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return sky


def _render(scene: Any, columns: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        scene.render.resolution_x, scene.render.filepath = columns, str(Path(folder, "sky.exr"))
        bpy.ops.render.render(write_still=True, scene=scene.name)
        pixels = read_pixels(bpy.data.images.load(scene.render.filepath))
    assert pixels is not None
    return pixels[..., :3]
