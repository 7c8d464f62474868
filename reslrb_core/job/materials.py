"""What surfaces are made of. Colours are linear, and roughness is Blender's: GGX alpha's root."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from ..errors import ReslrbError

Vector = tuple[float, float, float]

WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
LEAST_ABBE = 5
"""Below that of any clear material: rutile has 10."""


@dataclass(frozen=True)
class Texture:
    """Takes the place of a material's colour."""

    file: str
    to_uv: tuple[Vector, Vector] = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
    """The first two rows of an affine map from the mesh's UVs to the image's."""
    wrap: Literal["repeat", "mirror", "clamp"] = "repeat"


@dataclass(frozen=True)
class Glass:
    ior: float
    color: Vector = WHITE
    """What each crossing of the surface lets through."""
    texture: Texture | None = None
    roughness: float = 0.0
    fresnel: Literal["physical", "none"] = "physical"
    abbe: float = 0.0
    """The lower it is, the wider the colour fringes. Zero is for glass that has none."""
    absorption: Vector = BLACK
    """By millimetre of a path within it: a length d leaves exp(-absorption * d) of the light."""
    reflection: Vector = WHITE
    """Tints what its surface reflects."""
    is_thin: bool = False
    """A sheet that stands for a whole pane, and so sends light straight on."""
    kind: Literal["glass"] = "glass"

    def __post_init__(self) -> None:
        checked_abbe(self.abbe)
        if not all(0 <= each < math.inf for each in self.absorption):
            raise ReslrbError(f"The absorption is {self.absorption}. Use numbers of zero or more.")


@dataclass(frozen=True)
class Metal:
    color: Vector = WHITE
    texture: Texture | None = None
    roughness: float = 0.0
    kind: Literal["metal"] = "metal"


@dataclass(frozen=True)
class Diffuse:
    color: Vector = (0.8, 0.8, 0.8)
    texture: Texture | None = None
    kind: Literal["diffuse"] = "diffuse"


@dataclass(frozen=True)
class Plastic:
    """A diffuse colour under a clear gloss."""

    color: Vector = (0.8, 0.8, 0.8)
    texture: Texture | None = None
    roughness: float = 0.5
    ior: float = 1.5
    kind: Literal["plastic"] = "plastic"


@dataclass(frozen=True)
class Learnt:
    """A network, in the `file` that a learn job wrote. It is laid on by the mesh's UVs."""

    file: str
    kind: Literal["learnt"] = "learnt"


Plain = Glass | Metal | Diffuse | Plastic
Material = Plain | Learnt


def checked_abbe(abbe: object) -> float:
    number = float(abbe) if isinstance(abbe, Real) and not isinstance(abbe, bool) else math.nan
    if number == 0 or LEAST_ABBE <= number < math.inf:
        return number
    raise ReslrbError(
        f"The Abbe number is {abbe!r}. Use {LEAST_ABBE} or more, or 0 for no dispersion: "
        "acrylic has 57."
    )


def file_of(material: Material) -> str | None:
    """Of a material that needs UVs."""
    if isinstance(material, Learnt):
        return material.file
    return material.texture.file if material.texture else None


def casts_caustics(material: Material) -> bool:
    return isinstance(material, Glass | Metal)
