"""What physics will not allow, and what to change."""

from __future__ import annotations

import math
from collections.abc import Callable

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.measures import Measures
from ..geometry.mesh import normalized
from ..geometry.numbers import plain
from ..job.description import DesignJob
from ..job.limits import NAMES
from ..job.materials import Glass
from ..scene.landings import Landings
from ..scene.rig import Rig
from ..scene.workpieces import AS_GIVEN, Workpieces

_NOTICEABLE_BLUR_PIXELS, _RUINOUS_BLUR_PIXELS = 2, 5
_FULL_WIDTH = 2.355
_NOTICEABLE_DROPPED = 1e-3
# Of the greatest angle. Beyond it, glass reflects ever more of the light back.
_USEFUL_BEND = 0.7
_POOR_EFFICIENCY = 0.6
_NOTICEABLE_CAST = 1.1
_BINDING = 0.85
# Beyond what any preset allows: in degrees, and in millimetres of radius.
_STEEPEST_MADE, _TIGHTEST_MADE = 45, 1
_USUAL_DB = {"draft": 22, "standard": 23, "final": 23}


def on_color(name: str, rig: Rig) -> str:
    return (
        f'"{name}" has colour, and nothing here can make it, so it is painted in grey. '
        f'Let the colour of "{rig.piece_name}" be fitted too, or use red, green and blue lights.'
    )


def on_blur(rig: Rig, pixels: float, pixel_mm: float, warn: Callable[[str], None]) -> None:
    if pixels > _NOTICEABLE_BLUR_PIXELS:
        # A modelled piece often stands on its receiver.
        closer = "" if rig.work.is_displaced else f', or bring "{rig.receiver_name}" closer'
        warn(
            f"The light's size blurs detail of {plain(pixels * pixel_mm, 2)} mm. For a sharper "
            f"picture, use a smaller or further light{closer}."
        )


def polish_blur(work: Workpieces, pixels: float) -> float:
    """In pixels of a picture whose area is that of so many `pixels` squared."""
    sides = (math.sqrt(math.prod(f.size)) for piece in work.pieces.values() for f in piece.faces)
    # The Gaussian's full width at half its height, scaled from the face to the picture.
    return _FULL_WIDTH * work.polish / min(sides, default=math.inf) * pixels


def on_polish(rig: Rig, pixels: float, pixel_mm: float, warn: Callable[[str], None]) -> None:
    """For a picture whose area is that of so many `pixels` squared."""
    lost = polish_blur(rig.work, pixels)
    if lost > _RUINOUS_BLUR_PIXELS:
        warn(
            f"A polish of {rig.work.polish:g} mm rounds off detail of less than "
            f"{plain(min(lost, pixels) * pixel_mm)} mm in the picture, and more in its dark parts. "
            f'Use a finer polish, or make "{rig.piece_name}" larger.'
        )


def on_dropped(dropped: int, traced: int, warn: Callable[[str], None]) -> None:
    if dropped > _NOTICEABLE_DROPPED * traced:
        warn(
            f"{dropped / traced:.1%} of the light paths turned into numbers that are not finite, "
            "and were left out. Look for faces without area, and for extreme sizes or strengths."
        )


