"""The job's materials as Mitsuba BSDFs."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from ..job.description import Diffuse, Glass, Material


class _ClearGlass(mi.BSDF):
    """Always refracts, unless trapped, and loses what Fresnel's equations reflect.

    Twice-reflected light is 0.2% of a caustic. Following it at random would cost far more in noise.
    """

    def __init__(self, ior: float) -> None:
        super().__init__(mi.Properties())
        self._ior = dr.opaque(mi.Float, ior)
        flags = mi.BSDFFlags
        self.m_flags = flags.DeltaTransmission | flags.FrontSide | flags.BackSide
        self.m_components = [self.m_flags]

    def sample(
        self, _: mi.BSDFContext, si: mi.SurfaceInteraction3f, *samples: object
    ) -> tuple[mi.BSDFSample3f, mi.Spectrum]:
        reflectance, cos_refracted, eta, inverse_eta = mi.fresnel(si.wi.z, self._ior)
        trapped = cos_refracted == 0
        result = dr.zeros(mi.BSDFSample3f)
        refracted = mi.refract(si.wi, cos_refracted, inverse_eta)
        result.wo = dr.select(trapped, mi.reflect(si.wi), refracted)
        result.pdf, result.eta = 1, dr.select(trapped, 1, eta)
        result.sampled_type = +mi.BSDFFlags.DeltaTransmission
        return result, mi.Spectrum(dr.select(trapped, 1, 1 - reflectance))

    def eval(self, *_: object) -> mi.Spectrum:
        return mi.Spectrum(0)

    def pdf(self, *_: object) -> mi.Float:
        return mi.Float(0)


def to_bsdf(material: Material) -> mi.BSDF:
    match material:
        case Glass(ior):
            return _ClearGlass(ior)
        case Diffuse(color):
            reflectance = {"type": "rgb", "value": [min(max(c, 0), 1) for c in color]}
            diffuse = {"type": "diffuse", "reflectance": reflectance}
            return mi.load_dict({"type": "twosided", "bsdf": diffuse})
