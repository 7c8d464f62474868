"""The adjoint pass: differentiate the kept connection, then replay the path that led to it.

Each vertex opens an AD scope of its own and drops it, so memory does not grow with depth.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi

from . import tangents
from .branching import where
from .detectors import Detector
from .freedom import Freedom
from .primal import Kept, Primal
from .randomness import PathSampler
from .scattering import scatter, scattered_towards
from .walk import LEAST_WEIGHT, Step, Transport, Vertex, walk
from .world import Surface, is_on


@dataclass
class _Sensitivity:
    """Derivatives of the loss, for one path."""

    log_flux: mi.Spectrum
    pivot: mi.Vector3f


def backpropagate(
    transport: Transport,
    detector: Detector,
    freedom: Freedom,
    sampler: PathSampler,
    primal: Primal,
    adjoint: mi.Float,
) -> mi.Bool:
    """Add each path's share to the parameters' gradients. Returns the paths that are not finite"""
    kept = primal.connection.item
    scale = primal.connection.inverse_probability()
    is_finite = primal.is_finite & _is_finite(
        *(v for t in kept.history.pivot.item.tangents for v in vars(t).values())
    )
    active = primal.connection.is_filled() & is_finite
    sensitivity = transport.world.at_surface(
        kept.hit,
        active,
        partial(_through_connection, detector, sampler, kept, adjoint, scale),
        _Sensitivity(mi.Spectrum(0), mi.Vector3f(0)),
    )
    is_finite &= _is_finite(sensitivity.log_flux, sensitivity.pivot)
    active &= is_finite

    def visit(_: tuple[()], vertex: Vertex, step: Step) -> tuple[()]:
        is_free = step.active & is_on(vertex.hit, freedom.bending + freedom.tinting)
        is_pivot = vertex.depth == kept.history.pivot.item.depth
        here = _Sensitivity(sensitivity.log_flux, dr.select(is_pivot, sensitivity.pivot, 0))
        through = partial(_through_vertex, freedom, vertex, step, here)
        transport.world.at_surface(vertex.hit, is_free, through, None)
        return ()

    if freedom.emitting:
        where(active, lambda: _through_emission(transport, sampler, sensitivity.log_flux))
    if freedom.bending or freedom.tinting:
        walk(transport, sampler, visit, (), dr.select(active, kept.history.last_free_depth, 0))
    return ~is_finite


def _through_connection(
    detector: Detector,
    sampler: PathSampler,
    kept: Kept,
    adjoint: mi.Float,
    scale: mi.Float,
    surface: Surface,
) -> _Sensitivity:
    ray, flux, active = mi.Ray3f(kept.ray), mi.Spectrum(kept.flux), mi.Bool(True)
    with dr.resume_grad():
        dr.enable_grad(flux)
        if kept.history.pivot.item.tangents:
            dr.enable_grad(ray.o, ray.d)
        si = surface(ray)
        sample = sampler.vertex(kept.depth)
        vertex = Vertex(kept.depth, kept.ray, kept.hit, si, flux, sample, active, active)
        connection = detector.connect(vertex)
        values = detector.channels(flux * connection.response, ray.wavelengths)
        _backward(scale * detector.pixels.weigh(adjoint, connection.position, values))
        origin, direction, log_flux = dr.grad(ray.o), dr.grad(ray.d), dr.grad(flux) * kept.flux

    pivot = kept.history.pivot
    along = [
        dr.dot(origin, t.origin) + dr.dot(direction, t.direction) + dr.dot(log_flux, t.log_flux)
        for t in pivot.item.tangents
    ]
    return _Sensitivity(log_flux, mi.Vector3f(along or 0) * pivot.inverse_probability())


def _through_vertex(
    freedom: Freedom, vertex: Vertex, step: Step, sensitivity: _Sensitivity, surface: Surface
) -> None:
    sampled = step.scattering
    # A free rough or diffuse material is evaluated along the fixed direction, since sampling
    # does not differentiate its choice of lobe.
    detached = is_on(vertex.hit, freedom.tinting) & ~sampled.is_specular
    with dr.resume_grad():
        si = surface(vertex.ray)
        scattering = scatter(si, vertex.sample, ~detached)
        direction = dr.select(detached, sampled.direction, scattering.direction)
        log_weight = scattering.weight / dr.maximum(sampled.weight, LEAST_WEIGHT)
        # A specular lobe's share of the light lies partly in the odds of choosing it.
        has_odds = sampled.is_specular & (sampled.pdf > 0) & ~is_on(vertex.hit, freedom.masked)
        log_weight += dr.select(has_odds, scattering.pdf / sampled.pdf, 0)
        if freedom.tinting:
            value = scattered_towards(si, sampled.direction, detached)
            floored = dr.maximum(dr.detach(value), LEAST_WEIGHT * sampled.pdf)
            log_weight = dr.select(detached, value / floored, log_weight)
        loss = dr.dot(sensitivity.log_flux, log_weight)
        if freedom.bending:
            loss += dr.dot(sensitivity.pivot, tangents.coordinates(si.t, direction))
        _backward(loss)


def _through_emission(transport: Transport, sampler: PathSampler, log_flux: mi.Spectrum) -> None:
    with dr.resume_grad():
        _, power = transport.source.emit(sampler.emission())
        _backward(dr.dot(log_flux, power / dr.maximum(dr.detach(power), LEAST_WEIGHT)))


def _backward(loss: mi.Float) -> None:
    dr.backward_from(loss, flags=dr.ADFlag.Default | dr.ADFlag.AllowNoGrad)


def _is_finite(*arrays: dr.ArrayBase) -> mi.Bool:
    return dr.isfinite(sum((dr.sum(array) for array in arrays), mi.Float(0)))
