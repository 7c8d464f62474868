"""The job's materials as Mitsuba BSDFs."""

from __future__ import annotations

from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.materials import WHITE, Diffuse, Glass, Learnt, Material, Metal, Plain, Plastic, Texture
from ..neural.bsdf import NeuralBsdf
from ..storage.folder import JobFolder
from ..storage.learnt import LearntMaterial
from .dispersion import index_at
from .opaque import number

_POLISHED_ALPHA = 1e-4
# A sharper gloss on a diffuse surface would add more noise than light.
_LEAST_PLASTIC_ALPHA = 0.05


class RefractingGlass(mi.BSDF):
    """Never reflects at random. It loses what Fresnel's equations reflect, or with none, nothing.

    Twice-reflected light is 0.2% of a caustic. Following it would cost a fit far more in noise.
    """

    def __init__(self, glass: Glass, tint: mi.Texture | None) -> None:
        super().__init__(mi.Properties())
        self._ior, self._tint, self._fresnel = number(_index(glass.ior)), tint, glass.fresnel
        self._abbe = number(glass.abbe) if glass.abbe else None
        self.ior_offset: mi.Float | None = None
        self.other_abbe: mi.Float | None = None
        """Only `Workpieces.bound` sets these."""
        flags = mi.BSDFFlags
        self.m_flags = flags.DeltaTransmission | flags.FrontSide | flags.BackSide
        self.m_components = [self.m_flags]

    def sample(
        self, _: mi.BSDFContext, si: mi.SurfaceInteraction3f, *samples: object
    ) -> tuple[mi.BSDFSample3f, mi.Spectrum]:
        reflectance, cos_refracted, eta, inverse_eta = mi.fresnel(si.wi.z, self.ior_at(si))
        trapped = cos_refracted == 0
        result = dr.zeros(mi.BSDFSample3f)
        refracted = mi.refract(si.wi, cos_refracted, inverse_eta)
        result.wo = dr.select(trapped, mi.reflect(si.wi), refracted)
        result.pdf, result.eta = 1, dr.select(trapped, 1, eta)
        result.sampled_type = +mi.BSDFFlags.DeltaTransmission
        passed = mi.Spectrum(self._tint.eval(si) if self._tint else 1)
        if self._fresnel == "none":
            return result, dr.select(trapped, 0, passed)
        return result, dr.select(trapped, 1, passed * (1 - reflectance))

    def ior_at(self, si: mi.SurfaceInteraction3f) -> mi.Float:
        ior = self._ior if self.ior_offset is None else self._ior + self.ior_offset
        abbe = self._abbe if self.other_abbe is None else self.other_abbe
        return ior if abbe is None else index_at(si, ior, abbe)

    def traverse(self, callback: mi.TraversalCallback) -> None:
        if self._tint:
            callback.put("tint", self._tint, mi.ParamFlags.Differentiable)

    def eval(self, *_: object) -> mi.Spectrum:
        return mi.Spectrum(0)

    def pdf(self, *_: object) -> mi.Float:
        return mi.Float(0)


class DispersingGlass(RefractingGlass):
    """It also reflects at random, as Mitsuba's does, which has only one index."""

    def sample(
        self, context: mi.BSDFContext, si: mi.SurfaceInteraction3f, *samples: object
    ) -> tuple[mi.BSDFSample3f, mi.Spectrum]:
        result, weight = super().sample(context, si, *samples)
        reflectance = mi.fresnel(si.wi.z, self.ior_at(si))[0]
        reflects = samples[0] < reflectance
        result.wo = dr.select(reflects, mi.reflect(si.wi), result.wo)
        return result, dr.select(reflects, 1, weight / (1 - reflectance))


def to_bsdf(
    material: Material, folder: JobFolder, glass_reflects: bool, free: mi.Texture | None = None
) -> mi.BSDF:
    """A `free` colour takes the place of the material's own."""
    if isinstance(material, Learnt):
        return NeuralBsdf(LearntMaterial.read(folder.input_file(material.file)))
    tint = free or _color(material, folder)
    match material:
        case Glass(ior, roughness=roughness):
            finish = _finish("dielectric", roughness)
            reflects = glass_reflects and material.fresnel == "physical"
            if "alpha" in finish or (reflects and not material.abbe):
                indices = {"int_ior": _index(ior), "ext_ior": 1.0}
                return mi.load_dict(finish | indices | {"specular_transmittance": tint})
            is_clear = material.color == WHITE and not (material.texture or free)
            kind = DispersingGlass if reflects else RefractingGlass
            return kind(material, None if is_clear else tint)
        case Metal(roughness=roughness):
            front = _finish("conductor", roughness) | {"specular_reflectance": tint}
        case Diffuse():
            front = {"type": "diffuse", "reflectance": tint}
        case Plastic(roughness=roughness, ior=ior):
            front = _finish("plastic", max(roughness, _LEAST_PLASTIC_ALPHA**0.5))
            front |= {"diffuse_reflectance": tint, "int_ior": _index(ior), "ext_ior": 1.0}
    return mi.load_dict({"type": "twosided", "bsdf": front})


def to_texture(texture: Texture, folder: JobFolder, most: float = np.inf) -> mi.Texture:
    # Mitsuba's v runs down the image, so the bottom row goes first.
    image = np.clip(folder.read_grid(texture.file, "rgb")[::-1], 0, most).astype(np.float32)
    return mi.load_dict(
        {
            "type": "bitmap",
            "bitmap": mi.Bitmap(image),
            "raw": True,
            "wrap_mode": texture.wrap,
            "to_uv": mi.ScalarTransform3f(np.array([*texture.to_uv, (0, 0, 1)])),
        }
    )


def _color(material: Plain, folder: JobFolder) -> mi.Texture:
    if material.texture:
        return to_texture(material.texture, folder, most=1)
    return mi.load_dict({"type": "srgb", "color": np.clip(material.color, 0, 1).tolist()})


def _finish(kind: str, roughness: float) -> dict[str, Any]:
    alpha = min(roughness**2, 1)
    if alpha < _POLISHED_ALPHA:
        return {"type": kind}
    return {"type": f"rough{kind}", "distribution": "ggx", "alpha": alpha}


def _index(ior: float) -> float:
    """Mitsuba refuses an index of zero, and on rough surfaces one of exactly 1."""
    return 1.0001 if abs(ior - 1) < 1e-4 else max(ior, 0.01)
