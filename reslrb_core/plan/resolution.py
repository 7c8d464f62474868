"""How many pixels a picture is painted with, and whether that loses any of its detail."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..image.color import luminance, to_srgb
from ..image.files import resized
from ..job.description import MOST_RESOLUTION, Quality
from .bench import Bench
from .painting import Painting
from .raster import PIXELS

_CHOICES = (PIXELS, 384, 512, 768, 1024)
_FINEST: dict[Quality, int] = {"draft": 384, "standard": 768, "final": 1024}
# The million triangles that a workshop accepts hold no more.
_FINEST_MADE = 384
_CELLS_A_PIXEL = 1.75
_FULL_WIDTH = 2.355
_WAVELENGTH_MM = 550e-6
# Detail is lost in a tile where an error in sRGB is plain to see, and is half of what was there.
_TILE, _PLAIN_ERROR, _LOST, _NOTICEABLE_TILES = 32, 0.1, 0.5, 0.01


def resolution_for(
    bench: Bench,
    target: Painting,
    read: Callable[[int], np.ndarray],
    warn: Callable[[str], None],
) -> int:
    """`read` gives the picture with so many pixels along its longer side."""
    job = bench.job
    # Closely enough to see what even the chosen resolution loses.
    detail = luminance(read(min(max(_CHOICES[-1], 2 * (job.resolution or 0)), MOST_RESOLUTION)))
    choices = (*_CHOICES, 1536, MOST_RESOLUTION)
    needed = next(n for n in choices if not _loses_detail(detail[..., 0], n))
    allowed, _ = min(_ceilings(target, is_real=True))
    chosen, is_made = job.resolution, bool(job.polish)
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


def blurs_of(painting: Painting) -> tuple[float, float]:
    """By the light's size and by the polish, in pixels."""
    sides = (each.face.side for each in painting.survey.responses)
    lit = painting.survey.sharp
    # The picture is spread over the part of a face whose light it takes, or that lights its frame.
    in_frame = lit.flux @ (painting.frame.overhang(lit.points) == 0) / max(lit.flux.sum(), 1e-30)
    used = max(float(in_frame), painting.gathered)
    across = math.sqrt(math.prod(painting.frame.shape) / max(used, 1e-3))
    # The Gaussian's full width at half its height, scaled from the face to the picture.
    polish = _FULL_WIDTH * painting.rig.job.polish / min(sides, default=math.inf) * across
    return painting.blur.width, polish


def _ceilings(target: Painting, is_real: bool) -> list[tuple[float, str]]:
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
    cells = min((each.face.most_cells for each in target.survey.responses), default=math.inf)
    blurs[f'The mesh of "{rig.piece_name}" cannot hold it. Use a bolder picture.'] = (
        _CELLS_A_PIXEL * PIXELS / cells
    )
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

    def around(values: np.ndarray) -> np.ndarray:
        padded = np.pad(by_tile(values), 1, "edge")
        return np.asarray(
            np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).mean(axis=(2, 3))
        )

    # A tile that ends at the edge of a bold stroke has no contrast of its own, and loses none.
    error, variance = by_tile((seen - wanted) ** 2), around(wanted**2) - around(wanted) ** 2
    return bool(np.mean((error > _PLAIN_ERROR**2) & (error > _LOST * variance)) > _NOTICEABLE_TILES)
