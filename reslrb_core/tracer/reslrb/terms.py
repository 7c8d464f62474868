"""The parts of a path as functions of the parameters. Both modes of AD differentiate these.

Call them where gradients are resumed. A "log" is f / detach(f), whose derivative is that of log f.
"""

from __future__ import annotations

from typing import cast

import drjit as dr
import mitsuba as mi

from ..emitters import MovingSource
from ..path import LEAST_WEIGHT, Step, Transport, Vertex
from ..sampler import PathSampler
from ..scene import is_on
from ..sensors.base import Sensor
from .active import ActiveParams


def emission(
    transport: Transport, active_params: ActiveParams, sampler: PathSampler
) -> tuple[mi.Point3f, mi.Spectrum]:
    """Where the path starts, and the log of its power. Its first vertex stays where it is."""
    sample = sampler.emission()
    ray, power = transport.source.emit(sample)
    log_power = power / dr.maximum(dr.detach(power), LEAST_WEIGHT)
    ray = dr.detach(ray)
    if not active_params.lamps_move:
        return ray.o, log_power
    hit = transport.scene.intersect(ray, mi.Bool(True), mi.Bool(True))
    distance = dr.select(hit.is_valid(), hit.t, 1)
    origin, irradiance = cast(MovingSource, transport.source).towards(sample, ray, distance)
    return origin, dr.select(irradiance > 0, irradiance / dr.detach(irradiance), log_power)


def is_held(active_params: ActiveParams, vertex: Vertex, step: Step) -> mi.Bool:
    """Whether the vertex's own parameters leave its outgoing direction as it is.

    A free rough or diffuse material does, since sampling does not differentiate its choice of lobe.
    """
    return is_on(vertex.arrival.hit, active_params.detached) & ~step.scattering.is_specular


def scattering(
    transport: Transport,
    active_params: ActiveParams,
    vertex: Vertex,
    step: Step,
    held: mi.Bool,
) -> tuple[mi.Vector3f, mi.Spectrum]:
    """The outgoing direction, which is fixed where it is `held`, and the log of the weight."""
    sampled, si = step.scattering, vertex.si
    # A specular lobe's share of the light lies partly in the pdf of choosing it.
    has_pdf = sampled.is_specular & (sampled.pdf > 0)
    has_pdf &= ~is_on(vertex.arrival.hit, active_params.masked)
    again = transport.scatter(si, vertex.sample, ~held)
    log_weight = again.weight / dr.maximum(sampled.weight, LEAST_WEIGHT)
    log_weight += dr.select(has_pdf, again.pdf / sampled.pdf, 0)
    if active_params.detached or active_params.lamps_move:
        value = transport.scattered_towards(si, sampled.direction, held)
        floored = dr.maximum(dr.detach(value), LEAST_WEIGHT * sampled.pdf)
        log_weight = dr.select(held, value / floored, log_weight)
    return dr.select(held, sampled.direction, again.direction), log_weight


def splat(
    transport: Transport, sensor: Sensor, vertex: Vertex
) -> tuple[mi.Point2f, list[mi.Float]]:
    """What a connection adds to the film, and where."""
    connection, si = sensor.connect(vertex), vertex.si
    value = vertex.flux * connection.response
    if transport.volumes:
        value *= 1 - transport.absorption_before(vertex.arrival) * (si.t - dr.detach(si.t))
    return connection.position, sensor.channels(value, vertex.arrival.ray.wavelengths)
