"""Blender's materials as the job's."""

from dataclasses import replace
from typing import Any

from ...reslrb_core.job.materials import WHITE, Diffuse, Glass
from ..arrays import triple
from ..units import millimetres_per_unit
from .context import ExportContext
from .nodes import Node, output_of
from .shader_inputs import Inputs
from .surfaces import Shading, read_surface, transparent
from .volumes import read_absorption


def export_material(material: Any, scene: Any, export_context: ExportContext) -> Shading:
    shading = _surface_of(material, export_context)
    if not (output := material and output_of(material)):
        return shading
    inputs = Inputs(material.name, export_context)
    _note_other_outputs(output, inputs, ("Surface", "Volume"))
    per_unit = read_absorption(output.source("Volume"), inputs)
    if not (isinstance(shading.material, Glass) and per_unit.any()):
        return shading
    absorption = triple(per_unit / millimetres_per_unit(scene))
    return replace(shading, material=replace(shading.material, absorption=absorption))


def export_output(output: Node, owner: str, export_context: ExportContext) -> Shading:
    """For the output node of a light or a world."""
    inputs = Inputs(owner, export_context)
    _note_other_outputs(output, inputs, ("Surface",))
    return read_surface(output, "Surface", inputs)


def glance_at(material: Any) -> Shading:
    """Its surface without its images, which is quick enough for each redraw of the panel."""
    return _surface_of(material, ExportContext(has_images=False))


def _surface_of(material: Any, export_context: ExportContext) -> Shading:
    if not (output := material and output_of(material)):
        return Shading(Diffuse(material.diffuse_color[:3]) if material else Diffuse())
    # Cycles shows no surface around a volume that has none.
    if output.source("Volume") and not output.is_linked("Surface"):
        return transparent(WHITE)
    return read_surface(output, "Surface", Inputs(material.name, export_context))


def _note_other_outputs(output: Node, inputs: Inputs, read: tuple[str, ...]) -> None:
    for key in output.input_names():
        if key not in read and output.is_linked(key):
            source = output.source(key)
            inputs.warn(
                f'the node "{source.name}" ({key}) is left out'
                if source
                else f"the {key} is left out"
            )
