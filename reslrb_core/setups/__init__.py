"""Ready-made scenes, for designing without Blender."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh, normalized
from ..geometry.relief import Relief
from ..job.description import (
    AsItIs,
    DesignJob,
    FreeShape,
    OnReceiver,
    Picture,
    Placement,
    Quality,
    SceneObject,
    Target,
)
from ..job.lights import Lamp, Light, Sun
from ..job.limits import DEFAULT_POLISH, NO_LIMITS, Limits, checked_polish
from ..job.materials import Diffuse, Glass, Metal
from ..storage import files
from ..storage.folder import picture_file_name
from ..storage.meshes import InstancedMesh
from ..storage.sizes import MOST_PICTURE_BYTES

_LEAST_MM, _GREATEST_MM = 0.01, 1e6
_EVEN_GREY = Picture("picture.npz", "an even grey")
_WALL_WIDTHS = 40  # room for the tallest picture, and for light that strays during the fit


@dataclass(frozen=True)
class Setup:
    """A square slab in the plane z = 0, one light and a wall. None is what a setup lacks."""

    size: float = 100
    thickness: float = 10
    throw: float = 300
    ior: float | None = 1.49
    sun_angle: float | None = None
    lamp_distance: float | None = None
    lamp_size: float | None = None

    def __post_init__(self) -> None:
        for name in ("size", "thickness", "throw", "lamp_distance", "lamp_size"):
            length, least = getattr(self, name), 0 if name == "lamp_size" else _LEAST_MM
            if length is not None and not least <= length <= _GREATEST_MM:
                raise ReslrbError(
                    f"The {name.replace('_', ' ')} is {length:g} mm. "
                    f"Use a length from {least} to {_GREATEST_MM:,.0f} mm."
                )

    def light(self, name: str) -> Light:
        if self.lamp_distance is None:
            direction = (0, 0, 1) if self.ior is not None else (0, 1, -1)
            return Sun(name, direction, angle=self.sun_angle or 0.0)
        red = green = blue = self.lamp_distance**2
        radius = (self.lamp_size or 0) / 2
        return Lamp(name, (0, 0, -self.lamp_distance), (red, green, blue), radius, "disc")

    def placement(self) -> Placement:
        distance = self.thickness + self.throw
        if self.ior is None:
            return Placement((0, self.throw, distance), (self.size, 0, 0), up=(0, 0, 1))
        spread = self.throw / self.lamp_distance if self.lamp_distance else 0
        return Placement((0, 0, distance), (-self.size * (1 + spread), 0, 0), up=(0, 1, 0))


SETUPS = {
    "window": Setup(),
    "sun": Setup(sun_angle=0.53),
    "torch": Setup(lamp_distance=300, lamp_size=1),
    "mirror": Setup(throw=200, ior=None),
}


def setup_named(name: str, **changes: float | None) -> Setup:
    if name not in SETUPS:
        raise ReslrbError(f"The setup is {name!r}. Use {', '.join(SETUPS)}.")
    given = {key: float(value) for key, value in changes.items() if value is not None}
    for key in (each.name for each in fields(Setup) if each.name in given):
        if getattr(SETUPS[name], key) is None:
            others = ", ".join(n for n, each in SETUPS.items() if getattr(each, key) is not None)
            raise ReslrbError(
                f"The {name} setup has no {key.replace('_', ' ')}. Leave it out, or use: {others}."
            )
    return replace(SETUPS[name], **given)


def design_job(
    picture: Path, name: str, setup: Setup, quality: Quality, seed: int, limits: Limits = NO_LIMITS
) -> tuple[DesignJob, dict[str, bytes]]:
    """The job, and its files."""
    slab = Relief((setup.size, setup.size), np.full((2, 2), setup.thickness), np.eye(4)).solid()
    limits.check_fits(setup.thickness, "The thickness")
    job, inputs = _job(slab, "slab", FreeShape, picture, name, setup)
    return replace(job, quality=quality, seed=seed, limits=limits), inputs


def preview_job(
    solid: Mesh, label: str, picture: Path | None, name: str, setup: Setup, polish: float | None
) -> tuple[DesignJob, dict[str, bytes]]:
    job, inputs = _job(solid, label if label != "wall" else "piece", AsItIs, picture, name, setup)
    return job if polish is None else replace(job, polish=checked_polish(polish)), inputs


def _job(
    solid: Mesh,
    label: str,
    free: type[FreeShape | AsItIs],
    picture: Path | None,
    name: str,
    setup: Setup,
) -> tuple[DesignJob, dict[str, bytes]]:
    placement = setup.placement()
    target = Picture(picture_file_name(picture), str(picture)) if picture else _EVEN_GREY
    grey = {"rgba": np.array([[[0.2, 0.2, 0.2, 1]]]), "is_srgb": np.array(False)}
    inputs = {
        "slab.npz": InstancedMesh(solid.vertices, solid.faces).pack(),
        "wall.npz": _wall(placement).pack(),
        target.file: files.read(picture, MOST_PICTURE_BYTES)
        if picture
        else files.pack_arrays(grey),
    }
    job = DesignJob(
        objects=(
            SceneObject(label, "slab.npz", (Metal() if setup.ior is None else Glass(setup.ior),)),
            SceneObject("wall", "wall.npz", (Diffuse(),)),
        ),
        lights=(setup.light(name),),
        free=(free(label),),
        targets=(Target(target, OnReceiver("wall", placement), (name,)),),
        polish=DEFAULT_POLISH,
    )
    return job, inputs


def _wall(placement: Placement) -> InstancedMesh:
    right = np.array(placement.right) * _WALL_WIDTHS / 2
    up = normalized(np.array(placement.up)) * np.linalg.norm(right)
    corners = placement.centre + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ [right, up]
    return InstancedMesh(corners, np.array([(0, 1, 2), (0, 2, 3)]))
