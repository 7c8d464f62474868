"""The primal pass: each path keeps one of its connections, and one free vertex before it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import drjit as dr
import mitsuba as mi

from ..path import Arrival, Step, Transport, Vertex, walk
from ..sampler import PathSampler
from ..sensors.base import Sensor, connection_from
from . import tangents
from .active import ActiveParams
from .reservoir import Reservoir


@dataclass
class Pivot:
    depth: mi.UInt32
    """Zero for the lamp."""
    tangents: tangents.Tangents


@dataclass
class History:
    """What the replay needs to know of the vertices before a connection."""

    pivot: Reservoir[Pivot]
    last_free_depth: mi.UInt32


@dataclass
class Kept:
    """A connection, and the path up to it."""

    arrival: Arrival
    flux: mi.Spectrum
    position: mi.Point2f
    value: mi.Spectrum
    history: History


@dataclass
class Primal:
    connection: Reservoir[Kept]
    first_free: Arrival
    """Nothing before it has a gradient, so the replay starts here."""
    is_finite: mi.Bool


def primal_pass(
    transport: Transport, sensor: Sensor, active_params: ActiveParams, sampler: PathSampler
) -> Primal:
    def visit(state: tuple[Primal, History], vertex: Vertex, step: Step) -> tuple[Primal, History]:
        (primal, history), arrival = state, vertex.arrival
        if active_params.lamps_move:
            pivot = dr.select(arrival.depth == 1, _lamp_as_pivot(vertex), history.pivot)
            history = replace(history, pivot=pivot)
        connection = connection_from(sensor, vertex, transport.scene)
        value = vertex.flux * connection.response
        candidate = Kept(arrival, vertex.flux, connection.position, value, history)
        # w_i of equation (1).
        weight = dr.sum(vertex.flux) * connection.importance
        is_free = active_params.includes(arrival.hit)
        primal = Primal(
            primal.connection.offered(candidate, weight, vertex.sample.connection),
            dr.select(is_free & (history.last_free_depth == 0), arrival, primal.first_free),
            primal.is_finite & dr.isfinite(weight) & step.is_finite(),
        )
        return primal, History(
            _next_pivot(history.pivot, transport, active_params, vertex, step),
            dr.select(is_free, arrival.depth, history.last_free_depth),
        )

    return walk(transport, sampler, visit, _start(transport, active_params))[0]


def _start(transport: Transport, active_params: ActiveParams) -> tuple[Primal, History]:
    nowhere = partial(Arrival.nowhere, len(transport.volumes))
    unused: tangents.Tangents = ()
    if active_params.has_pivots:
        unused = tangents.leaving(mi.Vector3f(0), mi.Vector3f(0, 0, 1), mi.Spectrum(0))
    history = History(Reservoir.empty(Pivot(mi.UInt32(0), unused)), mi.UInt32(0))
    nothing = Kept(nowhere(), mi.Spectrum(0), mi.Point2f(0), mi.Spectrum(0), history)
    # A copy, since no two variables of a loop may be the same object.
    return dr.copy((Primal(Reservoir.empty(nothing), nowhere(), mi.Bool(True)), history))


def _lamp_as_pivot(first: Vertex) -> Reservoir[Pivot]:
    axes = mi.Vector3f(1, 0, 0), mi.Vector3f(0, 1, 0), mi.Vector3f(0, 0, 1)
    shifts = tuple(tangents.of_lamp(first, axis) for axis in axes)
    return Reservoir(Pivot(mi.UInt32(0), shifts), mi.Float(1), mi.Float(1))


def _next_pivot(
    pivot: Reservoir[Pivot],
    transport: Transport,
    active_params: ActiveParams,
    vertex: Vertex,
    step: Step,
) -> Reservoir[Pivot]:
    """Carry the pivot's tangents past this vertex, or let the vertex take its place."""
    if not active_params.has_pivots:
        return pivot
    arrival, old = vertex.arrival, pivot.item.tangents
    push = partial(tangents.pushed, transport, active_params, old, vertex, step)
    moved = transport.scene.at_surface(arrival.hit, step.goes_on & pivot.is_filled(), push, old)
    pivot = Reservoir(Pivot(pivot.item.depth, moved), pivot.weight, pivot.total)
    absorption = transport.absorption_before(arrival)
    fresh = Pivot(
        arrival.depth, tangents.leaving(arrival.ray.d, step.scattering.direction, absorption)
    )
    # Only where the surface moves: a pivot on a slab's flat back would add nothing but variance.
    weight = dr.select(active_params.moves(arrival.hit), 1.0, 0.0)
    return pivot.offered(fresh, weight, vertex.sample.pivot)
