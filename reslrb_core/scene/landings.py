"""Where light first lands on a receiver, path by path."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import normalized
from ..tracer.path import Step, Transport, Vertex, walk
from ..tracer.sampler import PathSampler
from ..tracer.scene import is_on

_PATHS = 512**2
_SPRAY = 1.6
_LEVEL = np.cos(np.radians(1))


@dataclass
class _Record:
    received: mi.Float
    flux: mi.Float
    point: mi.Point3f
    normal: mi.Vector3f
    is_front: mi.Bool
    depth: mi.UInt32


@dataclass(frozen=True)
class Landings:
    received: float
    """The luminous flux that meets the piece."""
    flux: np.ndarray
    """Each path's share of the luminous flux that lands."""
    points: np.ndarray
    normals: np.ndarray
    """The receiver's, on its lit side."""
    is_front: np.ndarray
    direct_depth: int
    """That of the commonest route, which is not by way of the piece's sides."""
    is_direct: np.ndarray
    """The paths that land by that route."""
    depths: np.ndarray
    """Zero for a path that does not land."""

    def among(self, chosen: np.ndarray) -> Landings:
        """With the `chosen` paths as the direct ones, if any of them lands."""
        chosen = chosen & (self.depths > 0)
        return replace(self, is_direct=chosen) if chosen.any() else self

    def patch(self) -> np.ndarray:
        return np.asarray(self.points[self.is_direct])

    def core(self) -> np.ndarray:
        """The patch without the thin spray that a steep rim throws around it."""
        points = self.patch()
        distances = np.linalg.norm(points - np.median(points, axis=0), axis=1)
        return np.asarray(points[distances <= _SPRAY * np.percentile(distances, 80)])


def find_landings(
    transport: Transport, receiver: Sequence[mi.Shape], piece: Sequence[mi.Shape] | None
) -> Landings:
    """Of the paths that have met `piece`, or without one, of all."""

    def visit(record: _Record, vertex: Vertex, step: Step) -> _Record:
        hit, flux = vertex.arrival.hit, mi.luminance(vertex.flux)
        has_met = record.received > 0
        received = dr.select(~has_met & is_on(hit, piece or ()), flux, record.received)
        lands = is_on(hit, receiver) & (record.depth == 0) & (has_met | (piece is None))
        facing = -dr.dot(vertex.si.n, vertex.arrival.ray.d)
        normal = dr.mulsign(mi.Vector3f(vertex.si.n), facing)
        landed = _Record(received, flux, vertex.si.p, normal, facing > 0, vertex.arrival.depth)
        same = _Record(**(vars(record) | {"received": received}))
        return dr.select(lands, landed, same)

    record = walk(transport, PathSampler(_PATHS, 0), visit, dr.zeros(_Record))
    dr.eval(record)
    depths, flux = record.depth.numpy(), record.flux.numpy() / _PATHS
    commonest = np.argmax(np.bincount(depths, flux))
    return Landings(
        received=float(record.received.numpy().mean()),
        flux=flux,
        points=record.point.numpy().T.astype(float),
        normals=record.normal.numpy().T.astype(float),
        is_front=record.is_front.numpy(),
        direct_depth=int(commonest),
        is_direct=(depths == commonest) & (depths > 0),
        depths=depths,
    )


def unlit(piece: str) -> ReslrbError:
    return ReslrbError(
        f'No light reaches "{piece}". Turn the light, or move what stands in its way.'
    )


def off_the_receiver(piece: str, receiver: str) -> ReslrbError:
    return ReslrbError(
        f'No light goes on from "{piece}" to "{receiver}". '
        f'Put "{receiver}" where the light falls, with nothing in between.'
    )


def upright_axes(normal: np.ndarray, from_world: np.ndarray) -> np.ndarray:
    """Rows: right, up and `normal`. Up is the world's +z, or its +y on a level surface."""
    world_y, world_z = from_world[:3, 1], from_world[:3, 2]
    right = normalized(np.cross(world_y if abs(normal @ world_z) > _LEVEL else world_z, normal))
    return np.array([right, np.cross(normal, right), normal])
