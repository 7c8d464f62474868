"""Where a ready-made scene has its light, its wall and its picture."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.numbers import plain
from ..geometry.polygons import rectangle
from ..job.description import Placement
from ..job.lights import Lamp, Light, Sun
from ..job.materials import Vector, checked_abbe
from ..storage.meshes import InstancedMesh

_LEAST_MM, _GREATEST_MM = 0.01, 1e6
_WALL_WIDTHS = 40  # room for the tallest picture, and for light that strays during the fit
_MOST_INCIDENCE = 85


def check_length(name: str, length: float | None, least: float = _LEAST_MM) -> None:
    if length is not None and not least <= length <= _GREATEST_MM:
        raise ReslrbError(
            f"The {name.replace('_', ' ')} is {length:g} mm. "
            f"Use a length from {plain(least)} to {plain(_GREATEST_MM)} mm."
        )


def _check_angles(incidence: float, tilt: float) -> None:
    for name, angle, most in (("incidence", incidence, _MOST_INCIDENCE), ("wall tilt", tilt, 90)):
        if not 0 <= angle <= most:
            raise ReslrbError(f"The {name} is {angle:g}. Use 0 to {most} degrees.")
    if abs(90 - incidence - tilt) > _MOST_INCIDENCE - 5:
        raise ReslrbError(
            f"At an incidence of {incidence:g} degrees, the light only grazes the wall. "
            f"Give --wall-tilt {90 - incidence:g} for a wall that faces it."
        )


@dataclass(frozen=True)
class Setup:
    """A piece on the plane z = 0, one light and a wall. None is what a setup lacks."""

    size: tuple[float, float] = (100, 100)
    thickness: float = 10
    throw: float = 300
    ior: float | None = 1.49
    abbe: float | None = 0.0
    sun_angle: float | None = None
    lamp_distance: float | None = None
    lamp_size: float | None = None
    incidence: float | None = None
    """The light's angle from a mirror's axis, in degrees."""
    wall_tilt: float | None = None
    """How far a mirror's wall leans over it, in degrees."""
    picture_width: float | None = None
    """None is the width of the light that the unshaped piece casts."""
    picture_offset: tuple[float, float] = (0, 0)

    def __post_init__(self) -> None:
        for side in self.size:
            check_length("size", side)
        for name in ("thickness", "throw", "lamp_distance"):
            check_length(name, getattr(self, name))
        check_length("picture size", self.picture_width)
        check_length("lamp size", self.lamp_size, least=0)
        for shift in self.picture_offset:
            check_length("picture offset", shift, least=-_GREATEST_MM)
        checked_abbe(self.abbe or 0)
        if self.incidence is not None:
            _check_angles(self.incidence, self.wall_tilt or 0)

    def light(self, name: str) -> Light:
        direction = self._reflected() * (1, 1, -1) if self.ior is None else np.array([0, 0, 1])
        if self.lamp_distance is None:
            return Sun(name, _vector(direction / abs(direction[2])), angle=self.sun_angle or 0.0)
        red = green = blue = self.lamp_distance**2
        radius = (self.lamp_size or 0) / 2
        position = self._face() * (self.ior is None) - direction * self.lamp_distance
        return Lamp(name, _vector(position), (red, green, blue), radius, "disc")

    def placement(self) -> Placement:
        middle, right, up = self._wall()
        centre = middle + np.array(self.picture_offset) @ [right, up]
        return Placement(_vector(centre), _vector(right * self._picture_width()), _vector(up))

    def wall(self) -> InstancedMesh:
        middle, right, up = self._wall()
        reach = _WALL_WIDTHS * max(self._picture_width(), *self.size)
        places = rectangle((reach, reach)) + self.picture_offset
        places[:, 1] = np.minimum(places[:, 1], self._top_of_wall())
        return InstancedMesh(middle + places @ [right, up], np.array([(0, 1, 2), (0, 2, 3)]))

    def _face(self) -> np.ndarray:
        return np.array([0, 0, self.thickness])

    def _reflected(self) -> np.ndarray:
        angle = math.radians(self.incidence or 0)
        return np.array([0, math.sin(angle), math.cos(angle)])

    def _path(self) -> float:
        """From the middle of the face to the wall, along the light."""
        if self.incidence is None:
            return self.throw
        return self.throw / math.sin(math.radians(self.incidence + (self.wall_tilt or 0)))

    def _picture_width(self) -> float:
        spread = self._path() / self.lamp_distance if self.lamp_distance else 0
        return self.picture_width or self.size[0] * (1 + spread)

    def _wall(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where the middle of the light meets it, and its right and its up."""
        middle = self._face() + self._reflected() * self._path()
        if self.ior is not None:
            return middle, np.array([-1, 0, 0]), np.array([0, 1, 0])
        tilt = math.radians(self.wall_tilt or 0)
        return middle, np.array([1, 0, 0]), np.array([0, -math.sin(tilt), math.cos(tilt)])

    def _top_of_wall(self) -> float:
        """A wall that leans over a mirror ends where it would shade it."""
        if self.incidence is None or (self.wall_tilt or 0) <= self.incidence:
            return math.inf
        middle, _, up = self._wall()
        edge = self._face() + np.array([0, 0.6 * self.size[1], 0])
        to_light = self._reflected() * (1, -1, 1)
        top, _ = np.linalg.solve(np.array([up, -to_light])[:, 1:].T, (edge - middle)[1:])
        if top < self.picture_offset[1] + self._picture_width() / 2:
            raise ReslrbError(
                "The picture would lie between the light and the mirror. "
                "Use a greater --incidence or --throw."
            )
        return float(top)


SETUPS = {
    "window": Setup(),
    "sun": Setup(sun_angle=0.53),
    "torch": Setup(lamp_distance=300, lamp_size=1),
    "mirror": Setup(throw=200, ior=None, abbe=None, incidence=45, wall_tilt=0),
}
_LAMP = ("lamp_distance", "lamp_size")
_OF_ANY_MIRROR = ("sun_angle", *_LAMP)


def setup_named(name: str, **changes: float | None) -> Setup:
    """A mirror takes the sun's disc or a lamp when it is given one of their measures."""
    if name not in SETUPS:
        raise ReslrbError(f"The setup is {name!r}. Use {', '.join(SETUPS)}.")
    given = {key: float(value) for key, value in changes.items() if value is not None}
    for key in given:
        others = [n for n, each in SETUPS.items() if _has(each, key)]
        if name not in others:
            raise ReslrbError(
                f"The {name} setup has no {key.replace('_', ' ')}. Leave out "
                f"--{key.replace('_', '-')}, or use --setup {' or '.join(others)}."
            )
    if given.keys() & set(_LAMP):
        if "sun_angle" in given:
            raise ReslrbError("A mirror has one light. Leave out --sun-angle, or the lamp's flags.")
        given = {key: getattr(SETUPS["torch"], key) for key in _LAMP} | given
    return replace(SETUPS[name], **given)  # type: ignore[arg-type]


def _has(setup: Setup, key: str) -> bool:
    return getattr(setup, key) is not None or (setup.ior is None and key in _OF_ANY_MIRROR)


def _vector(values: np.ndarray) -> Vector:
    """Rounded, so that a job reads as it was meant."""
    x, y, z = (np.round(values, 9) + 0.0).tolist()
    return x, y, z
