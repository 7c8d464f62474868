"""Blender's lights as the job's."""

import math
from collections.abc import Callable
from typing import cast

import bpy
import numpy as np

from ...reslrb_core.job.description import Light, Sun


def export_light(
    name: str, light: bpy.types.Light, to_world: np.ndarray, warn: Callable[[str], None]
) -> Light | None:
    if light.type != "SUN":
        warn(f'"{name}" is left out: only sun lights are traced.')
        return None
    sun = cast(bpy.types.SunLight, light)
    if sun.angle > 0:
        warn(
            f'"{name}" is traced as parallel light. '
            f"Its angle of {math.degrees(sun.angle):.2g} degrees would blur the picture."
        )
    # Lights have an exposure from Blender 4.5 on.
    strength = max(sun.energy, 0) * 2 ** getattr(sun, "exposure", 0)
    x, y, z = (-to_world[:3, 2]).tolist()
    red, green, blue = (strength * share for share in sun.color[:])
    return Sun(name, (x, y, z), (red, green, blue))
