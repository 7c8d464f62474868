"""The job's materials as Mitsuba BSDFs."""

from __future__ import annotations

from typing import Any

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.materials import WHITE, Diffuse, Glass, Learnt, Material, Metal, Plain, Plastic, Texture
from ..neural.bsdf import NeuralBsdf
from .assets import Assets
from .dispersion import Index
from .opaque import color

_POLISHED_ALPHA = 1e-4
# A sharper gloss on a diffuse surface would add more noise than light.
_LEAST_PLASTIC_ALPHA = 0.05


class SmoothGlass(mi.BSDF):
    """Glass whose index may follow the wavelength, which that of Mitsuba's cannot.

    Unless it `reflects`, what Fresnel's equations reflect is lost. Twice-reflected light is 0.2% of
    a caustic, and following it would cost a fit far more in noise.
    """

    def __init__(self, glass: Glass, tint: mi.Texture | None, reflects: bool) -> None:
        super().__init__(mi.Properties())
        self.glass, self._tint = glass, tint
        self.index = Index.of(_index(glass.ior), glass.abbe)
        self._reflection = color(np.clip(glass.reflection, 0, 1))
        self._reflects = reflects and glass.fresnel == "physical"
        flags = mi.BSDFFlags
        self.m_flags = flags.DeltaTransmission | flags.FrontSide | flags.BackSide
        self.m_components = [self.m_flags]

    def sample(
        self, _: mi.BSDFContext, si: mi.SurfaceInteraction3f, lobe: mi.Float, *others: object
    ) -> tuple[mi.BSDFSample3f, mi.Spectrum]:
        cosine = dr.abs(si.wi.z) if self.glass.is_thin else si.wi.z
        reflectance, cos_refracted, eta, inverse_eta = mi.fresnel(cosine, self.index.at(si))
        onward, reflects = mi.refract(si.wi, cos_refracted, inverse_eta), cos_refracted == 0
        if self.glass.is_thin:
            # Both its sides reflect, again and again.
            onward, eta, reflectance = -si.wi, mi.Float(1), 2 * reflectance / (1 + reflectance)
        passed, reflected = mi.Spectrum(self._tint.eval(si) if self._tint else 1), self._reflection
        if self._reflects:
            reflects |= lobe < reflectance
        elif self.glass.fresnel == "physical":
            passed *= 1 - reflectance
        else:
            reflected = 0
        result = dr.zeros(mi.BSDFSample3f)
        result.wo = dr.select(reflects, mi.reflect(si.wi), onward)
        result.pdf, result.eta = 1, dr.select(reflects, 1, eta)
        result.sampled_type = +mi.BSDFFlags.DeltaTransmission
        return result, dr.select(reflects, mi.Spectrum(reflected), passed)

    def traverse(self, callback: mi.TraversalCallback) -> None:
        if self._tint:
            callback.put("tint", self._tint, mi.ParamFlags.Differentiable)

    def eval(self, *_: object) -> mi.Spectrum:
        return mi.Spectrum(0)

    def pdf(self, *_: object) -> mi.Float:
        return mi.Float(0)


def to_bsdf(
    material: Material, assets: Assets, glass_reflects: bool, free: mi.Texture | None = None
) -> mi.BSDF:
    """A `free` colour takes the place of the material's own."""
    if isinstance(material, Learnt):
        return NeuralBsdf(assets.networks[material.file])
    tint = free or _color(material, assets)
    match material:
        case Glass(ior, roughness=roughness):
            finish = _finish("dielectric", roughness)
            if "alpha" in finish and not material.is_thin:
                indices = {"int_ior": _index(ior), "ext_ior": 1.0}
                tints = {"specular_transmittance": tint}
                tints["specular_reflectance"] = _plain_color(material.reflection)
                return mi.load_dict(finish | indices | tints)
            is_clear = material.color == WHITE and not (material.texture or free)
            return SmoothGlass(material, None if is_clear else tint, glass_reflects)
        case Metal(roughness=roughness):
            front = _finish("conductor", roughness) | {"specular_reflectance": tint}
        case Diffuse():
            front = {"type": "diffuse", "reflectance": tint}
        case Plastic(roughness=roughness, ior=ior):
            front = _finish("plastic", max(roughness, _LEAST_PLASTIC_ALPHA**0.5))
            front |= {"diffuse_reflectance": tint, "int_ior": _index(ior), "ext_ior": 1.0}
    return mi.load_dict({"type": "twosided", "bsdf": front})


def to_texture(texture: Texture, assets: Assets, most: float = np.inf) -> mi.Texture:
    # Mitsuba's v runs down the image, so the bottom row goes first.
    image = np.clip(assets.images[texture.file][::-1], 0, most).astype(np.float32)
    return mi.load_dict(
        {
            "type": "bitmap",
            "bitmap": mi.Bitmap(image),
            "raw": True,
            "wrap_mode": texture.wrap,
            "to_uv": mi.ScalarTransform3f(np.array([*texture.to_uv, (0, 0, 1)])),
        }
    )


def _color(material: Plain, assets: Assets) -> mi.Texture:
    if material.texture:
        return to_texture(material.texture, assets, most=1)
    return _plain_color(material.color)


def _plain_color(rgb: tuple[float, ...]) -> mi.Texture:
    return mi.load_dict({"type": "srgb", "color": np.clip(rgb, 0, 1).tolist()})


def _finish(kind: str, roughness: float) -> dict[str, Any]:
    alpha = min(roughness**2, 1)
    if alpha < _POLISHED_ALPHA:
        return {"type": kind}
    return {"type": f"rough{kind}", "distribution": "ggx", "alpha": alpha}


def _index(ior: float) -> float:
    """Mitsuba refuses an index of zero, and on rough surfaces one of exactly 1."""
    return 1.0001 if abs(ior - 1) < 1e-4 else max(ior, 0.01)
