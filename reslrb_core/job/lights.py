"""Lights. Lengths are millimetres, angles are degrees across, and directions are of travel."""

import math
from dataclasses import dataclass
from typing import Literal

from ..errors import ReslrbError
from .materials import WHITE, Texture, Vector


@dataclass(frozen=True)
class Sun:
    name: str
    direction: Vector
    irradiance: Vector = WHITE
    angle: float = 0.0
    kind: Literal["sun"] = "sun"

    def __post_init__(self) -> None:
        _check(self.name, self.irradiance, axes=[self.direction], angles=[self.angle])


@dataclass(frozen=True)
class Cone:
    direction: Vector
    angle: float
    blend: float = 0.0
    """The share of the cone's solid angle over which the light fades out."""


@dataclass(frozen=True)
class Lamp:
    """A point light, or with a cone a spot."""

    name: str
    position: Vector
    intensity: Vector
    radius: float = 0.0
    shape: Literal["sphere", "disc"] = "sphere"
    """A disc faces whatever it lights, which is Blender's soft falloff."""
    cone: Cone | None = None
    kind: Literal["lamp"] = "lamp"

    def __post_init__(self) -> None:
        _check(self.name, (*self.intensity, self.radius))
        if self.cone:
            _check(self.name, (self.cone.blend,), [self.cone.direction], [self.cone.angle])


@dataclass(frozen=True)
class AreaLight:
    """`right` and `up` span it. It shines along up x right."""

    name: str
    centre: Vector
    right: Vector
    up: Vector
    radiance: Vector
    shape: Literal["rectangle", "ellipse"] = "rectangle"
    spread: float = 180.0
    kind: Literal["area"] = "area"

    def __post_init__(self) -> None:
        _check(self.name, self.radiance, axes=[self.right, self.up], angles=[self.spread])


@dataclass(frozen=True)
class Glow:
    """The faces of an object that have its material of this index shine, to both sides."""

    name: str
    object: str
    material: int
    radiance: Vector
    texture: Texture | None = None
    """Multiplies the radiance."""
    kind: Literal["glow"] = "glow"

    def __post_init__(self) -> None:
        _check(self.name, (*self.radiance, self.material))


@dataclass(frozen=True)
class Sky:
    name: str
    radiance: Vector
    texture: Texture | None = None
    """Multiplies the radiance. Equirectangular, with +z at the top and +x in the middle."""
    kind: Literal["sky"] = "sky"

    def __post_init__(self) -> None:
        _check(self.name, self.radiance)


Light = Sun | Lamp | AreaLight | Glow | Sky


def color_of(light: Light) -> Vector:
    if isinstance(light, Sun):
        return light.irradiance
    return light.intensity if isinstance(light, Lamp) else light.radiance


def _check(
    name: str,
    amounts: tuple[float, ...],
    axes: list[Vector] | None = None,
    angles: list[float] | None = None,
) -> None:
    if not all(0 <= amount < 1e30 for amount in amounts):
        remedy = "a strength and a size of zero or more"
    elif not all(0 < math.hypot(*axis) < 1e30 for axis in axes or ()):
        remedy = "a direction, and a scale that is not zero"
    elif not all(0 <= angle <= 180 for angle in angles or ()):
        remedy = "an angle from 0 to 180 degrees"
    else:
        return
    raise ReslrbError(f'The light "{name}" is not physical. Give it {remedy}.')
