"""How a light path goes on from a surface."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from .sampler import VertexSample


@dataclass
class Scattering:
    direction: mi.Vector3f
    weight: mi.Spectrum
    pdf: mi.Float
    is_specular: mi.Bool


def scatter(
    si: mi.SurfaceInteraction3f, sample: VertexSample, active: mi.Bool | bool = True
) -> Scattering:
    """Sample the material. Under AD the direction follows the surface and the incoming ray."""
    context = mi.BSDFContext(mi.TransportMode.Importance)
    chosen, weight = si.bsdf().sample(context, si, sample.lobe, sample.direction, active)
    return Scattering(
        si.to_world(chosen.wo),
        weight * _shading_normal_factor(si, chosen.wo),
        chosen.pdf,
        mi.has_flag(chosen.sampled_type, mi.BSDFFlags.Delta),
    )


def scattered_towards(
    si: mi.SurfaceInteraction3f, direction: mi.Vector3f, active: mi.Bool
) -> mi.Spectrum:
    """The share of arriving flux that leaves along `direction`, per solid angle."""
    context = mi.BSDFContext(mi.TransportMode.Importance)
    local = si.to_local(direction)
    return si.bsdf().eval(context, si, local, active) * _shading_normal_factor(si, local)


def _shading_normal_factor(si: mi.SurfaceInteraction3f, wo: mi.Vector3f) -> mi.Float:
    """Veach's adjoint factor (thesis, section 5.3); zero where light would leak through."""
    normal = si.to_local(si.n)
    true_in, true_out = dr.dot(normal, si.wi), dr.dot(normal, wo)
    same_sides = (true_in * si.wi.z > 0) & (true_out * wo.z > 0)
    return dr.select(same_sides, si.wi.z * true_out / (wo.z * true_in), 0)
