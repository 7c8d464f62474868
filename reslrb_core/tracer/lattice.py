"""Paths that are kept as rays, with the cells between neighbours that become beams."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from .path import Step, Transport, Vertex, walk
from .sampler import EmissionSample, LatticeSampler, PathSampler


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
    grids: Sequence[tuple[Transport, LatticeSampler]], can_move: Callable[[Vertex], mi.Bool]
) -> tuple[Lattice | None, Lattice | None]:
    """The cells whose light meets a surface that `can_move`, and the cells whose light does not.

    A path of the first kind is taken up just before that surface, so a step skips all that lies
    before it. Cells whose light meets no glass or mirror at all are in neither.
    """
    moving, fixed = [], []
    for transport, sampler in grids:
        nodes, reach = _followed(transport, sampler, can_move)
        corners = grid_cells(sampler.columns, sampler.rows)
        reach = reach[corners].max(axis=0)
        moving.append((nodes, corners[:, reach == _MOVES]))
        fixed.append((nodes, corners[:, reach == _TURNS]))
    return _joined(moving), _joined(fixed)


_TURNS, _MOVES = 1, 2


def _followed(
    transport: Transport, sampler: LatticeSampler, can_move: Callable[[Vertex], mi.Bool]
) -> tuple[Nodes, np.ndarray]:
    def visit(state: tuple[Nodes, mi.UInt32], vertex: Vertex, _: Step) -> tuple[Nodes, mi.UInt32]:
        (start, reach), arrival = state, vertex.arrival
        takes_up = can_move(vertex) & (reach < _MOVES)
        ray, skipped = arrival.ray, arrival.depth - 1
        # The way there is traced again, but as if it did not absorb.
        here = Nodes(ray.o, ray.d, ray.time, vertex.flux, skipped, arrival.is_coherent)
        reach = dr.maximum(reach, dr.select(arrival.depth > 1, mi.UInt32(_TURNS), 0))
        return dr.select(takes_up, here, start), dr.select(takes_up, _MOVES, reach)

    ray, flux = transport.source.emit(sampler.emission())
    emitted = Nodes(ray.o, ray.d, ray.time, flux, mi.UInt32(0), mi.Bool(True))
    nodes, reach = walk(transport, sampler, visit, dr.copy((emitted, mi.UInt32(0))))
    nodes = replace(nodes, flux=nodes.flux * sampler.share)
    dr.eval(nodes, reach)
    return nodes, reach.numpy().astype(np.uint8)


def _joined(parts: Sequence[tuple[Nodes, np.ndarray]]) -> Lattice | None:
    """One lattice of these cells, with only the nodes that they use."""
    chosen, cells, count = [], [], 0
    for nodes, corners in (part for part in parts if part[1].size):
        is_used = np.zeros(dr.width(nodes), bool)
        is_used[corners] = True
        cells.append(np.ascontiguousarray((np.cumsum(is_used) + count - 1).astype(np.uint32)[corners]))
        chosen.append((nodes, mi.UInt32(np.flatnonzero(is_used).astype(np.uint32)), count))
        count += np.count_nonzero(is_used)
    if not count:
        return None
    joined = dr.zeros(Nodes, count)
    for nodes, indices, first in chosen:
        places = dr.arange(mi.UInt32, len(indices)) + dr.opaque(mi.UInt32, first)
        dr.scatter(joined, dr.gather(Nodes, nodes, indices), places)
        dr.eval(joined)
    return Lattice(joined, tuple(map(mi.UInt32, np.concatenate(cells, axis=1, dtype=np.uint32))))
