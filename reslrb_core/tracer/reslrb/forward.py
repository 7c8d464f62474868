"""Forward mode: the derivative of the image along the parameters' tangents.

A path carries one tangent, to which each free vertex adds its own part, and every connection splats
its derivative. So nothing is chosen at random, and nothing is replayed.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TypeVar

import drjit as dr
import mitsuba as mi

from .. import volumes
from ..path import Step, Transport, Vertex, walk
from ..sampler import PathSampler
from ..scene import Surface
from ..sensors.base import Sensor, connection_from
from . import tangents, terms
from .active import ActiveParams
from .tangents import Tangent

Tree = TypeVar("Tree")


def propagate(
    transport: Transport,
    sensor: Sensor,
    active_params: ActiveParams,
    sampler: PathSampler,
    buffer: mi.Float,
) -> mi.Bool:
    """Add each path's derivative to the film's `buffer`. Returns the paths that are not finite."""
    scene, still = transport.scene, mi.Vector3f(0)
    shift, log_power = mi.Point3f(0), mi.Spectrum(0)
    if active_params.emitting:
        with dr.resume_grad():
            shift, log_power = derivative(terms.emission(transport, active_params, sampler))

    def visit(
        state: tuple[Tangent, mi.Bool], vertex: Vertex, step: Step
    ) -> tuple[Tangent, mi.Bool]:
        (tangent, is_finite), hit = state, vertex.arrival.hit
        if active_params.lamps_move:
            moved = tangent + tangents.of_lamp(vertex, mi.Vector3f(shift))
            tangent = dr.select(vertex.arrival.depth == 1, moved, tangent)
        is_seen = connection_from(sensor, vertex, scene).importance > 0
        splat = partial(_splat, transport, sensor, buffer, tangent, vertex)
        is_finite = scene.at_surface(hit, is_seen & is_finite, splat, is_finite)

        if active_params.has_pivots:
            push = partial(tangents.push, transport, active_params, tangent, vertex, step)
            tangent = scene.at_surface(hit, step.goes_on, push, tangent)
        if active_params.attached or active_params.detached:
            add = partial(_with_own_part, transport, active_params, tangent, vertex, step)
            tangent = scene.at_surface(
                hit, step.goes_on & active_params.includes(hit), add, tangent
            )
        return tangent, is_finite & step.is_finite()

    start = dr.copy((Tangent(still, still, log_power), mi.Bool(True)))
    return ~walk(transport, sampler, visit, start)[1]


def derivative(outputs: Tree) -> Tree:
    """Along the tangents that are set. Those of the parameters stay, for the next vertex."""
    return dr.forward_to(outputs, flags=dr.ADFlag.ClearEdges | dr.ADFlag.AllowNoGrad)


def _splat(
    transport: Transport,
    sensor: Sensor,
    buffer: mi.Float,
    tangent: Tangent,
    vertex: Vertex,
    surface: Surface,
) -> mi.Bool:
    arrival = vertex.arrival
    ray, flux = mi.Ray3f(arrival.ray), mi.Spectrum(vertex.flux)
    with dr.resume_grad():
        dr.enable_grad(ray.o, ray.d, flux)
        dr.set_grad(ray.o, tangent.origin)
        dr.set_grad(ray.d, tangent.direction)
        dr.set_grad(flux, vertex.flux * tangent.log_flux)
        if transport.volumes:
            depth = volumes.optical_depth(transport.volumes, arrival.passages, ray.wavelengths)
            flux = flux * (1 - depth + dr.detach(depth))
        splat = terms.splat(transport, sensor, replace(vertex, si=surface(ray), flux=flux))
        motion, changes = derivative(splat)
    position, values = dr.detach(splat)
    is_finite = dr.isfinite(dr.sum(motion) + sum(changes) + sum(values))
    position = dr.select(is_finite, position, -1e6)
    sensor.film.splat(buffer, position, changes)
    sensor.film.splat_motion(buffer, position, motion, values)
    return is_finite


def _with_own_part(
    transport: Transport,
    active_params: ActiveParams,
    tangent: Tangent,
    vertex: Vertex,
    step: Step,
    surface: Surface,
) -> Tangent:
    arrival, held = vertex.arrival, terms.is_held(active_params, vertex, step)
    with dr.resume_grad():
        si = surface(arrival.ray)
        scattering = terms.scattering(transport, active_params, replace(vertex, si=si), step, held)
        slide, (turn, log_weight) = derivative((si.t, scattering))
    log_weight -= transport.absorption_before(arrival) * slide
    return tangent + Tangent(arrival.ray.d * slide, turn, log_weight)
