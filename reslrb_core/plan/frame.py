"""The picture in its place, on a receiver or in a camera."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import moved, normalized
from ..job.description import InCamera, Placement
from ..scene.landings import Landings
from ..scene.meshes import scene_of
from ..scene.opaque import transform, vector
from ..scene.rig import Rig
from ..tracer.film import Film
from ..tracer.sensors.pinhole import PinholeSensor
from ..tracer.sensors.receiver import ReceiverSensor
from ..tracer.sensors.resampled import ResampledSensor
from .placement import lit_side
from .raster import WIDEST_MARGIN, Raster
from .unrolling import unrolling

_LEAST_FACING = 0.1
_SPOTS_ACROSS = 16


@dataclass(frozen=True)
class _Projector:
    """Casts the picture's pixels on the receiver, square to the frame."""

    receiver: mi.Scene
    from_pixels: np.ndarray
    normal: np.ndarray
    standoff: float

    def __call__(self, places: np.ndarray) -> np.ndarray:
        origins = moved(np.pad(places + WIDEST_MARGIN, ((0, 0), (0, 1))), self.from_pixels)
        return _hits(self.receiver, origins + self.normal * self.standoff, -self.normal[None])


@dataclass(frozen=True)
class PictureFrame:
    _sensor: ReceiverSensor | PinholeSensor
    """Its film has the widest margin."""
    shape: tuple[int, int]
    """The picture's rows and columns."""
    spots: np.ndarray
    """Points of the receiver, spread over the picture."""
    pixel_mm: float
    unit: float
    """The sensor's value for one unit of irradiance on a receiver, or of radiance in a camera."""
    placement: Placement
    """In the job's coordinates."""
    _projector: _Projector | None = None

    @property
    def is_on_receiver(self) -> bool:
        return self._projector is not None

    @property
    def normal(self) -> np.ndarray:
        """That of a receiver's lit side."""
        assert self._projector
        return self._projector.normal

    def points_under(self, raster: Raster) -> np.ndarray:
        """On a receiver, row by row. Not a number beside it."""
        assert self._projector
        return self._projector(raster.places())

    def sensor(
        self, raster: Raster, channels: int, reach: int = 0, shape: tuple[int, int] | None = None
    ) -> ResampledSensor:
        """Beams that miss the raster by no more than `reach` count in its nearest pixel.

        A `shape` takes the place of the raster's own rows and columns.
        """
        film = replace(self._sensor.film, channels=channels, reach=reach)
        ours = Film(*(shape or raster.shape)[::-1], channels, reach=round(reach / raster.pixel))
        return ResampledSensor(
            replace(self._sensor, film=film), ours, WIDEST_MARGIN - raster.margin
        )

    def shifted(self, shift: np.ndarray) -> PictureFrame:
        """As if its receiver, and the picture with it, were moved by this much."""
        assert isinstance(self._sensor, ReceiverSensor)
        return replace(self, _sensor=replace(self._sensor, shift=vector(shift)))

    def pixels_of(self, points: np.ndarray) -> np.ndarray:
        """From the picture's top left corner."""
        return np.array(self._sensor.position_of(mi.Point3f(points.T))).T - WIDEST_MARGIN

    def overhang(self, points: np.ndarray) -> np.ndarray:
        """How many pixels each point lies outside the picture."""
        x, y = self.pixels_of(points).T
        return np.asarray(np.max([-x, -y, x - self.shape[1], y - self.shape[0], 0 * x], axis=0))


def on_receiver(
    rig: Rig,
    unshaped: Landings,
    placement: Placement,
    shape: tuple[int, int],
    warn: Callable[[str], None] | None = None,
) -> PictureFrame:
    """`warn` hears of what is wrong with a placement that somebody gave."""
    side, (centre, right, up) = lit_side(unshaped), _in_scene(rig, placement)
    if np.cross(right, up) @ side < 0 and warn:
        warn(
            f'The frame shows its back to the lit side of "{rig.receiver_name}". '
            "The picture is turned over, so that it is not mirrored."
        )
        right = -right
        placement = replace(placement, right=tuple(right.tolist()))
    normal = normalized(np.cross(right, up))
    if normal @ side < _LEAST_FACING:
        raise ReslrbError(
            f'The picture\'s frame does not lie on "{rig.receiver_name}", or has no size. '
            "Turn it parallel to the surface."
        )

    to_pixels, receiver = _to_pixels(centre, right, normal, shape), rig.receiver_shapes()
    # From no further out than the piece, which in a room is still inside it.
    standoff = max(float(-centre @ normal), float(np.linalg.norm(right)) / 2) * 0.9
    cast = _Projector(scene_of(receiver), np.linalg.inv(to_pixels), normal, standoff)
    spots = cast(_spread(shape))
    if warn or not np.isfinite(spots).any():
        _check_it_is_on_the_receiver(rig, np.isfinite(spots[:, 0]).mean(), warn)
    pixel_mm = float(np.linalg.norm(right)) / shape[1]
    unrolled = unrolling(shape, lambda places: cast(places) @ normal / pixel_mm)
    # Light that lands without passing the piece is not the design's to shape.
    sensor = ReceiverSensor(receiver, transform(to_pixels), _film(shape), 2, unrolled)
    spots = spots[np.isfinite(spots[:, 0])]
    return PictureFrame(sensor, shape, spots, pixel_mm, pixel_mm**2, placement, cast)


