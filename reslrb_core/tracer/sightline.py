"""Looking along a straight line, through masks, thin panes and absorbing volumes.

The transmittance is a product over the surfaces that the line crosses. One of them is kept at
random and differentiated for all, so that no AD graph passes through the loop.
"""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from . import volumes
from .path import LEAST_WEIGHT, Transport
from .volumes import Passage, Passages


@dataclass(frozen=True)
class Sight:
    end: mi.PreliminaryIntersection3f
    """The surface that stops the line, if any."""
    transmittance: mi.Spectrum
    """Differentiable, but for the line's length."""
    absorption: mi.Spectrum
    """By unit length, at the line's end."""

    def up_to(self, distance: mi.Float) -> mi.Spectrum:
        """The transmittance, differentiable in the `distance` at which the line ends too."""
        return self.transmittance * _unit_with_slope(-self.absorption * distance)


@dataclass
class _March:
    ray: mi.Ray3f
    goes_on: mi.Bool
    end: mi.PreliminaryIntersection3f
    throughput: mi.Spectrum
    passages: Passages
    crossings: mi.UInt32
    kept: mi.PreliminaryIntersection3f
    step_down: mi.Spectrum
    """The absorption before the kept crossing, less that behind it."""
    uniform: mi.Float


def look(
    transport: Transport,
    ray: mi.Ray3f,
    start: Passages,
    depth: mi.UInt32,
    uniform: mi.Float,
    seeks_emitter: bool = False,
) -> Sight:
    """From a vertex at `depth`, in the volumes of `start`. Each crossing counts as one bounce."""
    with dr.suspend_grad():
        found = _march(transport, dr.detach(ray), start, depth, uniform, seeks_emitter)
    has_crossed = found.crossings > 0
    si = found.kept.compute_surface_interaction(ray, mi.RayFlags.All, has_crossed)
    passed = si.bsdf().eval_null_transmission(si, has_crossed)
    log_share = passed / dr.maximum(dr.detach(passed), LEAST_WEIGHT)
    log_share -= found.step_down * dr.select(has_crossed, si.t, 0)

    media, wavelengths = transport.volumes, ray.wavelengths
    transmittance = found.throughput * _unit_with_slope(log_share * mi.Float(found.crossings))
    transmittance *= dr.exp(-volumes.optical_depth(media, found.passages, wavelengths))
    return Sight(
        found.end, transmittance, volumes.absorption_at(media, found.passages, wavelengths)
    )


def _march(
    transport: Transport,
    line: mi.Ray3f,
    start: Passages,
    depth: mi.UInt32,
    uniform: mi.Float,
    seeks_emitter: bool,
) -> _March:
    media, wavelengths = transport.volumes, line.wavelengths

    def advance(state: _March) -> tuple[_March]:
        ray, uniform = state.ray, state.uniform
        hit = transport.scene.intersect(ray, mi.Bool(False), mi.Bool(True))
        si = hit.compute_surface_interaction(ray)
        crosses = hit.is_valid() & mi.has_flag(si.bsdf().flags(), mi.BSDFFlags.Null)
        crosses &= depth + state.crossings < transport.deepest
        throughput = mi.Spectrum(state.throughput)
        if seeks_emitter:
            # Half of the lines see a transparent emitter, and half what lies behind it.
            chance = dr.select(crosses & si.shape.is_emitter(), 0.5, 1)
            passes, uniform = _decide(uniform, chance)
            crosses, throughput = crosses & passes, throughput / chance
        passed = dr.maximum(si.bsdf().eval_null_transmission(si, crosses), LEAST_WEIGHT)

        before = volumes.flown(state.passages, dr.minimum(hit.t, ray.maxt))
        behind = volumes.turned(media, before, hit, dr.dot(ray.d, si.n) < 0)
        step_down = volumes.absorption_at(media, before, wavelengths)
        step_down -= volumes.absorption_at(media, behind, wavelengths)
        is_kept, uniform = _decide(uniform, dr.rcp(mi.Float(state.crossings + 1)))
        onward = si.spawn_ray(ray.d)
        onward.maxt = line.maxt - dr.dot(onward.o - line.o, line.d)
        hit.t += dr.dot(ray.o - line.o, line.d)
        return (
            _March(
                onward,
                crosses,
                hit,
                dr.select(crosses, throughput * passed, throughput),
                dr.select(crosses, behind, before),
                state.crossings + mi.UInt32(crosses),
                dr.select(crosses & is_kept, hit, state.kept),
                dr.select(crosses & is_kept, step_down, state.step_down),
                uniform,
            ),
        )

    nothing = dr.zeros(mi.PreliminaryIntersection3f)
    passages = tuple(Passage(each.is_inside, mi.Float(0)) for each in start)
    first = _March(
        line,
        mi.Bool(True),
        nothing,
        mi.Spectrum(1),
        passages,
        mi.UInt32(0),
        nothing,
        mi.Spectrum(0),
        uniform,
    )
    return dr.while_loop((dr.copy(first),), lambda state: state.goes_on, advance, mode="symbolic")[
        0
    ]


def _decide(uniform: mi.Float, chance: mi.Float) -> tuple[mi.Bool, mi.Float]:
    """True with that chance, and what is left of the uniform number for the next decision."""
    yes = uniform < chance
    rest = dr.select(yes, uniform / chance, (uniform - chance) / (1 - chance))
    return yes, dr.minimum(rest, 1 - 2**-24)


def _unit_with_slope(value: mi.Spectrum) -> mi.Spectrum:
    return dr.replace_grad(mi.Spectrum(1), value)