def on_reach(name: str, rig: Rig, flat: Landings, spots: np.ndarray, is_lit: bool) -> str:
    """A warning, or nothing. `is_lit` says whether the unshaped piece lights any of the `spots`."""
    if not rig.work.pieces:
        if not is_lit:
            raise out_of_reach(name, rig)
        return ""
    if not rig.is_straight:
        return ""
    middle = rig.work.corners(AS_GIVEN).mean(axis=0)
    ways = spots - middle
    ray = mi.Ray3f(mi.Ray3f(mi.Point3f(middle.tolist()), mi.Vector3f(ways.T)), 0.99)
    if not is_lit and rig.scene.static.ray_test(ray).numpy().all():
        raise out_of_reach(name, rig)

    # From the nearest light that the unshaped piece casts.
    cast = normalized(flat.core() - middle)
    cosines = normalized(ways) @ cast[:: len(cast) // 1024 + 1].T
    bends, most = np.degrees(np.arccos(np.clip(cosines.max(axis=1), -1, 1))), _greatest_bend(rig)
    if bends.max() > _USEFUL_BEND * most:
        message = (
            f'The frame of "{name}" needs light bent by {bends.max():.0f} degrees, and '
            f'"{rig.piece_name}" bends it well by {_USEFUL_BEND * most:.0f}. Move the frame '
            "towards the light's patch (--picture-offset), shrink it (--picture-size), "
            f'or move "{rig.receiver_name}" further away (--throw).'
        )
        if bends.min() > most:
            raise ReslrbError(message)
        return message
    return ""


def on_efficiency(rig: Rig, efficiency: float, warn: Callable[[str], None]) -> None:
    if efficiency < _POOR_EFFICIENCY and rig.work.pieces and not rig.work.tints:
        warn(
            f"Only {efficiency:.0%} of the light lands in the picture. "
            f'Move "{rig.receiver_name}" further away, so that the light needs less bending.'
        )


def on_balance(
    rig: Rig, picture: np.ndarray, light: np.ndarray, warn: Callable[[str], None]
) -> None:
    """Clear glass moves each colour's light, but cannot change how much of it there is."""
    gains = picture.sum(axis=(0, 1)) / np.maximum(light.sum(axis=(0, 1)), 1e-9)
    if not rig.work.tints and gains.max() > _NOTICEABLE_CAST * gains.min():
        red, green, blue = gains / gains.max()
        warn(
            f"For the right colours, dim the lights to {red:.0%} in red, {green:.0%} in green "
            f"and {blue:.0%} in blue."
        )


def on_limits(
    job: DesignJob, measures: Measures, score_db: float, warn: Callable[[str], None]
) -> None:
    shares = job.limits.shares_used(measures)
    if any(each.top for each in job.free_shapes()):
        # The piece fills its stock in any case, so only the room under the relief tells.
        shares["max_thickness"] = (job.limits.min_thickness or 0) / measures.thinnest
    binding = [
        NAMES[key] for key, share in shares.items() if share > _BINDING and key != "min_thickness"
    ]
    if binding and score_db < _USUAL_DB[job.quality]:
        warn(
            f"The design keeps to the {' and the '.join(binding)}, and that costs much of the "
            "picture's quality. Ease the limit, or use a longer throw, which needs gentler curves."
        )


def on_making(work: Workpieces, measures: Measures, warn: Callable[[str], None]) -> None:
    """Of a piece that is to be made, unless the workshop's own limits allow it."""
    limits, faults = work.job.limits, []
    if measures.steepest_slope > _STEEPEST_MADE and not limits.max_slope:
        faults.append(f"slopes of {measures.steepest_slope:.0f} degrees")
    if measures.tightest_hollow < _TIGHTEST_MADE and not limits.cutter_radius:
        faults.append(f"hollows of {plain(measures.tightest_hollow, 2)} mm in radius")
    if faults and work.polish:
        warn(
            f'"{work.names[0]}" has {" and ".join(faults)}, which a workshop can hardly cut and '
            "polish. Say how it will be made (--preset, or Made for), or use a longer throw."
        )


def nothing_better(rig: Rig, cause: str) -> ReslrbError:
    return ReslrbError(
        f'The fit found nothing better than "{rig.piece_name}" as it is, which is left as it was. '
        f"{cause}"
    )


def out_of_reach(name: str, rig: Rig) -> ReslrbError:
    return ReslrbError(
        f'No light from "{rig.piece_name}" can reach the frame of "{name}". '
        "Move the frame to where the light falls, with nothing in between."
    )


def _greatest_bend(rig: Rig) -> float:
    """In degrees. A face bends light most when it leaves along the surface."""
    total = 0.0
    for name, piece in rig.work.pieces.items():
        material = rig.work.material_of(name)
        each = np.degrees(np.arccos(1 / material.ior)) if isinstance(material, Glass) else np.inf
        total += each * len(piece.faces)
    return total