def in_camera(rig: Rig, view: InCamera, shape: tuple[int, int]) -> PictureFrame:
    eye = moved(np.array(view.position), rig.scene.from_job)
    centre, right, up = _in_scene(rig, view.placement)
    normal = normalized(np.cross(right, up))
    distance = float((eye - centre) @ normal)
    if not distance > 1e-4 * np.linalg.norm(right):
        raise ReslrbError('A camera must look at the front of its "placement". Turn or move it.')
    on_window, receiver = _to_pixels(centre, right, normal, shape), rig.receiver_shapes()
    # Scaled about the eye's own pixel by the depth, which is 1 on the window.
    x, y, _ = moved(eye, on_window)
    perspective = np.eye(4)
    perspective[:3, 2] = np.array([x, y, 1]) / distance
    perspective[2, 3] = 1

    places = np.pad(_spread(shape) + WIDEST_MARGIN, ((0, 0), (0, 1)))
    through = moved(places, np.linalg.inv(on_window))
    spots = _hits(scene_of(receiver), eye[None], normalized(through - eye))
    spots = spots[np.isfinite(spots[:, 0])]
    if not len(spots):
        raise ReslrbError(f'The camera does not see "{rig.receiver_name}". Turn it.')
    depth = np.median((eye - spots) @ normal) / distance
    pixel_mm = float(depth * np.linalg.norm(right)) / shape[1]
    to_pixels, least_depth = transform(perspective @ on_window), 1 if rig.is_photograph else 2
    sensor = PinholeSensor(receiver, mi.Point3f(vector(eye)), to_pixels, _film(shape), least_depth)
    return PictureFrame(sensor, shape, spots, pixel_mm, 1, view.placement)


def _film(shape: tuple[int, int]) -> Film:
    return Film(*Raster(shape, WIDEST_MARGIN).shape[::-1], channels=1)


def _in_scene(rig: Rig, placement: Placement) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre = moved(np.array(placement.centre), rig.scene.from_job)
    return centre, np.array(placement.right, float), np.array(placement.up, float)


def _to_pixels(
    centre: np.ndarray, right: np.ndarray, normal: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    across, film, matrix = right * shape[1] / (right @ right), _film(shape), np.eye(4)
    matrix[:3, :3] = [across, np.cross(across, normal), -normal]
    matrix[:3, 3] = (film.width / 2, film.height / 2, 0) - matrix[:3, :3] @ centre
    return matrix


def _spread(shape: tuple[int, int]) -> np.ndarray:
    """Places all over the picture."""
    shares = np.stack(np.meshgrid(*[np.linspace(0.01, 0.99, _SPOTS_ACROSS)] * 2), -1).reshape(-1, 2)
    return np.asarray(shares * shape[::-1])


def _hits(scene: mi.Scene, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Not a number where a ray misses."""
    rays = np.broadcast_arrays(origins.astype(np.float32), directions.astype(np.float32))
    ray = mi.Ray3f(mi.Point3f(rays[0].T), mi.Vector3f(rays[1].T))
    distance = scene.ray_intersect_preliminary(ray).t
    return np.array(ray(dr.select(dr.isfinite(distance), distance, dr.nan)), float).T


def _check_it_is_on_the_receiver(
    rig: Rig, share: float, warn: Callable[[str], None] | None
) -> None:
    remedy = f'the frame is off "{rig.receiver_name}". Move the frame, or enlarge the receiver.'
    if share < 0.5:
        raise ReslrbError(f"Most of {remedy}")
    if share < 1 and warn:
        warn(f"Part of {remedy}")
