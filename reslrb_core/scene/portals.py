"""Light paths spent on one box. Mitsuba's own lights spread theirs over the whole scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import drjit as dr
import mitsuba as mi
import numpy as np

from ..tracer.emitters import Source
from ..tracer.sampler import EmissionSample, PathSampler
from .boxes import Box
from .emitters import Emitter
from .opaque import number, transform, vector

_PROBES_ACROSS = 128
_CROP_MARGIN = 1.5 / _PROBES_ACROSS
_LEAST_SHARE = 1e-3
_FOCUS_CELLS = 96


@dataclass(frozen=True)
class Portal:
    """One light's way through a rectangle on one face of a box."""

    emitter: Emitter
    corner: np.ndarray
    sides: np.ndarray
    """Two rows, from the corner."""
    normal: np.ndarray
    """On the side that the light goes on to."""
    power: float

    def area(self) -> float:
        return float(np.linalg.norm(np.cross(*self.sides)))

    def face(self) -> list[mi.Vector3f]:
        """The corner, the two sides, and the area times the normal."""
        return [vector(each) for each in (self.corner, *self.sides, self.normal * self.area())]


def find_portals(emitter: Emitter, box: Box, is_cropped: bool = False) -> list[Portal]:
    """Faces that between them pass all the light that meets the box, each ray once.

    If `is_cropped`, each is only the part that probes find lit, which may miss a faint rim.
    """
    faces = ways_into(emitter, box)
    places, inflows = _probe(emitter, faces)
    ways_in, ways_out = (
        [
            _measured(replace(face, normal=way * face.normal), places, way * inflow, is_cropped)
            for face, inflow in zip(faces, inflows, strict=True)
        ]
        for way in (1, -1)
    )
    # Light from inside the box never enters it.
    portals = ways_out if power_of(ways_out) > 1.05 * power_of(ways_in) else ways_in
    return [portal for portal in portals if portal.power > _LEAST_SHARE * power_of(portals)]


def ways_into(emitter: Emitter, box: Box) -> list[Portal]:
    """Through each of its six faces, with no power yet."""
    faces = []
    for axis, is_high in product(range(3), (False, True)):
        corner = np.where(np.arange(3) == axis, box.high if is_high else box.low, box.low)
        sides = np.delete(box.sides()[:, None] * box.axes, axis, axis=0)
        inward = box.axes[axis] * (-1 if is_high else 1)
        faces.append(Portal(emitter, corner @ box.axes, sides, inward, 0))
    return faces


def power_of(portals: Sequence[Portal]) -> float:
    return sum(portal.power for portal in portals)


def _probe(emitter: Emitter, faces: Sequence[Portal]) -> tuple[np.ndarray, np.ndarray]:
    """Places in the unit square, and by face the irradiance there along its normal."""
    sample = PathSampler(_PROBES_ACROSS**2, 0).emission()
    places, count = sample.primary.numpy().T, dr.width(sample.primary)
    points = np.concatenate([face.corner + places @ face.sides for face in faces], dtype=np.float32)
    normals = np.repeat([face.normal for face in faces], count, axis=0).astype(np.float32)
    light = emitter.towards(mi.Point3f(points.T), dr.tile(sample.secondary, len(faces)))
    inflow = dr.sum(light.irradiance) * dr.dot(light.direction, mi.Vector3f(normals.T))
    return places, np.nan_to_num(inflow.numpy(), posinf=0, neginf=0).reshape(len(faces), count)


def _measured(face: Portal, places: np.ndarray, inflow: np.ndarray, is_cropped: bool) -> Portal:
    face = replace(face, power=float(np.maximum(inflow, 0).mean()) * face.area())
    if not (is_cropped and face.power):
        return face
    lit = places[inflow > 0]
    low, high = np.clip([lit.min(axis=0) - _CROP_MARGIN, lit.max(axis=0) + _CROP_MARGIN], 0, 1)
    sides = face.sides * (high - low)[:, None]
    return replace(face, corner=face.corner + low @ face.sides, sides=sides)


