"""What a material's volume absorbs, by Cycles' formulas."""

import numpy as np

from .light_path import share_for_light
from .nodes import Node
from .shader_inputs import Inputs

# These shape only what a volume scatters or emits. A mesh has no grids for the attributes to name.
_OF_SCATTERING = ("Anisotropy", "IOR", "Backscatter", "Alpha", "Diameter")
_OF_EMISSION = ("Emission Color", "Blackbody Tint", "Temperature")
_GRIDS = ("Color Attribute", "Density Attribute", "Temperature Attribute")


def read_absorption(volume: Node | None, inputs: Inputs) -> np.ndarray:
    """By channel, for each of Blender's units of length."""
    if volume is None:
        return np.zeros(3)
    if volume.type in ("ADD_SHADER", "MIX_SHADER"):
        return np.asarray(
            sum(
                weight * read_absorption(volume.source(index), inputs)
                for index, weight in _weights(volume, inputs).items()
                if weight
            )
        )
    if volume.type not in _BY_TYPE:
        reasons = {"VOLUME_SCATTER": " scatters light, and", "EMISSION": " emits light, and"}
        inputs.warn(f'the volume "{volume.name}"{reasons.get(volume.type, "")} is left out')
        return np.zeros(3)
    with inputs.all_of(volume) as own:
        own.pass_over(*_OF_SCATTERING, *_OF_EMISSION, *_GRIDS)
        absorbed, scattered, emitted = _BY_TYPE[volume.type](volume, own)
    for amount, does in ((scattered, "scatters"), (emitted, "emits")):
        if np.any(amount):
            inputs.warn(
                f'the light that the volume "{volume.name}" {does} is left out. '
                "Only its absorption is traced"
            )
    return np.asarray(np.maximum(absorbed, 0))


def _weights(volume: Node, inputs: Inputs) -> dict[int, float]:
    if volume.type == "ADD_SHADER":
        return {0: 1, 1: 1}
    share = share_for_light(volume)
    share = min(max(inputs.number(volume, 0), 0), 1) if share is None else share
    return {1: 1 - share, 2: share}


_Amounts = tuple[np.ndarray, np.ndarray | float, np.ndarray | float]
"""Absorbed, scattered and emitted."""


def _absorption(volume: Node, inputs: Inputs) -> _Amounts:
    return (1 - inputs.triple(volume, "Color")) * max(inputs.number(volume, "Density"), 0), 0, 0


def _principled(volume: Node, inputs: Inputs) -> _Amounts:
    color, density = inputs.triple(volume, "Color"), max(inputs.number(volume, "Density"), 0)
    kept = np.sqrt(inputs.triple(volume, "Absorption Color"))
    glow = max(inputs.number(volume, key) for key in ("Emission Strength", "Blackbody Intensity"))
    absorbed = np.maximum(1 - color, 0) * np.maximum(1 - kept, 0) * density
    return absorbed, color * density, max(glow, 0)


def _coefficients(volume: Node, inputs: Inputs) -> _Amounts:
    absorbed, scattered, emitted = (
        inputs.triple(volume, f"{kind} Coefficients")
        for kind in ("Absorption", "Scatter", "Emission")
    )
    return absorbed, scattered, emitted


_BY_TYPE = {
    "VOLUME_ABSORPTION": _absorption,
    "PRINCIPLED_VOLUME": _principled,
    "VOLUME_COEFFICIENTS": _coefficients,
}
