"""One target, ready to be traced and judged."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..image.color import colorfulness, luminance
from ..image.files import resized
from ..image.score import exposed_like, score_db
from ..job.description import Target
from ..job.materials import Glass
from ..scene.rig import Rig
from ..tracer.light_tracer import LightTracer
from . import advice
from .canvas import MARGIN, Canvas, lay_out, without_margin
from .lighting import differ_in_color
from .survey import Blur, survey

_NOTICEABLE_COLOR = 0.04
_FURTHEST_REACH = 4096
_SECOND_IMAGE, _GOOD_EFFICIENCY = 0.005, 0.875
_EXPOSURE_PATHS = 2048**2
# The share of the picture's light that may be out of reach, for the rest to be brighter.
_CLIPPED = 0.03


@dataclass(frozen=True)
class Verdict:
    picture: np.ndarray
    caustic: np.ndarray
    """The light in the frame, exposed like the picture."""
    score_db: float

    @classmethod
    def of(cls, light: np.ndarray, picture: np.ndarray) -> Verdict:
        return cls(picture, exposed_like(light, picture), score_db(light, picture))


class Goal:
    def __init__(
        self, rig: Rig, target: Target, picture: np.ndarray, warn: Callable[[str], None]
    ) -> None:
        flat = survey(rig)
        self.rig, self.name, self._exposure = rig, target.picture.name, target.exposure
        self.canvas: Canvas = lay_out(rig, flat, picture.shape, target.view, warn)
        self._is_tinted = bool(rig.work.tints)
        has_color = colorfulness(picture) > _NOTICEABLE_COLOR
        in_color = self._is_tinted or (has_color and differ_in_color(rig.lights))
        if target.exposure is None or not self._is_tinted:
            picture = picture / max(picture.max(), 1)
        self.picture = picture if in_color else luminance(picture)

        overhang = self.canvas.overhang(flat.patch())
        furthest = round(min(overhang.max(), _FURTHEST_REACH))
        self.reach = furthest if furthest > MARGIN / 2 else 0
        """How far outside the canvas light may start, in pixels."""
        self.blur = Blur(np.zeros((1, 2))) if rig.work.is_matte else Blur.of(rig, self.canvas, flat)
        has_second_image = flat.flux[~flat.is_direct].sum() > _SECOND_IMAGE * flat.flux.sum()
        must_spill = has_second_image or len(rig.work.job.targets) > 1
        self.spare = 1.0 if must_spill else max(1 - _GOOD_EFFICIENCY / _transmission(rig), 0)
        """The share of the light that may leave the frame for the picture's sake."""
        if has_color and not in_color and rig.work.pieces:
            warn(advice.on_color(self.name, rig))
        advice.on_blur(rig, self.blur.width(), self.canvas.pixel_mm, warn)
        advice.on_reach(self.name, rig, flat, self.canvas.spots, (overhang == 0).any(), warn)

    def wanted_of_shape(self) -> np.ndarray:
        """A tint can only take light away, so the shape brings that of the strongest channel."""
        return self.picture.max(axis=2, keepdims=True) if self._is_tinted else self.picture

    def exposure(self, seed: int) -> float:
        """The picture's value for a unit in the detector. Call it while the tints are white."""
        if self._exposure is not None:
            return self._exposure / self.canvas.unit
        rows, columns = (max(1, side // 4) for side in self.picture.shape[:2])
        light, wanted = (
            resized(each, columns, rows)
            for each in (self.light(_EXPOSURE_PATHS, seed), self.picture)
        )
        is_lit = light > 1e-3 * light.mean()
        if not wanted[is_lit].any():
            raise advice.out_of_reach(self.name, self.rig)
        needs, weights = (wanted / np.where(is_lit, light, 1))[is_lit], wanted[is_lit]
        order = np.argsort(needs)
        rank = np.searchsorted(np.cumsum(weights[order]), (1 - _CLIPPED) * weights.sum())
        return float(needs[order[rank]])

    def light(self, paths: int, seed: int) -> np.ndarray:
        tracer = LightTracer(self.rig.transport(), self.canvas.counting(self.picture.shape[2]))
        return without_margin(np.array(tracer.render(paths, seed)))

    def verdict(self, paths: int, seed: int) -> Verdict:
        return Verdict.of(self.light(paths, seed), self.picture)

    def efficiency(self) -> float:
        landings = survey(self.rig, is_sharp=False)
        in_frame = landings.flux[self.canvas.overhang(landings.points) == 0].sum()
        return float(in_frame / (landings.received or landings.flux.sum()))


def _transmission(rig: Rig) -> float:
    """Of the shaped pieces, for light that meets them square on."""
    materials = (rig.work.job.object_named(name).materials[0] for name in rig.work.pieces)
    indices = np.array([each.ior for each in materials if isinstance(each, Glass)])
    return float(np.prod((1 - ((indices - 1) / (indices + 1)) ** 2) ** 2))
