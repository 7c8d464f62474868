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
    nodes, reaches, cells, count = [], [], [], 0
    for transport, sampler in grids:
        found, reach = _followed(transport, sampler, can_move)
        nodes.append(found)
        reaches.append(reach)
        cells.append(grid_cells(sampler.columns, sampler.rows) + np.uint32(count))
        count += len(reach)
    joined = Nodes(*(dr.concat(parts, axis=-1) for parts in zip(*map(_fields, nodes), strict=True)))
    corners = np.concatenate(cells, axis=1)
    reach = np.concatenate(reaches)[corners].max(axis=0)
    return _part(joined, corners[:, reach == _MOVES]), _part(joined, corners[:, reach == _TURNS])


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


def _fields(nodes: Nodes) -> list[dr.ArrayBase]:
    return list(vars(nodes).values())


def _part(nodes: Nodes, corners: np.ndarray) -> Lattice | None:
    if not corners.size:
        return None
    is_used = np.zeros(dr.width(nodes.time), bool)
    is_used[corners] = True
    numbers = np.cumsum(is_used, dtype=np.uint32) - np.uint32(1)
    kept = dr.gather(Nodes, nodes, mi.UInt32(np.flatnonzero(is_used).astype(np.uint32)))
    lattice = Lattice(kept, tuple(mi.UInt32(numbers[each]) for each in corners))
    dr.eval(lattice.nodes)
    return lattice
