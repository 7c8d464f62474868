"""The adjoint pass: differentiate the kept connection, then replay the path that led to it.

Each vertex opens an AD scope of its own and drops it, so memory does not grow with depth.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import drjit as dr
import mitsuba as mi

from . import tangents
from .branching import where
from .detectors import Detector
from .freedom import Freedom
from .primal import Kept, Primal
from .randomness import PathSampler
from .reservoir import Reservoir
from .scattering import scatter, scattered_towards
from .walk import LEAST_WEIGHT, Step, Transport, Vertex, walk
from .world import Surface, is_on


@dataclass
class _Sensitivity:
    """Derivatives of the loss, for one path."""

    log_flux: mi.Spectrum
    pivot: mi.Vector3f
    """By the slide and the two turns of `tangents.leaving`."""


def backpropagate(
    transport: Transport,
    detector: Detector,
    freedom: Freedom,
    sampler: PathSampler,
    primal: Primal,
    adjoint: mi.Float,
) -> mi.Bool:
    """Add each path's share to the parameters' gradients. Returns the paths that are not finite."""
    kept = primal.connection.item
    pivot, last_depth = kept.history.pivot.item, kept.history.last_free_depth
    is_finite = primal.is_finite & _are_finite(v for t in pivot.tangents for v in vars(t).values())
    sensitivity = transport.world.at_surface(
        kept.arrival.hit,
        primal.connection.is_filled() & is_finite,
        partial(_through_connection, detector, sampler, primal.connection, adjoint),
        _Sensitivity(mi.Spectrum(0), mi.Vector3f(0)),
    )
    is_finite &= _are_finite(vars(sensitivity).values())
    active = primal.connection.is_filled() & is_finite

    def visit(_: tuple[()], vertex: Vertex, step: Step) -> tuple[()]:
        hit, is_pivot = vertex.arrival.hit, vertex.arrival.depth == pivot.depth
        here = _Sensitivity(sensitivity.log_flux, dr.select(is_pivot, sensitivity.pivot, 0))
        through = partial(_through_vertex, freedom, vertex, step, here)
        transport.world.at_surface(hit, freedom.includes(hit), through, None)
        return ()

    if freedom.emitting:
        where(active, lambda: _through_emission(transport, sampler, sensitivity.log_flux))
    if freedom.bending or freedom.tinting:
        first_depth = dr.select(active & (last_depth > 0), primal.first_free.depth, 0)
        walk(
            transport,
            sampler,
            visit,
            (),
            (replace(primal.first_free, depth=first_depth), last_depth),
        )
    return ~is_finite


def backward_from(loss: mi.Float) -> None:
    """A loss that no parameter touches is no fault here: most vertices are not free."""
    dr.backward_from(loss, flags=dr.ADFlag.Default | dr.ADFlag.AllowNoGrad)


def _through_connection(
    detector: Detector,
    sampler: PathSampler,
    reservoir: Reservoir[Kept],
    adjoint: mi.Float,
    surface: Surface,
) -> _Sensitivity:
    kept, pivot = reservoir.item, reservoir.item.history.pivot
    ray, flux = mi.Ray3f(kept.arrival.ray), mi.Spectrum(kept.flux)
    with dr.resume_grad():
        dr.enable_grad(flux)
        if pivot.item.tangents:
            dr.enable_grad(ray.o, ray.d)
        sample = sampler.vertex(kept.arrival.depth)
        connection = detector.connect(Vertex(kept.arrival, surface(ray), flux, sample))
        values = detector.channels(flux * connection.response, ray.wavelengths)
        loss = detector.pixels.weigh(adjoint, connection.position, values)
        backward_from(loss * reservoir.inverse_probability())
        origin, direction, log_flux = dr.grad(ray.o), dr.grad(ray.d), dr.grad(flux) * kept.flux

    along = [
        dr.dot(origin, t.origin) + dr.dot(direction, t.direction) + dr.dot(log_flux, t.log_flux)
        for t in pivot.item.tangents
    ]
    return _Sensitivity(log_flux, mi.Vector3f(along or 0) * pivot.inverse_probability())


def _through_vertex(
    freedom: Freedom, vertex: Vertex, step: Step, sensitivity: _Sensitivity, surface: Surface
) -> None:
    sampled, hit = step.scattering, vertex.arrival.hit
    # A free rough or diffuse material is evaluated along the fixed direction, since sampling
    # does not differentiate its choice of lobe.
    detached = is_on(hit, freedom.tinting) & ~sampled.is_specular
    # A specular lobe's share of the light lies partly in the odds of choosing it.
    has_odds = sampled.is_specular & (sampled.pdf > 0) & ~is_on(hit, freedom.masked)
    with dr.resume_grad():
        si = surface(vertex.arrival.ray)
        scattering = scatter(si, vertex.sample, ~detached)
        direction = dr.select(detached, sampled.direction, scattering.direction)
        log_weight = scattering.weight / dr.maximum(sampled.weight, LEAST_WEIGHT)
        log_weight += dr.select(has_odds, scattering.pdf / sampled.pdf, 0)
        if freedom.tinting:
            value = scattered_towards(si, sampled.direction, detached)
            floored = dr.maximum(dr.detach(value), LEAST_WEIGHT * sampled.pdf)
            log_weight = dr.select(detached, value / floored, log_weight)
        loss = dr.dot(sensitivity.log_flux, log_weight)
        if freedom.bending:
            loss += dr.dot(sensitivity.pivot, tangents.coordinates(si.t, direction))
        backward_from(loss)


def _through_emission(transport: Transport, sampler: PathSampler, log_flux: mi.Spectrum) -> None:
    with dr.resume_grad():
        _, power = transport.source.emit(sampler.emission())
        backward_from(dr.dot(log_flux, power / dr.maximum(dr.detach(power), LEAST_WEIGHT)))


def _are_finite(arrays: Iterable[dr.ArrayBase]) -> mi.Bool:
    return dr.isfinite(sum((dr.sum(array) for array in arrays), mi.Float(0)))
