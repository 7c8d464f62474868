"""What a job asks for. Lengths are millimetres. docs/job-format.md is the reference.

Stored jobs must keep opening: a new field needs a default, and anything else a new FORMAT.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import ReslrbError

FORMAT = 1

Vector = tuple[float, float, float]
Quality = Literal["draft", "standard", "final"]
QUALITIES: tuple[Quality, ...] = get_args(Quality)

_GREATEST_IOR = 4.1  # germanium, the densest lens material in use


@dataclass(frozen=True)
class Glass:
    ior: float
    kind: Literal["glass"] = "glass"


@dataclass(frozen=True)
class Diffuse:
    color: Vector = (0.8, 0.8, 0.8)
    kind: Literal["diffuse"] = "diffuse"


Material = Glass | Diffuse


@dataclass(frozen=True)
class SceneObject:
    name: str
    mesh: str
    material: Material


@dataclass(frozen=True)
class Sun:
    name: str
    direction: Vector
    irradiance: Vector = (1.0, 1.0, 1.0)
    kind: Literal["sun"] = "sun"


Light = Sun


@dataclass(frozen=True)
class FreeShape:
    object: str
    kind: Literal["shape"] = "shape"


@dataclass(frozen=True)
class Picture:
    file: str
    name: str
    """What the user calls it, for messages."""


@dataclass(frozen=True)
class Placement:
    """`right` spans the picture's width. `up` is only a direction: the picture keeps its aspect."""

    centre: Vector
    right: Vector
    up: Vector


@dataclass(frozen=True)
class OnReceiver:
    object: str
    placement: Placement | None = None
    """None fits the picture into the patch that the unshaped piece lights."""
    kind: Literal["receiver"] = "receiver"


@dataclass(frozen=True)
class Target:
    picture: Picture
    view: OnReceiver
    lights: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Job:
    kind: Literal["design"] = "design"
    quality: Quality = "standard"
    seed: int = 0
    objects: tuple[SceneObject, ...]
    lights: tuple[Light, ...]
    free: tuple[FreeShape, ...]
    targets: tuple[Target, ...]

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise ReslrbError(f"The quality is {self.quality!r}. Use {', '.join(QUALITIES)}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**32):
            raise ReslrbError(f"The seed is {self.seed}. Use a whole number from 0 to {2**32 - 1}.")
        objects = [free.object for free in self.free] + [t.view.object for t in self.targets]
        _check_names("object", [each.name for each in self.objects], objects)
        lights = [name for target in self.targets for name in target.lights]
        _check_names("light", [each.name for each in self.lights], lights)
        for each in self.objects:
            _check_material(each)
        for light in self.lights:
            if not math.hypot(*light.direction) > 0 or min(light.irradiance) < 0:
                raise ReslrbError(
                    f'The light "{light.name}" is not physical. '
                    "Give it a direction, and a strength of zero or more."
                )

    def object_named(self, name: str) -> SceneObject:
        return next(each for each in self.objects if each.name == name)


def _check_names(noun: str, defined: list[str], used: list[str]) -> None:
    for name, count in Counter(defined).items():
        if count > 1:
            raise ReslrbError(f'{count} {noun}s are named "{name}". Give each a name of its own.')
    for name in used:
        if name not in defined:
            raise ReslrbError(f'There is no {noun} named "{name}". Add it, or name another.')


def _check_material(each: SceneObject) -> None:
    if isinstance(each.material, Glass) and not 1 < each.material.ior <= _GREATEST_IOR:
        raise ReslrbError(
            f'The index of refraction (ior) of "{each.name}" is {each.material.ior:g}. '
            f"Use one above 1 and up to {_GREATEST_IOR}: acrylic has 1.49."
        )
