"""Blender's materials as the job's."""

from collections.abc import Callable
from typing import Any

import bpy

from ...reslrb_core.job.description import Diffuse, Glass, Material

_POLISHED = 0.02


def export_material(material: bpy.types.Material | None, warn: Callable[[str], None]) -> Material:
    if material is None:
        return Diffuse()
    shader = _surface_shader(material)
    if shader is None or not _is_glass(shader):
        has_color = shader is not None and shader.type in ("BSDF_PRINCIPLED", "BSDF_DIFFUSE")
        red, green, blue, _ = _value(shader, 0) if has_color else material.diffuse_color[:]
        return Diffuse((red, green, blue))
    if _value(shader, "Roughness") > _POLISHED:
        warn(f'"{material.name}" is traced as polished glass: its roughness is left out.')
    if any(socket.is_linked for socket in shader.inputs):
        warn(f'"{material.name}": the nodes that feed "{shader.name}" are left out.')
    # The shortest decimal that is the same single-precision number: 1.49, not 1.4900000095.
    return Glass(float(f"{_value(shader, 'IOR'):.7g}"))


def _surface_shader(material: bpy.types.Material) -> Any:
    tree: Any = material.node_tree
    output = tree.get_output_node("CYCLES") if tree else None
    links = output.inputs["Surface"].links if output else ()
    return links[0].from_node if links else None


def _is_glass(shader: Any) -> bool:
    if shader.type == "BSDF_PRINCIPLED":
        return bool(_value(shader, "Transmission Weight") >= 0.5)
    return shader.type in ("BSDF_GLASS", "BSDF_REFRACTION")


def _value(node: Any, socket: str | int) -> Any:
    return node.inputs[socket].default_value
