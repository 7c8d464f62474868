"""What surfaces are made of. Colours are linear, and roughness is Blender's: GGX alpha's root."""

from dataclasses import dataclass
from typing import Literal

Vector = tuple[float, float, float]

WHITE = (1.0, 1.0, 1.0)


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
    kind: Literal["glass"] = "glass"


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


def file_of(material: Material) -> str | None:
    """Of a material that needs UVs."""
    if isinstance(material, Learnt):
        return material.file
    return material.texture.file if material.texture else None


def casts_caustics(material: Material) -> bool:
    return isinstance(material, Glass | Metal)
