"""A learnt material as a Mitsuba BSDF. It is the same from both sides."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi
import numpy as np

from ..storage.learnt import ELEVATIONS, LearntMaterial
from .decoder import eval_brdf
from .lobe import Lobe


class NeuralBsdf(mi.BSDF):
    def __init__(self, material: LearntMaterial) -> None:
        super().__init__(mi.Properties())
        self._material, flags = material, mi.BSDFFlags
        self._albedos = mi.Float(material.albedos.astype(np.float32).ravel())
        self._latents = mi.Texture2f(
            mi.TensorXf(material.latents.astype(np.float32)), use_accel=False
        )
        self.m_flags = flags.GlossyReflection | flags.FrontSide | flags.BackSide
        self.m_flags |= flags.Anisotropic | flags.SpatiallyVarying
        self.m_components = [self.m_flags]

    def brdf(self, uv: mi.Point2f, view: mi.Vector3f, light: mi.Vector3f) -> mi.Color3f:
        """Dimmed at elevations where the network would reflect more than arrives."""
        excess = dr.maximum(self._albedo(0, view), self._albedo(1, light))
        return eval_brdf(self._material.weights, self._latent(uv), view, light) / dr.maximum(
            excess, 1
        )

    def eval(
        self,
        context: mi.BSDFContext,
        si: mi.SurfaceInteraction3f,
        wo: mi.Vector3f,
        active: mi.Bool = True,
    ) -> mi.Color3f:
        wi_up, wo_up, is_valid = _from_above(context, si, wo, active)
        is_light = context.mode == mi.TransportMode.Importance
        value = self.brdf(si.uv, *((wo_up, wi_up) if is_light else (wi_up, wo_up)))
        return dr.select(is_valid, value * wo_up.z, 0)

    def pdf(
        self,
        context: mi.BSDFContext,
        si: mi.SurfaceInteraction3f,
        wo: mi.Vector3f,
        active: mi.Bool = True,
    ) -> mi.Float:
        wi_up, wo_up, is_valid = _from_above(context, si, wo, active)
        return dr.select(is_valid, self._lobe(si.uv, wi_up).pdf(wo_up), 0)

    def sample(
        self,
        context: mi.BSDFContext,
        si: mi.SurfaceInteraction3f,
        choice: mi.Float,
        sample: mi.Point2f,
        active: mi.Bool = True,
    ) -> tuple[mi.BSDFSample3f, mi.Color3f]:
        result = dr.zeros(mi.BSDFSample3f)
        # Detached, since the probability of each lobe changes with `wi`.
        with dr.suspend_grad():
            result.wo = _flipped(self._lobe(si.uv, _flipped(si.wi, si)).sample(choice, sample), si)
            result.pdf = self.pdf(context, si, result.wo, active)
        result.eta, result.sampled_type = 1, +mi.BSDFFlags.GlossyReflection
        weight = self.eval(context, si, result.wo, active) / dr.maximum(result.pdf, 1e-20)
        return result, weight

    def to_string(self) -> str:
        return f"NeuralBsdf[texels={self._material.latents.shape[:2]}]"

    def _latent(self, uv: mi.Point2f) -> list[mi.Float]:
        if not self._material.is_textured():
            return list(map(mi.Float, self._material.latents.ravel().tolist()))
        low, high = map(mi.ScalarPoint2f, self._material.uv_bounds.tolist())
        return list(self._latents.eval((uv - low) / (high - low)))

    def _lobe(self, uv: mi.Point2f, wi: mi.Vector3f) -> Lobe:
        return Lobe.of(self._material.lobe, self._latent(uv), wi)

    def _albedo(self, side: int, direction: mi.Vector3f) -> mi.Float:
        place = dr.sqrt(dr.clip(direction.z, 1e-8, 1)) * (ELEVATIONS - 1)
        below = dr.minimum(mi.UInt32(place), ELEVATIONS - 2)
        low, high = (
            dr.gather(mi.Float, self._albedos, below + side * ELEVATIONS + i) for i in (0, 1)
        )
        return dr.lerp(low, high, place - mi.Float(below))


def _flipped(direction: mi.Vector3f, si: mi.SurfaceInteraction3f) -> mi.Vector3f:
    """Half a turn about the tangent, where the surface is met from behind."""
    sign = dr.select(si.wi.z < 0, -1.0, 1.0)
    return mi.Vector3f(direction.x, direction.y * sign, direction.z * sign)


def _from_above(
    context: mi.BSDFContext, si: mi.SurfaceInteraction3f, wo: mi.Vector3f, active: mi.Bool
) -> tuple[mi.Vector3f, mi.Vector3f, mi.Bool]:
    """Both directions, and whether they are valid. Invalid ones are replaced by the normal."""
    wi_up, wo_up, up = _flipped(si.wi, si), _flipped(wo, si), mi.Vector3f(0, 0, 1)
    is_valid = (
        (wi_up.z > 0) & (wo_up.z > 0) & active & context.is_enabled(mi.BSDFFlags.GlossyReflection)
    )
    return dr.select(is_valid, wi_up, up), dr.select(is_valid, wo_up, up), is_valid
