"""Ready-made scenes, for designing without Blender."""

from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..fabricate.relief import Relief
from . import files
from .description import (
    DesignJob,
    FreeShape,
    OnReceiver,
    Picture,
    Placement,
    Quality,
    SceneObject,
    Target,
)
from .geometry import Geometry
from .lights import Sun
from .materials import Diffuse, Glass

SETUPS = ("window",)

_LEAST_MM, _GREATEST_MM = 0.01, 1e6
_WALL_WIDTHS = 40  # room for the tallest picture, and for light that strays during the fit


def window(
    picture: Path,
    *,
    size: float,
    thickness: float,
    throw: float,
    ior: float,
    quality: Quality,
    seed: int,
) -> tuple[DesignJob, dict[str, bytes]]:
    """Parallel light along +z, through a square slab, onto a wall. The job, and its files."""
    for name, length in (("size", size), ("thickness", thickness), ("throw", throw)):
        if not _LEAST_MM <= length <= _GREATEST_MM:
            raise ReslrbError(
                f"The {name} is {length:g} mm. "
                f"Use a length from {_LEAST_MM} to {_GREATEST_MM:,.0f} mm."
            )
    distance = thickness + throw
    slab = Relief((size, size), np.full((2, 2), thickness), np.eye(4)).solid()
    inputs = {
        "slab.npz": Geometry(slab.vertices, slab.faces).pack(),
        "wall.npz": _square(_WALL_WIDTHS * size, distance).pack(),
        (picture_file := picture_file_name(picture)): files.read(picture),
    }
    placement = Placement(centre=(0, 0, distance), right=(-size, 0, 0), up=(0, 1, 0))
    job = DesignJob(
        quality=quality,
        seed=seed,
        objects=(
            SceneObject("slab", "slab.npz", (Glass(ior),)),
            SceneObject("wall", "wall.npz", (Diffuse(),)),
        ),
        lights=(Sun("window", direction=(0, 0, 1)),),
        free=(FreeShape("slab"),),
        targets=(
            Target(Picture(picture_file, str(picture)), OnReceiver("wall", placement), ("window",)),
        ),
    )
    return job, inputs


def picture_file_name(original: Path) -> str:
    """The copy keeps its ending for the sake of file browsers. The worker goes by content."""
    ending = original.suffix.lower()
    return "picture" + (ending if ending[1:].isalnum() and ending.isascii() else "")


def _square(width: float, z: float) -> Geometry:
    corners = [(x * width / 2, y * width / 2, z) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return Geometry(np.array(corners), np.array([(0, 2, 1), (0, 3, 2)]))
