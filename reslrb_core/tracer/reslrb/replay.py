"""The adjoint pass: differentiate the kept connection, then replay the path that led to it.

Each vertex opens an AD scope of its own and drops it, so memory does not grow with depth.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import drjit as dr
import mitsuba as mi

from .. import volumes
from ..branching import where
from ..path import Arrival, Step, Transport, Vertex, walk
from ..sampler import PathSampler
from ..scene import Surface
from ..sensors.base import Sensor
from . import tangents, terms
from .active import ActiveParams
from .primal import Kept, Primal
from .reservoir import Reservoir

Adjoint = Callable[[mi.Point2f, list[mi.Float]], mi.Float]
"""What a splat at this position, with these values, adds to the loss to first order."""


@dataclass
class _Sensitivity:
    """Derivatives of the loss, for one path."""

    log_flux: mi.Spectrum
    pivot: mi.Vector3f
    """By the slide and the two turns of `tangents.leaving`, or by the lamp's position."""

    def at(self, is_pivot: mi.Bool) -> _Sensitivity:
        return _Sensitivity(self.log_flux, dr.select(is_pivot, self.pivot, 0))


def backpropagate(
    transport: Transport,
    sensor: Sensor,
    active_params: ActiveParams,
    sampler: PathSampler,
    primal: Primal,
    weigh: Adjoint,
) -> mi.Bool:
    """Add each path's share to the parameters' gradients. Returns the paths that are not finite."""
    kept = primal.connection.item
    pivot, last_depth = kept.history.pivot.item, kept.history.last_free_depth
    is_finite = primal.is_finite & _are_finite(v for t in pivot.tangents for v in vars(t).values())
    sensitivity = transport.scene.at_surface(
        kept.arrival.hit,
        primal.connection.is_filled() & is_finite,
        partial(_through_connection, transport, sensor, sampler, primal.connection, weigh),
        _Sensitivity(mi.Spectrum(0), mi.Vector3f(0)),
    )
    is_finite &= _are_finite(vars(sensitivity).values())
    active = primal.connection.is_filled() & is_finite

    def visit(_: tuple[()], vertex: Vertex, step: Step) -> tuple[()]:
        hit, here = vertex.arrival.hit, sensitivity.at(vertex.arrival.depth == pivot.depth)
        through = partial(_through_vertex, transport, active_params, vertex, step, here)
        transport.scene.at_surface(hit, active_params.includes(hit), through, None)
        return ()

    if active_params.emitting:
        at_lamp = sensitivity.at(pivot.depth == 0)
        where(active, lambda: _through_emission(transport, active_params, sampler, at_lamp))
    if transport.volumes and active_params.absorbing:
        where(active, lambda: _through_volumes(transport, kept.arrival, sensitivity.log_flux))
    if active_params.attached or active_params.detached:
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
    transport: Transport,
    sensor: Sensor,
    sampler: PathSampler,
    reservoir: Reservoir[Kept],
    weigh: Adjoint,
    surface: Surface,
) -> _Sensitivity:
    kept, pivot = reservoir.item, reservoir.item.history.pivot
    ray, flux = mi.Ray3f(kept.arrival.ray), mi.Spectrum(kept.flux)
    with dr.resume_grad():
        dr.enable_grad(flux)
        if pivot.item.tangents:
            dr.enable_grad(ray.o, ray.d)
        sample = sampler.vertex(kept.arrival.depth)
        vertex = Vertex(kept.arrival, surface(ray), flux, sample)
        loss = weigh(*terms.splat(transport, sensor, vertex))
        # Equation (1): (W / w_I) l(u_I, C_I).
        backward_from(loss * reservoir.inverse_probability())
        origin, direction, log_flux = dr.grad(ray.o), dr.grad(ray.d), dr.grad(flux) * kept.flux

    # dl/dq of equation (4), by the chain rule through the tangents of equation (3).
    along = [
        dr.dot(origin, t.origin) + dr.dot(direction, t.direction) + dr.dot(log_flux, t.log_flux)
        for t in pivot.item.tangents
    ]
    return _Sensitivity(log_flux, mi.Vector3f(along or 0) * pivot.inverse_probability())


def _through_vertex(
    transport: Transport,
    active_params: ActiveParams,
    vertex: Vertex,
    step: Step,
    sensitivity: _Sensitivity,
    surface: Surface,
) -> None:
    held = terms.is_held(active_params, vertex, step)
    with dr.resume_grad():
        vertex = replace(vertex, si=surface(vertex.arrival.ray))
        direction, log_weight = terms.scattering(transport, active_params, vertex, step, held)
        # Equation (2): (dl/d log C_I) d log f_k.
        loss = dr.dot(sensitivity.log_flux, log_weight)
        if active_params.attached:
            # Equation (4): (dl/dq) . dq. The sensitivity is zero at all vertices but the pivot.
            loss += dr.dot(sensitivity.pivot, tangents.coordinates(vertex.si.t, direction))
        backward_from(loss)


def _through_emission(
    transport: Transport,
    active_params: ActiveParams,
    sampler: PathSampler,
    sensitivity: _Sensitivity,
) -> None:
    with dr.resume_grad():
        origin, log_power = terms.emission(transport, active_params, sampler)
        backward_from(dr.dot(sensitivity.log_flux, log_power) + dr.dot(sensitivity.pivot, origin))


def _through_volumes(transport: Transport, arrival: Arrival, log_flux: mi.Spectrum) -> None:
    with dr.resume_grad():
        depth = volumes.optical_depth(transport.volumes, arrival.passages, arrival.ray.wavelengths)
        backward_from(-dr.dot(log_flux, depth))


def _are_finite(arrays: Iterable[dr.ArrayBase]) -> mi.Bool:
    return dr.isfinite(sum((dr.sum(array) for array in arrays), mi.Float(0)))
