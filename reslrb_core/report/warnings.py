"""What physics will not allow, and what to change."""

from __future__ import annotations

from typing import TYPE_CHECKING

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.measures import Measures
from ..geometry.mesh import normalized
from ..geometry.numbers import plain
from ..job.description import DesignJob
from ..job.limits import NAMES
from ..job.materials import Glass
from ..optim.problem import Problem
from ..optim.terms.color import out_of_reach
from ..plan.bench import Bench
from ..plan.painting import Painting
from ..plan.resolution import blurs_of
from ..storage.checkpoints import Warn

if TYPE_CHECKING:
    from .outcome import Design

_NOTICEABLE_BLUR_PIXELS, _RUINOUS_BLUR_PIXELS = 2, 5
# In widths of the picture. Under a wider spot there is more blur than picture.
_WIDEST_BLUR = 0.2
# Of the light that meets a piece, and of the picture's contrast.
_LEAST_PASSED, _DIM, _LEAST_CONTRAST = 0.004, 0.2, 0.03
_NOTICEABLE_DROPPED = 1e-3
# Of the greatest angle. Beyond it, glass reflects ever more of the light back.
_USEFUL_BEND = 0.7
_POOR_EFFICIENCY = 0.6
_NOTICEABLE_CAST = 1.1
_BINDING = 0.85
# Beyond what any preset allows: in degrees, and in millimetres of radius.
_STEEPEST_MADE, _TIGHTEST_MADE = 45, 1
_USUAL_DB = {"draft": 22, "standard": 23, "final": 23}


def before_fit(bench: Bench, painting: Painting, warn: Warn) -> None:
    """Raises where no fit could paint the picture."""
    rig, pixel_mm, (light, polish) = painting.rig, painting.frame.pixel_mm, blurs_of(painting)
    if bench.pieces:
        _check_it_can_show(painting)
    if painting.has_lost_color and bench.pieces:
        warn(
            f'"{painting.name}" has colour, and nothing here can make it, so it is painted in '
            f'grey. Let the colour of "{rig.piece_name}" be fitted too, or use red, green and blue '
            "lights."
        )
    if light > _NOTICEABLE_BLUR_PIXELS:
        warn(
            f"The light's size blurs detail of {plain(light * pixel_mm, 2)} mm. For a sharper "
            "picture, use a smaller or further light."
        )
    if polish > _RUINOUS_BLUR_PIXELS:
        lost = min(polish, max(painting.frame.shape)) * pixel_mm
        warn(
            f"A polish of {rig.job.polish:g} mm rounds off detail of less than {plain(lost)} mm in "
            "the picture, and more in its dark parts. "
            f'Use a finer polish, or make "{rig.piece_name}" larger.'
        )
    if bending := on_bending(bench, painting):
        warn(bending)


def after_fit(problem: Problem, found: Design, traced: int, warn: Warn) -> None:
    job, is_tinted = problem.bench.job, bool(problem.start.textures)
    for painting, setting in zip(problem.paintings, found.facts.scenes, strict=True):
        unshaped = painting.survey.sharp
        # Light that the glass absorbs, or that the picture leaves alone, is not lost by the shape.
        at_best = painting.gathered * unshaped.flux.sum() / (unshaped.received or np.inf)
        if setting.efficiency < _POOR_EFFICIENCY < at_best and not is_tinted:
            warn(
                f"Only {setting.efficiency:.0%} of the light lands in the picture. Move "
                f'"{painting.rig.receiver_name}" further away, so that the light needs less '
                "bending."
            )
        if not is_tinted:
            _on_balance(setting.picture, setting.caustic, warn)
    if min(each.gathered for each in problem.paintings) > _BINDING:
        _on_limits(problem, found, warn)
    if found.dropped_paths > _NOTICEABLE_DROPPED * traced:
        warn(
            f"{found.dropped_paths / traced:.1%} of the light paths turned into numbers that are "
            "not finite, and were left out. Look for faces without area, and for extreme sizes or "
            "strengths."
        )
    on_making(job, found.measures, warn)


def on_making(job: DesignJob, measures: Measures, warn: Warn) -> None:
    """Of a piece that is to be made, unless the workshop's own limits allow it."""
    faults = []
    if measures.steepest_slope > _STEEPEST_MADE and not job.limits.max_slope:
        faults.append(f"slopes of {measures.steepest_slope:.0f} degrees")
    if measures.tightest_hollow < _TIGHTEST_MADE and not job.limits.cutter_radius:
        faults.append(f"hollows of {plain(measures.tightest_hollow, 2)} mm in radius")
    if faults and job.polish:
        warn(
            f'"{job.free[0].object}" has {" and ".join(faults)}, which a workshop can hardly cut '
            "and polish. Say how it will be made (--preset, or Made for), or use a longer throw."
        )


