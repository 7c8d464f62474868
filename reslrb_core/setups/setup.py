"""Where a ready-made scene has its light, its wall and its picture."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.numbers import plain
from ..geometry.polygons import rectangle
from ..job.description import Placement
from ..job.lights import SUN_ANGLE, Lamp, Light, Sun
from ..job.materials import Vector, checked_abbe
from ..storage.meshes import InstancedMesh

_LEAST_MM, _GREATEST_MM = 0.01, 1e6
_WALL_WIDTHS = 40  # room for the tallest picture, and for light that strays during the fit
_MOST_INCIDENCE, _MOST_OBLIQUE = 85, 80
_FLOOR = {"throw": 200.0, "incidence": 45.0}


def check_length(name: str, length: float | None, least: float = _LEAST_MM) -> None:
    if length is not None and not least <= length <= _GREATEST_MM:
        raise ReslrbError(
            f"The {name.replace('_', ' ')} is {length:g} mm. "
            f"Use a length from {plain(least)} to {plain(_GREATEST_MM)} mm."
        )


def _check_angles(incidence: float, tilt: float) -> None:
    for name, angle, most in (("incidence", incidence, _MOST_INCIDENCE), ("wall tilt", tilt, 90)):
        if not 0 <= angle <= most:
            floor = " For a picture on the floor, give --floor." * (tilt < 0)
            raise ReslrbError(f"The {name} is {angle:g}. Use 0 to {most} degrees.{floor}")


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
    incidence: float = 0
    """The light's angle from the piece's axis, in degrees."""
    wall_tilt: float | None = None
    """How far a mirror's wall leans over it, in degrees."""
    floor: bool = False
    """Whether the piece stands upright, with +y up, over a floor in the place of the wall."""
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
        _check_angles(self.incidence, self.wall_tilt or 0)
        if self._facing() < math.cos(math.radians(_MOST_OBLIQUE)) - 1e-9:
            remedy = f"Give --wall-tilt {90 - self.incidence:g} for a wall that faces it."
            if self.floor or self.wall_tilt is None:
                remedy = "Use a greater one." if self.floor else "Give --floor."
            raise ReslrbError(
                f"At an incidence of {self.incidence:g} degrees, the light only grazes the "
                f"{self.receiver}. {remedy}"
            )

    @property
    def is_mirror(self) -> bool:
        return self.ior is None

    @property
    def receiver(self) -> str:
        return "floor" if self.floor else "wall"

    def light(self) -> Light:
        direction = self._incoming()
        if self.lamp_distance is None:
            return Sun("sun", _vector(direction / abs(direction[2])), angle=self.sun_angle or 0.0)
        red = green = blue = self.lamp_distance**2
        radius = (self.lamp_size or 0) / 2
        position = self._face() * self.is_mirror - direction * self.lamp_distance
        return Lamp("lamp", _vector(position), (red, green, blue), radius, "disc")

    def frame_width(self) -> float:
        spread = self._path() / self.lamp_distance if self.lamp_distance else 0
        return self.picture_width or self.size[0] * (1 + spread)

    def placement(self) -> Placement:
        middle, right, up = self._wall()
        centre = middle + np.array(self.picture_offset) @ [right, up]
        return Placement(_vector(centre), _vector(right * self.frame_width()), _vector(up))

    def wall(self) -> InstancedMesh:
        if self.floor and self.throw <= self.size[1] / 2:
            raise ReslrbError(
                f"The piece would reach into the floor. Give a --throw above "
                f"{plain(self.size[1] / 2)} mm: it is the height of the piece's middle."
            )
        middle, right, up = self._wall()
        reach = _WALL_WIDTHS * max(self.frame_width(), *self.size)
        places = rectangle((reach, reach)) + self.picture_offset
        places[:, 1] = np.minimum(places[:, 1], self._top_of_wall())
        return InstancedMesh(middle + places @ [right, up], np.array([(0, 1, 2), (0, 2, 3)]))

    def cast(self, plan: np.ndarray, height: float) -> tuple[np.ndarray, float]:
        """The shadows of points in the glass, along the wall's right and its up from the middle
        of the light, and the radius by which the light's size blurs them at most.
        """
        points, light = np.column_stack([plan, np.full(len(plan), height)]), self.light()
        middle, right, up = self._wall()
        ways = points - light.position if isinstance(light, Lamp) else self._incoming()[None]
        distances = np.linalg.norm(ways, axis=1)
        ways, normal = ways / distances[:, None], np.cross(right, up)
        # A low lamp casts the top of a piece beyond the end of the floor.
        facings = np.maximum(-ways @ normal, 1 / _WALL_WIDTHS)
        paths = (points - middle) @ normal / facings
        spread = math.tan(math.radians(self.sun_angle or 0) / 2)
        spreads = light.radius / distances if isinstance(light, Lamp) else spread
        cast = (points + ways * paths[:, None] - middle) @ np.array([right, up]).T
        return cast, float(np.max(paths * spreads / facings))

    def _face(self) -> np.ndarray:
        return np.array([0, 0, self.thickness])

    def _onward(self) -> np.ndarray:
        """The way that light leaves the flat piece. Only a mirror that lies flat sends it up."""
        angle = math.radians(self.incidence) * (1 if self.is_mirror and not self.floor else -1)
        return np.array([0, math.sin(angle), math.cos(angle)])

    def _incoming(self) -> np.ndarray:
        return self._onward() * (1, 1, -1 if self.is_mirror else 1)

    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        """The picture's right and its up. On the floor, it reads for someone facing the piece."""
        if self.floor:
            return np.array([1, 0, 0]), np.array([0, 0, -1])
        if self.wall_tilt is None:
            return np.array([-1, 0, 0]), np.array([0, 1, 0])
        tilt = math.radians(self.wall_tilt)
        return np.array([1, 0, 0]), np.array([0, -math.sin(tilt), math.cos(tilt)])

    def _facing(self) -> float:
        """The cosine at which the light meets the wall."""
        return float(-self._onward() @ np.cross(*self._axes()))

    def _path(self) -> float:
        """From the middle of the face to the wall, along the light."""
        return self.throw / self._facing()

    def _wall(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where the middle of the light meets it, and its right and its up."""
        return self._face() + self._onward() * self._path(), *self._axes()

    def _top_of_wall(self) -> float:
        """A wall that leans over a mirror ends where it would shade it."""
        if (self.wall_tilt or 0) <= self.incidence:
            return math.inf
        middle, _, up = self._wall()
        edge = self._face() + np.array([0, 0.6 * self.size[1], 0])
        to_light = -self._incoming()
        top, _ = np.linalg.solve(np.array([up, -to_light])[:, 1:].T, (edge - middle)[1:])
        if top < self.picture_offset[1] + self.frame_width() / 2:
            raise ReslrbError(
                "The picture would lie between the light and the mirror. "
                "Use a greater --incidence or --throw."
            )
        return float(top)


SETUPS = {
    "window": Setup(),
    "sun": Setup(sun_angle=SUN_ANGLE),
    "torch": Setup(lamp_distance=300, lamp_size=1),
    "mirror": Setup(throw=200, ior=None, abbe=None, incidence=45, wall_tilt=0),
}
_LAMP = ("lamp_distance", "lamp_size")
_OF_ANY_MIRROR = ("sun_angle", *_LAMP)


def setup_named(name: str, floor: bool = False, **changes: float | None) -> Setup:
    """A mirror takes the sun's disc or a lamp when it is given one of their measures."""
    if name not in SETUPS:
        raise ReslrbError(f"The setup is {name!r}. Use {', '.join(SETUPS)}.")
    given = {key: float(value) for key, value in changes.items() if value is not None}
    if floor and "wall_tilt" in given:
        raise ReslrbError("--floor takes the place of the wall. Leave out --wall-tilt.")
    for key in given:
        others = [n for n, each in SETUPS.items() if _has(each, key)]
        if name not in others:
            raise ReslrbError(
                f"The {name} setup has no {key.replace('_', ' ')}. Leave out "
                f"--{key.replace('_', '-')}, or use --setup {' or '.join(others)}."
                + " For a picture on the floor, give --floor."
                * (key == "wall_tilt")
            )
    if given.keys() & set(_LAMP):
        if "sun_angle" in given:
            raise ReslrbError("A mirror has one light. Leave out --sun-angle, or the lamp's flags.")
        given = {key: getattr(SETUPS["torch"], key) for key in _LAMP} | given
    given = _FLOOR | given if floor else given
    return replace(SETUPS[name], floor=floor, **given)  # type: ignore[arg-type]


def _has(setup: Setup, key: str) -> bool:
    return getattr(setup, key) is not None or (setup.ior is None and key in _OF_ANY_MIRROR)


def _vector(values: np.ndarray) -> Vector:
    """Rounded, so that a job reads as it was meant."""
    x, y, z = (np.round(values, 9) + 0.0).tolist()
    return x, y, z
