"""How many pixels a picture is painted with, and whether that loses any of its detail."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..image.color import luminance, to_srgb
from ..image.files import resized
from ..job.description import MOST_RESOLUTION, DesignJob, Quality
from .frame import PIXELS
from .targets import TargetImage
from .verdict import blurs_of

_CHOICES = (PIXELS, 384, 512, 768, 1024)
_FINEST: dict[Quality, int] = {"draft": 384, "standard": 768, "final": 1024}
# The million triangles that a workshop accepts hold no more.
_FINEST_MADE = 384
_WAVELENGTH_MM = 550e-6
# Detail is lost in a tile where an error in sRGB is plain to see, and is half of what was there.
_TILE, _PLAIN_ERROR, _LOST, _NOTICEABLE_TILES = 32, 0.1, 0.5, 0.01


def resolution_for(
    job: DesignJob,
    target: TargetImage,
    read: Callable[[int], np.ndarray],
    warn: Callable[[str], None],
) -> int:
    """`read` gives the picture with so many pixels along its longer side."""
    # Closely enough to see what even the chosen resolution loses.
    detail = luminance(read(min(max(_CHOICES[-1], 2 * (job.resolution or 0)), MOST_RESOLUTION)))
    choices = (*_CHOICES, 1536, MOST_RESOLUTION)
    needed = next(n for n in choices if not _loses_detail(detail[..., 0], n))
    allowed, _ = min(_ceilings(target, is_real=True))
    chosen, is_made = job.resolution, bool(target.rig.work.polish)
    if chosen is None:
        most = min(needed, allowed, _FINEST[job.quality], _FINEST_MADE if is_made else math.inf)
        chosen = max(n for n in _CHOICES if n <= max(PIXELS, most))
    # A piece that is only rendered may be asked for more than a real one can do.
    allowed, remedy = min(_ceilings(target, is_real=is_made))
    if needed > max(PIXELS, allowed):
        warn(f'"{target.name}" has fine detail that will be lost. {remedy}')
    elif _loses_detail(detail[..., 0], chosen):
        warn(
            f'"{target.name}" has fine detail that will be lost at a resolution of {chosen}. '
            f"Set the resolution to {max(needed, PIXELS)}."
        )
    return chosen


def _ceilings(target: TargetImage, is_real: bool) -> list[tuple[float, str]]:
    """The resolution that each cause allows, and its remedy."""
    rig, (light, polish) = target.rig, blurs_of(target)
    throw = float(np.linalg.norm(target.frame.spots.mean(axis=0)))
    # The width of a Fresnel zone: no piece that is made draws a finer line.
    diffraction = math.sqrt(_WAVELENGTH_MM * throw) / target.frame.pixel_mm * is_real
    blurs = {
        "The light's size blurs it. Use a smaller light, or a bolder picture.": light,
        f'The polish blurs it. Make "{rig.piece_name}" larger, or use a bolder picture.': polish,
        "It is finer than diffraction allows. Make the picture larger, or bolder.": diffraction,
    }
    if rig.work.is_displaced:
        blurs[f'"{rig.piece_name}" is no slab, and cannot draw it. Use a bolder picture.'] = 1
    return [(PIXELS / max(pixels, 1e-6), remedy) for remedy, pixels in blurs.items()]


def _loses_detail(picture: np.ndarray, resolution: int) -> bool:
    rows, columns = picture.shape
    if resolution >= max(rows, columns):
        return False
    scale = resolution / max(rows, columns)
    coarse = resized(picture, max(1, round(columns * scale)), max(1, round(rows * scale)))
    seen, wanted = (to_srgb(each) for each in (resized(coarse, columns, rows, True), picture))

    def by_tile(values: np.ndarray) -> np.ndarray:
        return resized(values, -(-columns // _TILE), -(-rows // _TILE))

    error, variance = by_tile((seen - wanted) ** 2), by_tile(wanted**2) - by_tile(wanted) ** 2
    return bool(np.mean((error > _PLAIN_ERROR**2) & (error > _LOST * variance)) > _NOTICEABLE_TILES)