def on_bending(bench: Bench, painting: Painting) -> str:
    """The warning on a frame that needs too much bending, or nothing. Raises if none would do."""
    rig, unshaped, spots = painting.rig, painting.survey.sharp, painting.frame.spots
    is_lit = (painting.frame.overhang(unshaped.patch()[::8]) == 0).any()
    if not (bench.pieces or is_lit):
        raise out_of_reach(painting)
    if not (bench.pieces and rig.is_straight()):
        return ""
    middle = rig.scene.box(bench.state, rig.piece_name).centre()
    ray = mi.Ray3f(mi.Ray3f(mi.Point3f(middle.tolist()), mi.Vector3f((spots - middle).T)), 0.99)
    others = rig.geometry(bench.state, with_pieces=False)
    if not is_lit and others.is_blocked(ray, mi.Bool(False), mi.Bool(True)).numpy().all():
        raise out_of_reach(painting)

    # From the nearest light that the unshaped piece casts.
    cast = unshaped.core()
    cosines = normalized(spots - middle) @ normalized(cast[:: len(cast) // 1024 + 1] - middle).T
    bends, most = np.degrees(np.arccos(np.clip(cosines.max(axis=1), -1, 1))), _greatest_bend(bench)
    if bends.max() <= _USEFUL_BEND * most:
        return ""
    message = (
        f'The frame of "{painting.name}" needs light bent by {bends.max():.0f} degrees, and '
        f'"{rig.piece_name}" bends it well by {_USEFUL_BEND * most:.0f}. Move the frame '
        "towards the light's patch (--picture-offset), shrink it (--picture-size), "
        f'or move "{rig.receiver_name}" further away (--throw).'
    )
    if bends.min() > most:
        raise ReslrbError(message)
    return message


def _check_it_can_show(painting: Painting) -> None:
    rig, unshaped, frame = painting.rig, painting.survey.sharp, painting.frame
    if painting.blur.width > _WIDEST_BLUR * max(frame.shape):
        blur, width = (plain(n * frame.pixel_mm, 2) for n in (painting.blur.width, frame.shape[1]))
        raise ReslrbError(
            f'"{rig.lights[0]}" is so large that it blurs {blur} mm of a picture that is {width} '
            "mm wide. Use a smaller or further light. For a piece that is only rendered, lower "
            "Light size for the caustic in Blender."
        )
    # Of the paths that land, so that light which merely goes elsewhere does not count as absorbed.
    passed = unshaped.flux.sum() / max(unshaped.received_by_landed, 1e-30)
    if passed < _LEAST_PASSED or (
        passed < _DIM and painting.contrast.by_other_light < _LEAST_CONTRAST
    ):
        raise ReslrbError(
            f'"{rig.piece_name}" passes on only {plain(100 * passed, 1)}% of its light, and no '
            "picture could show in that. Make it, and what is in it, paler or less dense."
        )


def _on_balance(picture: np.ndarray, light: np.ndarray, warn: Warn) -> None:
    """Clear glass moves each colour's light, but cannot change how much of it there is."""
    gains = picture.sum(axis=(0, 1)) / np.maximum(light.sum(axis=(0, 1)), 1e-9)
    if gains.max() > _NOTICEABLE_CAST * gains.min():
        red, green, blue = gains / gains.max()
        warn(
            f"For the right colours, dim the lights to {red:.0%} in red, {green:.0%} in green "
            f"and {blue:.0%} in blue."
        )


def _on_limits(problem: Problem, found: Design, warn: Warn) -> None:
    job, measures = problem.bench.job, found.measures
    shares = job.limits.shares_used(measures)
    if any(each.top for each in job.free_shapes()):
        # The piece fills its stock in any case, so only the room under the relief tells.
        shares["max_thickness"] = (job.limits.min_thickness or 0) / measures.thinnest
    binding = [
        NAMES[key] for key, share in shares.items() if share > _BINDING and key != "min_thickness"
    ]
    if binding and min(each.score_db for each in found.evaluations) < _USUAL_DB[job.quality]:
        warn(
            f"The design keeps to the {' and the '.join(binding)}, and that costs much of the "
            "picture's quality. Ease the limit, or use a longer throw, which needs gentler curves."
        )


def _greatest_bend(bench: Bench) -> float:
    """In degrees. A face bends light most when it leaves along the surface."""
    total = 0.0
    for piece in bench.pieces.values():
        material = piece.material
        each = np.degrees(np.arccos(1 / material.ior)) if isinstance(material, Glass) else np.inf
        total += each * len(piece.faces)
    return total
