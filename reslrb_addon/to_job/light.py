"""Blender's lights and its world as the job's lights."""

import math
from typing import Any

import numpy as np

from ...reslrb_core.job.lights import AreaLight, Cone, Lamp, Light, Sky, Sun
from ...reslrb_core.job.materials import Vector
from .context import ExportContext
from .material import export_output
from .nodes import output_of


def export_light(
    name: str, light: Any, to_world: np.ndarray, to_job: np.ndarray, export_context: ExportContext
) -> Light | None:
    """None for one that gives no light."""
    power = _power(name, light, export_context)
    if (power < 0).any():
        export_context.warn(f'"{name}" is left out: a light cannot be negative.')
    if (power < 0).any() or not power.any():
        return None
    right, up, back, position = (to_job @ to_world)[:3].T
    if not back.any() or (light.type == "AREA" and not np.cross(right, up).any()):
        export_context.warn(f'"{name}" is left out: its scale is zero.')
        return None
    if not light.use_shadow:
        export_context.warn(f'"{name}" is traced with shadows, which it has switched off.')
    # From Blender 4.5 on, a light's strength may be per area.
    if not getattr(light, "normalize", True):
        power = power * light.area(matrix_world=to_world.T.tolist())
    # Cycles takes a unit of length for a metre, whatever the scene's units.
    unit = float(to_job[0, 0])
    if light.type == "SUN":
        return Sun(name, _triple(-back), _triple(power), min(math.degrees(light.angle), 180))
    if light.type == "AREA":
        way = 1 if np.cross(right, up) @ back > 0 else -1
        return _area_light(name, light, position, way * right, up, power * unit**2)

    cone = None
    if light.type == "SPOT":
        cone = Cone(_triple(-back), min(math.degrees(light.spot_size), 180), light.spot_blend)
        if np.ptp(np.linalg.norm([right, up, back], axis=1)) > 1e-3 * np.linalg.norm(back):
            export_context.warn(
                f'"{name}" is traced as a round spot: its uneven scale is left out.'
            )
    intensity = _triple(power * unit**2 / (4 * math.pi))
    shape: Any = "disc" if light.use_soft_falloff else "sphere"
    return Lamp(name, _triple(position), intensity, light.shadow_soft_size * unit, shape, cone)


def export_world(name: str, world: Any, export_context: ExportContext) -> Sky | None:
    output = output_of(world)
    if output is None:
        return Sky(name, _triple(np.maximum(world.color, 0))) if any(world.color) else None
    emission = export_output(output, world.name, export_context).emission
    return Sky(name, emission.radiance, emission.texture) if emission else None


def _power(name: str, light: Any, export_context: ExportContext) -> np.ndarray:
    power = np.array(light.color) * light.energy * 2 ** getattr(light, "exposure", 0)
    if getattr(light, "use_temperature", False):
        power *= light.temperature_color
    if output := output_of(light):
        emission = export_output(output, name, export_context).emission
        power *= emission.radiance if emission else 0
        if emission and emission.texture:
            export_context.warn(f'"{name}" is traced without its image.')
    return np.asarray(power)


def _area_light(
    name: str, light: Any, centre: np.ndarray, right: np.ndarray, up: np.ndarray, power: np.ndarray
) -> AreaLight | None:
    right = right * light.size
    up = up * (light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size)
    is_round = light.shape in ("DISK", "ELLIPSE")
    area = np.linalg.norm(np.cross(right, up)) * (math.pi / 4 if is_round else 1)
    if not area:
        return None
    return AreaLight(
        name,
        _triple(centre),
        _triple(right),
        _triple(up),
        radiance=_triple(power / (math.pi * area)),
        shape="ellipse" if is_round else "rectangle",
        spread=min(math.degrees(light.spread), 180),
    )


def _triple(values: np.ndarray) -> Vector:
    x, y, z = values.tolist()
    return x, y, z
