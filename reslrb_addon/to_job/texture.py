"""Colour inputs of shaders: a constant, or an image."""

import math
from typing import Any

import numpy as np
from mathutils import Euler, Matrix

from ...reslrb_core.job.materials import WHITE, Texture, Vector
from ...reslrb_core.storage import files
from .context import ExportContext
from .nodes import Node
from .picture import read_pixels
from .working_space import from_rec709, from_srgb

_MOST_TEXELS_ACROSS = 1024
_WRAPS: dict[str, Any] = {"REPEAT": "repeat", "MIRROR": "mirror"}
_AS_THEY_ARE, _REC709 = ("Non-Color", "scene_linear"), ("Linear", "Linear Rec.709")


def export_color(
    shader: Node, key: str | int, owner: str, export_context: ExportContext, exponent: float = 1
) -> tuple[Vector, Texture | None]:
    """The input to the power of `exponent`. With a texture, the colour is white."""
    source = shader.source(key)
    if source and source.type in ("TEX_IMAGE", "TEX_ENVIRONMENT") and source.output == "Color":
        if not export_context.has_images:
            return WHITE, None
        rgb = _linear_pixels(source.node.image, owner, export_context)
        if rgb is not None:
            return WHITE, _texture(source, rgb**exponent, owner, export_context)
    elif source:
        export_context.warn(
            f'"{owner}": the node "{source.name}" is left out. A plain colour stands in.'
        )
    red, green, blue = (max(channel, 0) ** exponent for channel in _plain(shader, key).tolist())
    return (red, green, blue), None


def _plain(node: Node, key: str | int) -> np.ndarray:
    """The mean of a ramp or of a pattern's two colours. Otherwise, the input's own value."""
    source = node.source(key)
    if source and source.output == "Color" and source.type == "VALTORGB":
        colors = map(source.node.color_ramp.evaluate, np.linspace(0, 1, 33).tolist())
        return np.asarray(np.mean([each[:3] for each in colors], axis=0))
    if source and source.output == "Color" and source.type in ("TEX_BRICK", "TEX_CHECKER"):
        return np.asarray((_plain(source, "Color1") + _plain(source, "Color2")) / 2)
    return np.array(node.triple(key))


def _texture(source: Node, rgb: np.ndarray, owner: str, export_context: ExportContext) -> Texture:
    is_sky = source.type == "TEX_ENVIRONMENT"
    mapping, is_exact, uv_map = _mapping(source.source("Vector"), "Generated" if is_sky else "UV")
    if is_sky:
        turn = math.atan2(mapping[1, 0], mapping[0, 0])
        rgb = np.roll(rgb, round(turn / math.tau * rgb.shape[1]), axis=1)
        is_exact &= np.allclose(mapping, Matrix.Rotation(turn, 4, "Z"), atol=1e-5)
    if not is_exact or source.node.projection not in ("FLAT", "EQUIRECTANGULAR"):
        export_context.warn(
            f'"{owner}": the image of "{source.name}" is placed only approximately.'
        )
    file = export_context.store("texture", files.pack_arrays({"rgb": rgb.astype(np.float32)}))
    if is_sky:
        return Texture(file)
    export_context.uv_maps[file] = uv_map
    first, second = ((a, b, c) for a, b, c in mapping[:2, [0, 1, 3]].tolist())
    return Texture(file, (first, second), _WRAPS.get(source.node.extension, "clamp"))


def _mapping(source: Node | None, usual: str) -> tuple[np.ndarray, bool, str]:
    """The matrix on the `usual` coordinates, whether the nodes do no more, and any named UV map."""
    if source is None or (source.type == "TEX_COORD" and source.output == usual):
        return np.eye(4), True, ""
    if source.type == "MAPPING" and source.node.vector_type == "POINT":
        before, is_exact, uv_map = _mapping(source.source("Vector"), usual)
        keys = ("Location", "Rotation", "Scale")
        location, rotation, scale = map(source.triple, keys)
        matrix = np.array(Matrix.LocRotScale(location, Euler(rotation), scale))
        return matrix @ before, is_exact and not any(map(source.source, keys)), uv_map
    return np.eye(4), source.type == "UVMAP", source.node.uv_map if source.type == "UVMAP" else ""


def _linear_pixels(image: Any, owner: str, export_context: ExportContext) -> np.ndarray | None:
    rgba = read_pixels(image.original) if image else None
    if rgba is None:
        name = f'the image "{image.name}"' if image else "an image"
        export_context.warn(f'"{owner}": {name} is missing. A plain colour stands in.')
        return None
    rgb, space = np.maximum(rgba[..., :3], 0), image.colorspace_settings.name
    # Blender has made floats linear already.
    if not image.is_float and space in _REC709:
        rgb = from_rec709(rgb)
    elif not image.is_float and space not in _AS_THEY_ARE:
        if space != "sRGB":
            export_context.warn(
                f'"{owner}": the image "{image.name}" is read as sRGB, not as {space}.'
            )
        rgb = from_srgb(rgb)
    for _ in range(2):
        block = math.ceil(len(rgb) / _MOST_TEXELS_ACROSS)
        rgb = rgb[: len(rgb) // block * block].reshape(-1, block, *rgb.shape[1:]).mean(axis=1)
        # Mitsuba wants a few texels along each side.
        rgb = np.repeat(rgb, math.ceil(4 / len(rgb)), axis=0).swapaxes(0, 1)
    return np.asarray(rgb)
