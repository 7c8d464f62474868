"""The primal pass: each path keeps one of its connections, and one free vertex before it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi

from . import tangents
from .detectors import Detector, connection_from
from .freedom import Freedom
from .randomness import PathSampler
from .reservoir import Reservoir
from .walk import Step, Transport, Vertex, walk
from .world import is_on


@dataclass
class Pivot:
    depth: mi.UInt32
    tangents: tangents.Tangents


@dataclass
class History:
    """What the replay needs to know of the vertices before a connection."""

    pivot: Reservoir[Pivot]
    last_free_depth: mi.UInt32


@dataclass
class Kept:
    depth: mi.UInt32
    ray: mi.Ray3f
    hit: mi.PreliminaryIntersection3f
    flux: mi.Spectrum
    history: History


@dataclass
class Primal:
    connection: Reservoir[Kept]
    history: History
    is_finite: mi.Bool


def primal_pass(
    transport: Transport, detector: Detector, freedom: Freedom, sampler: PathSampler
) -> Primal:
    def visit(state: Primal, vertex: Vertex, step: Step) -> Primal:
        weight = dr.sum(vertex.flux) * connection_from(detector, vertex).importance
        candidate = Kept(vertex.depth, vertex.ray, vertex.hit, vertex.flux, state.history)
        return Primal(
            state.connection.offered(candidate, weight, vertex.sample.connection),
            _extended(state.history, transport, freedom, vertex, step),
            state.is_finite & dr.isfinite(weight + dr.sum(step.scattering.weight)),
        )

    return walk(transport, sampler, visit, _start(freedom))


def _start(freedom: Freedom) -> Primal:
    def no_history() -> History:
        unused = tangents.leaving(mi.Vector3f(0), mi.Vector3f(0, 0, 1)) if freedom.bending else ()
        return History(Reservoir.empty(Pivot(mi.UInt32(0), dr.copy(unused))), mi.UInt32(0))

    ray, hit = dr.zeros(mi.Ray3f), dr.zeros(mi.PreliminaryIntersection3f)
    nothing = Kept(mi.UInt32(0), ray, hit, mi.Spectrum(0), no_history())
    return Primal(Reservoir.empty(nothing), no_history(), mi.Bool(True))


def _extended(
    history: History, transport: Transport, freedom: Freedom, vertex: Vertex, step: Step
) -> History:
    bends = is_on(vertex.hit, freedom.bending)
    is_free = bends | is_on(vertex.hit, freedom.tinting)
    last_free_depth = dr.select(is_free, vertex.depth, history.last_free_depth)
    pivot = history.pivot
    if freedom.bending:
        old, follows_pivot = pivot.item.tangents, step.active & pivot.is_filled()
        push = partial(tangents.pushed, old, vertex)
        moved = transport.world.at_surface(vertex.hit, follows_pivot, push, old)
        fresh = Pivot(vertex.depth, tangents.leaving(vertex.ray.d, step.scattering.direction))
        pivot = Reservoir(Pivot(pivot.item.depth, moved), pivot.weight, pivot.total)
        pivot = pivot.offered(fresh, dr.select(bends, 1.0, 0.0), vertex.sample.pivot)
    return History(pivot, last_free_depth)
