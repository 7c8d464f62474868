"""Where light first lands on a receiver, path by path."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import normalized
from ..tracer.path import Step, Transport, Vertex, walk
from ..tracer.sampler import PathSampler
from ..tracer.scene import is_on

PATHS = 384**2
_SPRAY = 1.6
_LEVEL = np.cos(np.radians(1))

HitTest = Callable[[mi.PreliminaryIntersection3f], mi.Bool]


@dataclass
class Crossings:
    """Where each path meets a surface that is watched."""

    primitive: mi.UInt32
    """Counted from 1. Zero for a path that does not meet it."""
    point: mi.Point3f
    uv: mi.Point2f


@dataclass
class _Path:
    received: mi.Float
    flux: mi.Float
    point: mi.Point3f
    normal: mi.Vector3f
    depth: mi.UInt32
    first: Crossings
    last: Crossings


@dataclass(frozen=True)
class Landings:
    received: float
    """The luminous flux that meets the piece."""
    received_by_landed: float
    """The part of it whose paths go on to land."""
    flux: np.ndarray
    """Each path's share of the luminous flux that lands."""
    points: np.ndarray
    normals: np.ndarray
    """The receiver's, on its lit side."""
    depths: np.ndarray
    """Zero for a path that does not land."""
    is_main: np.ndarray
    """The paths that make the patch of light: at first, those that take the commonest route."""
    first: Crossings
    last: Crossings

    def without_crossings(self) -> Landings:
        """They hold most of its memory."""
        return replace(self, first=dr.zeros(Crossings), last=dr.zeros(Crossings))

    def among(self, chosen: np.ndarray) -> Landings:
        """With the `chosen` paths as the main ones, if any of them lands."""
        chosen = chosen & (self.depths > 0)
        return replace(self, is_main=chosen) if chosen.any() else self

    def patch(self) -> np.ndarray:
        return np.asarray(self.points[self.is_main])

    def core(self) -> np.ndarray:
        """The patch without the thin spray that a steep rim throws around it."""
        points = self.patch()
        distances = np.linalg.norm(points - np.median(points[::16], axis=0), axis=1)
        return np.asarray(points[distances <= _SPRAY * np.percentile(distances[::4], 80)])


def find_landings(
    transport: Transport,
    receiver: Sequence[mi.Shape],
    piece: Sequence[mi.Shape] | None,
    watched: HitTest = lambda _: mi.Bool(False),
    paths: int = PATHS,
) -> Landings:
    """Of the paths that have met `piece`, or without one, of all."""

    def visit(path: _Path, vertex: Vertex, step: Step) -> _Path:
        si, hit, flux = vertex.si, vertex.arrival.hit, mi.luminance(vertex.flux)
        has_met, is_flying = path.received > 0, path.depth == 0
        lands = is_on(hit, receiver) & is_flying & (has_met | (piece is None))
        normal = dr.mulsign(mi.Vector3f(si.n), -dr.dot(si.n, vertex.arrival.ray.d))
        here, crosses = Crossings(hit.prim_index + 1, si.p, si.uv), watched(hit) & is_flying
        return _Path(
            dr.select(~has_met & is_on(hit, piece or ()), flux, path.received),
            dr.select(lands, flux, path.flux),
            dr.select(lands, si.p, path.point),
            dr.select(lands, normal, path.normal),
            dr.select(lands, vertex.arrival.depth, path.depth),
            dr.select(crosses & (path.first.primitive == 0), here, path.first),
            dr.select(crosses, here, path.last),
        )

    path = walk(transport, PathSampler(paths, 0), visit, dr.zeros(_Path))
    dr.eval(path)
    depths, flux = path.depth.numpy(), np.nan_to_num(path.flux.numpy()) / paths
    return Landings(
        received=float(path.received.numpy().mean()),
        received_by_landed=float(path.received.numpy() @ (depths > 0)) / paths,
        flux=flux,
        points=path.point.numpy().T,
        normals=path.normal.numpy().T,
        depths=depths,
        is_main=(depths == np.argmax(np.bincount(depths, flux))) & (depths > 0),
        first=path.first,
        last=path.last,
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


def upright_axes(normal: np.ndarray, ahead: np.ndarray | None = None) -> np.ndarray:
    """Rows: right, up and `normal`. Up is +z, or on a level surface `ahead`, by default +y."""
    _, y, z = np.eye(3)
    is_level = abs(normal @ z) > _LEVEL
    right = normalized(np.cross((y if ahead is None else ahead) if is_level else z, normal))
    return np.array([right, np.cross(normal, right), normal])
