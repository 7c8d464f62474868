"""Lights. Lengths are millimetres, angles are degrees across, and directions are of travel."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from ..errors import ReslrbError
from .materials import WHITE, Texture, Vector

SUN_ANGLE = 0.53
"""Across the real sun's disc."""


@dataclass(frozen=True)
class _AnyLight(ABC):
    name: str

    @abstractmethod
    def color(self) -> Vector:
        """Its strength by channel, in its own units."""

    def input_files(self) -> list[str]:
        return []


@dataclass(frozen=True)
class Sun(_AnyLight):
    direction: Vector
    irradiance: Vector = WHITE
    angle: float = 0.0
    kind: Literal["sun"] = "sun"

    def __post_init__(self) -> None:
        _check(self.name, self.irradiance, axes=[self.direction], angles=[self.angle])

    def color(self) -> Vector:
        return self.irradiance


@dataclass(frozen=True)
class Cone:
    direction: Vector
    angle: float
    blend: float = 0.0
    """The share of the cone's solid angle over which the light fades out."""


@dataclass(frozen=True)
class Lamp(_AnyLight):
    """A point light, or with a cone a spot."""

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

    def color(self) -> Vector:
        return self.intensity


@dataclass(frozen=True)
class AreaLight(_AnyLight):
    """`right` and `up` span it. It shines along up x right."""

    centre: Vector
    right: Vector
    up: Vector
    radiance: Vector
    shape: Literal["rectangle", "ellipse"] = "rectangle"
    spread: float = 180.0
    kind: Literal["area"] = "area"

    def __post_init__(self) -> None:
        _check(self.name, self.radiance, axes=[self.right, self.up], angles=[self.spread])

    def color(self) -> Vector:
        return self.radiance


@dataclass(frozen=True)
class Glow(_AnyLight):
    """The faces of an object that have its material of this index shine, to both sides."""

    object: str
    material: int
    radiance: Vector
    texture: Texture | None = None
    """Multiplies the radiance."""
    kind: Literal["glow"] = "glow"

    def __post_init__(self) -> None:
        _check(self.name, (*self.radiance, self.material))

    def color(self) -> Vector:
        return self.radiance

    def input_files(self) -> list[str]:
        return [self.texture.file] if self.texture else []


@dataclass(frozen=True)
class Sky(_AnyLight):
    radiance: Vector
    texture: Texture | None = None
    """Multiplies the radiance. Equirectangular, with +z at the top and +x in the middle."""
    kind: Literal["sky"] = "sky"

    def __post_init__(self) -> None:
        _check(self.name, self.radiance)

    def color(self) -> Vector:
        return self.radiance

    def input_files(self) -> list[str]:
        return [self.texture.file] if self.texture else []


Light = Sun | Lamp | AreaLight | Glow | Sky
"""A job may hold these. Each is known in job.json by its `kind`."""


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
