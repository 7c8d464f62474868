"""Paths that are kept as rays, with the cells between neighbours that become beams."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from .beams import FilmBounds
from .path import Step, Transport, Vertex, walk
from .sampler import EmissionSample, LatticeSampler, PathSampler
from .sensors.base import Sensor, connection_from

_FIXED, _MOVING = 1, 2
# The share of the light whose paths may be cut short.
_LONG_PATHS = 0.03


@dataclass
class Nodes:
    """Where each path is taken up."""

    origin: mi.Point3f
    direction: mi.Vector3f
    time: mi.Float
    flux: mi.Spectrum
    """That of a whole cell, were all of it as bright as this corner."""
    skipped: mi.UInt32
    """How many surfaces the path has met before."""
    is_coherent: mi.Bool


@dataclass(frozen=True)
class Lattice:
    """A source whose paths are the same in every trace."""

    nodes: Nodes
    cells: tuple[mi.UInt32, ...]
    """The nodes at (u, v) = (0, 0), (1, 0), (0, 1) and (1, 1) of each."""
    depth: int
    """How many surfaces its paths are followed to."""

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        ray = mi.Ray3f(self.nodes.origin, self.nodes.direction)
        ray.time = self.nodes.time
        ray.maxt = dr.select(dr.sum(self.nodes.flux) > 0, dr.largest(mi.Float), 0)
        return ray, self.nodes.flux

    def sampler(self, seed: int) -> PathSampler:
        return _ListSampler(dr.width(self.nodes.time), seed)


class _ListSampler(PathSampler):
    def __init__(self, paths: int, seed: int) -> None:
        self._start(paths, 1, seed, batch=0)


def grid_cells(columns: int, rows: int) -> np.ndarray:
    """By [corner, cell], for nodes that are numbered row by row."""
    first = np.arange(columns * rows, dtype=np.uint32).reshape(rows, columns)[:-1, :-1].ravel()
    return first + np.array([0, 1, columns, columns + 1], np.uint32)[:, None]


def lattices(
    grids: Sequence[tuple[Transport, LatticeSampler]],
    sensor: Sensor,
    can_move: Callable[[Vertex], mi.Bool],
) -> tuple[Lattice | None, Lattice | None]:
    """The cells whose light meets a surface that `can_move`, and the cells whose light does not.

    A path of the first kind is taken up just before that surface, so a step skips all that lies
    before it. Cells whose light meets no glass or mirror at all are in neither.
    """
    moving, fixed, flux = [], [], np.zeros(grids[0][0].max_depth + 1)
    for transport, sampler in grids:
        trail = _followed(transport, sampler, sensor, can_move)
        corners = grid_cells(sampler.columns, sampler.rows)
        meets, lengths = trail.meets.numpy(), (trail.last_depth - trail.start.skipped).numpy()
        flux += np.bincount(lengths, trail.seen.numpy() * (meets == _MOVING), len(flux))
        meets = meets.astype(np.uint8)[corners].max(axis=0)
        moving.append((trail.start, corners[:, meets == _MOVING]))
        fixed.append((trail.start, corners[:, meets == _FIXED]))
    # A few paths that are trapped in the glass would hold up their whole packets.
    usual = int(np.searchsorted(np.cumsum(flux), (1 - _LONG_PATHS) * flux.sum()))
    return _joined(moving, max(usual, 2)), _joined(fixed, len(flux))


@dataclass
class _Trail:
    start: Nodes
    meets: mi.UInt32
    """Nothing that turns it, only `_FIXED` surfaces, or a `_MOVING` one."""
    last_depth: mi.UInt32
    seen: mi.Float
    """The flux that it brings to the sensor."""


def _followed(
    transport: Transport,
    sampler: LatticeSampler,
    sensor: Sensor,
    can_move: Callable[[Vertex], mi.Bool],
) -> _Trail:
    bounds = FilmBounds(sensor.film)

    def visit(trail: _Trail, vertex: Vertex, _: Step) -> _Trail:
        arrival, ray = vertex.arrival, vertex.arrival.ray
        takes_up = can_move(vertex) & (trail.meets < _MOVING)
        # The way there is traced again, but as if it did not absorb.
        here = Nodes(ray.o, ray.d, ray.time, vertex.flux, arrival.depth - 1, arrival.is_coherent)
        meets = dr.maximum(trail.meets, dr.select(arrival.depth > 1, mi.UInt32(_FIXED), 0))
        seen = connection_from(sensor, vertex, transport.scene)
        is_seen = (seen.importance > 0) & bounds.catches(seen.position)
        return _Trail(
            dr.select(takes_up, here, trail.start),
            dr.select(takes_up, _MOVING, meets),
            arrival.depth,
            dr.select(is_seen, dr.sum(vertex.flux), 0),
        )

    ray, flux = transport.source.emit(sampler.emission())
    emitted = Nodes(ray.o, ray.d, ray.time, flux, mi.UInt32(0), mi.Bool(True))
    start = _Trail(emitted, mi.UInt32(0), mi.UInt32(0), mi.Float(0))
    trail = walk(transport, sampler, visit, dr.copy(start))
    trail.start.flux *= sampler.share
    trail.seen = dr.select(dr.isfinite(trail.seen), trail.seen * sampler.share, 0)
    dr.eval(trail)
    return trail


def _joined(parts: Sequence[tuple[Nodes, np.ndarray]], depth: int) -> Lattice | None:
    """One lattice of these cells, with only the nodes that they use."""
    chosen, cells, count = [], [], 0
    for nodes, corners in (part for part in parts if part[1].size):
        is_used = np.zeros(dr.width(nodes), bool)
        is_used[corners] = True
        cells.append(
            np.ascontiguousarray((np.cumsum(is_used) + count - 1).astype(np.uint32)[corners])
        )
        chosen.append((nodes, mi.UInt32(np.flatnonzero(is_used).astype(np.uint32)), count))
        count += int(is_used.sum())
    if not count:
        return None
    joined = dr.zeros(Nodes, count)
    for nodes, indices, first in chosen:
        places = dr.arange(mi.UInt32, len(indices)) + dr.opaque(mi.UInt32, first)
        dr.scatter(joined, dr.gather(Nodes, nodes, indices), places)
        dr.eval(joined)
    return Lattice(
        joined, tuple(map(mi.UInt32, np.concatenate(cells, axis=1, dtype=np.uint32))), depth
    )
