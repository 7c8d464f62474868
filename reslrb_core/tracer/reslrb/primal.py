"""The primal pass: each path keeps one of its connections, and one free vertex before it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi

from ..path import Arrival, Step, Transport, Vertex, walk
from ..sampler import PathSampler
from ..scene import Scene, is_on
from ..sensors.base import Sensor, connection_from
from . import tangents
from .active import ActiveParams
from .reservoir import Reservoir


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
    arrival: Arrival
    flux: mi.Spectrum
    history: History


@dataclass
class Primal:
    connection: Reservoir[Kept]
    history: History
    first_free: Arrival
    """Nothing before it has a gradient, so the replay starts here."""
    is_finite: mi.Bool


def primal_pass(
    transport: Transport, sensor: Sensor, active_params: ActiveParams, sampler: PathSampler
) -> Primal:
    def visit(state: Primal, vertex: Vertex, step: Step) -> Primal:
        arrival, history = vertex.arrival, state.history
        weight = dr.sum(vertex.flux) * connection_from(sensor, vertex).importance
        candidate = Kept(arrival, vertex.flux, history)
        is_free = active_params.includes(arrival.hit)
        return Primal(
            state.connection.offered(candidate, weight, vertex.sample.connection),
            History(
                _next_pivot(history.pivot, transport.scene, active_params, vertex, step),
                dr.select(is_free, arrival.depth, history.last_free_depth),
            ),
            dr.select(is_free & (history.last_free_depth == 0), arrival, state.first_free),
            state.is_finite & dr.isfinite(weight + dr.sum(step.scattering.weight)),
        )

    return walk(transport, sampler, visit, _start(active_params))


def _start(active_params: ActiveParams) -> Primal:
    unused = (
        tangents.leaving(mi.Vector3f(0), mi.Vector3f(0, 0, 1)) if active_params.attached else ()
    )
    history = History(Reservoir.empty(Pivot(mi.UInt32(0), unused)), mi.UInt32(0))
    nothing = Kept(Arrival.nowhere(), mi.Spectrum(0), history)
    # A copy, since no two variables of a loop may be the same object.
    return dr.copy(Primal(Reservoir.empty(nothing), history, Arrival.nowhere(), mi.Bool(True)))


def _next_pivot(
    pivot: Reservoir[Pivot], scene: Scene, active_params: ActiveParams, vertex: Vertex, step: Step
) -> Reservoir[Pivot]:
    """Carry the pivot's tangents past this vertex, or let the vertex take its place."""
    if not active_params.attached:
        return pivot
    arrival, old = vertex.arrival, pivot.item.tangents
    push = partial(tangents.pushed, old, vertex)
    moved = scene.at_surface(arrival.hit, step.goes_on & pivot.is_filled(), push, old)
    pivot = Reservoir(Pivot(pivot.item.depth, moved), pivot.weight, pivot.total)
    fresh = Pivot(arrival.depth, tangents.leaving(arrival.ray.d, step.scattering.direction))
    weight = dr.select(is_on(arrival.hit, active_params.attached), 1.0, 0.0)
    return pivot.offered(fresh, weight, vertex.sample.pivot)
