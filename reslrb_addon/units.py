"""The scene's unit of length."""

from typing import Any


def millimetres_per_unit(scene: Any) -> float:
    units = scene.unit_settings
    # Without a system Blender ignores the scale. The digits beyond single precision are noise.
    return 1000.0 if units.system == "NONE" else float(f"{1000 * units.scale_length:.7g}")