class PortalSampler:
    """A source of the rays that pass through `box`, by its `portals`, and no box in `spared`.

    `bounds` holds all that could stand in their way. `is_sharp` shrinks each light to its middle.
    """

    def __init__(
        self,
        portals: Sequence[Portal],
        box: Box,
        bounds: Box,
        spared: Sequence[Box] = (),
        is_sharp: bool = False,
    ) -> None:
        shares = np.array([portal.power for portal in portals]) / power_of(portals)
        self._emitters = list(dict.fromkeys(portal.emitter for portal in portals))
        self._portals = [
            [*portal.face(), number(end - share), number(share), self._index_of(portal)]
            for portal, share, end in zip(portals, shares, np.cumsum(shares), strict=True)
        ]
        self._bounds = _Crossing(Box.around(np.concatenate([bounds.corners(), box.corners()])))
        self._spared = [_Crossing(each) for each in spared]
        self._clearance = number(0.01 * box.sides().max())
        self._is_sharp = is_sharp

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        chosen = self._portals[0]
        for portal in self._portals[1:]:
            chosen = dr.select(sample.primary.y >= portal[4], portal, chosen)
        corner, u, v, area, start, share, emitter_index = chosen
        point = mi.Point3f(corner + u * sample.primary.x + v * ((sample.primary.y - start) / share))
        on_light = mi.Point2f(0.5) if self._is_sharp else sample.secondary
        light = self._emitters[0].towards(point, on_light)
        for index, emitter in enumerate(self._emitters[1:], 1):
            light = dr.select(emitter_index == index, emitter.towards(point, on_light), light)
        flux = light.irradiance * dr.maximum(dr.dot(light.direction, area), 0) / share

        # No further back than needed, since a long flight costs precision.
        _, _, free_flight = self._bounds.of(mi.Ray3f(point, -light.direction))
        back = dr.minimum(light.distance, dr.maximum(free_flight, 0) * 1.01 + self._clearance)
        ray = mi.Ray3f(point - back * light.direction, light.direction)
        is_ours = (dr.sum(flux) > 0) & dr.isfinite(dr.sum(flux))
        for box in self._spared:
            meets, _, leaves = box.of(ray)
            is_ours &= ~(meets & (leaves > 0))
        ray.maxt = dr.select(is_ours, dr.largest(mi.Float), 0)
        return ray, dr.select(is_ours, mi.Spectrum(flux), 0)

    def _index_of(self, portal: Portal) -> mi.UInt32:
        return mi.UInt32(self._emitters.index(portal.emitter))


class Focused:
    """A source that emits only near the paths of a survey that were found to matter."""

    def __init__(self, source: Source, matters: np.ndarray) -> None:
        """`matters` is by path of a `PathSampler` with a seed of 0."""
        x, y = (PathSampler(len(matters), 0).emission().primary.numpy() * _FOCUS_CELLS).astype(int)
        cells = np.zeros((_FOCUS_CELLS + 2,) * 2, bool)
        cells[y[matters] + 1, x[matters] + 1] = True
        grown = np.lib.stride_tricks.sliding_window_view(cells, (3, 3)).any(axis=(2, 3))
        self._source, self._cells = source, mi.Bool(grown.ravel())

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        ray, flux = self._source.emit(sample)
        x, y = mi.Point2u(sample.primary * _FOCUS_CELLS)
        ray.maxt = dr.select(dr.gather(mi.Bool, self._cells, y * _FOCUS_CELLS + x), ray.maxt, 0)
        return ray, flux


class _Crossing:
    def __init__(self, box: Box) -> None:
        turn = np.eye(4)
        turn[:3, :3] = box.axes
        self._turn = transform(turn)
        self._bounds = mi.BoundingBox3f(mi.Point3f(vector(box.low)), mi.Point3f(vector(box.high)))

    def of(self, ray: mi.Ray3f) -> tuple[mi.Bool, mi.Float, mi.Float]:
        """Whether the ray's line meets the box, and where it enters and leaves."""
        return self._bounds.ray_intersect(self._turn @ ray)
