"""Blender's lights and its world as the job's lights."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...reslrb_core.job.lights import AreaLight, Cone, Lamp, Light, Sky, Sun
from ...reslrb_core.job.materials import Texture
from ...reslrb_core.storage import files
from ..arrays import triple
from .context import ExportContext
from .material import export_output
from .nodes import output_of
from .sky import measure_sky
from .surfaces import Emission


@dataclass(frozen=True)
class _Source:
    """A Blender light, with its axes in the job's coordinates. It shines along -`back`."""

    name: str
    data: Any
    power: np.ndarray
    position: np.ndarray
    right: np.ndarray
    up: np.ndarray
    back: np.ndarray
    unit: float
    """Millimetres in a unit of length. Cycles takes it for a metre, whatever the scene's units."""


def export_light(
    name: str, light: Any, to_world: np.ndarray, to_job: np.ndarray, export_context: ExportContext
) -> Light | None:
    """None for one that gives no light."""
    if light.type not in _BY_TYPE:
        export_context.warn(f'"{name}" is left out: its type of light cannot be traced.')
        return None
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
    source = _Source(name, light, power, position, right, up, back, unit=float(to_job[0, 0]))
    return _BY_TYPE[light.type](source, export_context)


def world_emission(world: Any, export_context: ExportContext) -> Emission | None:
    if output := output_of(world):
        return export_output(output, world.name, export_context).emission
    return Emission(triple(np.maximum(world.color, 0))) if any(world.color) else None


def export_world(name: str, emission: Emission, export_context: ExportContext) -> list[Light]:
    """It may render, so it cannot be called from within a render."""
    if emission.sky is None:
        return [Sky(name, emission.radiance, emission.texture)]
    rgb, sun = measure_sky(emission.sky)
    file = export_context.store("texture", files.pack_arrays({"rgb": rgb}))
    sky = Sky(name, emission.radiance, Texture(file))
    if sun is None:
        return [sky]
    irradiance = triple(np.multiply(sun.irradiance, emission.radiance))
    return [sky, replace(sun, name=f"{name}'s sun", irradiance=irradiance)]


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


def _sun(source: _Source, _: ExportContext) -> Sun:
    angle = _degrees(source.data.angle)
    return Sun(source.name, triple(-source.back), triple(source.power), angle)


def _point(source: _Source, _: ExportContext) -> Lamp:
    return Lamp(
        source.name,
        triple(source.position),
        intensity=triple(source.power * source.unit**2 / (4 * math.pi)),
        radius=source.data.shadow_soft_size * source.unit,
        shape="disc" if source.data.use_soft_falloff else "sphere",
    )


def _spot(source: _Source, export_context: ExportContext) -> Lamp:
    scales = np.linalg.norm([source.right, source.up, source.back], axis=1)
    if np.ptp(scales) > 1e-3 * scales[2]:
        export_context.warn(
            f'"{source.name}" is traced as a round spot: its uneven scale is left out.'
        )
    cone = Cone(triple(-source.back), _degrees(source.data.spot_size), source.data.spot_blend)
    return replace(_point(source, export_context), cone=cone)


def _area(source: _Source, _: ExportContext) -> AreaLight | None:
    light, is_mirrored = source.data, np.cross(source.right, source.up) @ source.back <= 0
    right = source.right * (-light.size if is_mirrored else light.size)
    up = source.up * (light.size_y if light.shape in ("RECTANGLE", "ELLIPSE") else light.size)
    is_round = light.shape in ("DISK", "ELLIPSE")
    area = np.linalg.norm(np.cross(right, up)) * (math.pi / 4 if is_round else 1)
    if not area:
        return None
    return AreaLight(
        source.name,
        triple(source.position),
        triple(right),
        triple(up),
        radiance=triple(source.power * source.unit**2 / (math.pi * area)),
        shape="ellipse" if is_round else "rectangle",
        spread=_degrees(light.spread),
    )


_BY_TYPE: dict[str, Callable[[_Source, ExportContext], Light | None]] = {
    "SUN": _sun,
    "POINT": _point,
    "SPOT": _spot,
    "AREA": _area,
}


def _degrees(radians: float) -> float:
    """Blender's pi, in single precision, is a little over 180 degrees."""
    return min(math.degrees(radians), 180)
