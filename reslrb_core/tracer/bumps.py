"""Scattering in a scene with bump or normal maps.

These turn the normal inside the material, where Veach's factor cannot see it. So the material is
asked what it would give a path from the camera, which is the exact adjoint of any material.
"""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from .sampler import VertexSample
from .scattering import Scattering


def scatter(
    si: mi.SurfaceInteraction3f, sample: VertexSample, active: mi.Bool | bool = True
) -> Scattering:
    context = mi.BSDFContext(mi.TransportMode.Importance)
    chosen, weight = si.bsdf().sample(context, si, sample.lobe, sample.direction, active)
    direction = si.to_world(chosen.wo)
    is_specular = mi.has_flag(chosen.sampled_type, mi.BSDFFlags.Delta)
    is_smooth = ~is_specular & (dr.max(weight) > 0) & (chosen.pdf > 0)
    smooth = scattered_towards(si, direction, is_smooth & active) / chosen.pdf

    # A refraction tells the turned normal: it is the half vector.
    normal = si.wi + chosen.eta * chosen.wo
    widening = dr.select(chosen.eta == 1, 1, dr.dot(si.wi, normal) / -dr.dot(chosen.wo, normal))
    specular = weight * widening * _foreshortening(si, chosen.wo)
    weight = dr.select(is_specular, specular, dr.select(is_smooth, smooth, 0))
    return Scattering(direction, weight, chosen.pdf, is_specular)


def scattered_towards(
    si: mi.SurfaceInteraction3f, direction: mi.Vector3f, active: mi.Bool
) -> mi.Spectrum:
    seen = mi.SurfaceInteraction3f(si)
    seen.wi = si.to_local(direction)
    return si.bsdf().eval(mi.BSDFContext(), seen, si.wi, active) * _foreshortening(si, seen.wi)


def _foreshortening(si: mi.SurfaceInteraction3f, wo: mi.Vector3f) -> mi.Float:
    """The true cosine of `wo` over that of the arriving light; zero where light would leak."""
    normal = si.to_local(si.n)
    true_in, true_out = dr.dot(normal, si.wi), dr.dot(normal, wo)
    same_sides = (true_in * si.wi.z > 0) & (true_out * wo.z > 0)
    return dr.select(same_sides, dr.abs(true_out / true_in), 0)
