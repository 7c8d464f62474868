"""What physics will not allow, and what to change."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.measures import Measures
from ..geometry.mesh import normalized
from ..geometry.numbers import microns, plain
from ..job.description import DesignJob
from ..job.lights import Sun
from ..job.limits import ANY_WORKSHOP, NAMES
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
# The sun is no fault of the set-up, as long as it leaves this much of a picture.
_USUAL_SUN_PIXELS = 8
# In widths of the picture. Under a wider spot there is more blur than picture.
_WIDEST_BLUR = 0.2
# The same for a piece that somebody pays to have made, and a spot that leaves a good picture.
_WIDEST_MADE_BLUR, _TOLERABLE_BLUR = 0.125, 0.04
# In widths of the piece. A shorter throw needs slopes that cannot be made.
_SHORTEST_THROW = 0.7
# Of the light that meets a piece, and of the picture's contrast.
_LEAST_PASSED, _DIM, _LEAST_CONTRAST = 0.004, 0.2, 0.03
_NOTICEABLE_DROPPED = 1e-3
# Of the greatest angle. Beyond it, glass reflects ever more of the light back.
_USEFUL_BEND = 0.7
_POOR_EFFICIENCY = 0.6
_NOTICEABLE_CAST = 1.1
_BINDING = 0.85
_SHALLOWEST_MADE = 0.05
_USUAL_DB = {"draft": 22, "standard": 23, "final": 23}


def before_fit(bench: Bench, painting: Painting, warn: Warn) -> None:
    """Raises where no fit could paint the picture."""
    rig, pixel_mm, (light, polish) = painting.rig, painting.frame.pixel_mm, blurs_of(painting)
    if bench.pieces:
        _check_it_can_show(bench, painting)
    if painting.has_lost_color and bench.pieces:
        warn(
            f'"{painting.name}" has colour, and nothing here can make it, so it is painted in '
            f'grey. Let the colour of "{rig.piece_name}" be fitted too, or use red, green and blue '
            "lights."
        )
    is_sun = bool(rig.job.polish) and isinstance(rig.lights_at(bench.state)[0], Sun)
    if light > (_USUAL_SUN_PIXELS if is_sun else _NOTICEABLE_BLUR_PIXELS):
        remedy = "a shorter throw or a larger piece" if is_sun else "a smaller or further light"
        warn(
            f"The light's size blurs detail of {plain(light * pixel_mm, 2)} mm. For a sharper "
            f"picture, use {remedy}."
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
    # Under a wide light a score is low whatever the limits are.
    is_sharp = all(each.blur.width <= _NOTICEABLE_BLUR_PIXELS for each in problem.paintings)
    if is_sharp and min(each.gathered for each in problem.paintings) > _BINDING:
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
    if job.polish and 0 < measures.relief < _SHALLOWEST_MADE:
        warn(
            f'The relief of "{job.free[0].object}" is only {microns(1000 * measures.relief)} deep, '
            "which a polish can take off. Use a shorter throw, or a larger piece."
        )
    faults, shares = [], ANY_WORKSHOP.shares_used(measures)
    if shares["max_slope"] > 1 and not job.limits.max_slope:
        faults.append(f"slopes of {measures.steepest_slope:.0f} degrees")
    if shares["cutter_radius"] > 1 and not job.limits.cutter_radius:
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
    if not (bench.pieces or is_lit or rig.job.free_colors()):
        raise ReslrbError(
            f'None of the light of "{rig.piece_name}" falls in the frame. Move the frame to where '
            "it falls, or leave out --picture-size and --picture-offset to have that found."
        )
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


def _sharp_enough(bench: Bench, painting: Painting) -> str:
    """The throw and the size with which the light's blur would leave a picture."""
    rig, frame = painting.rig, painting.frame
    excess = painting.blur.width / max(frame.shape) / _TOLERABLE_BLUR
    width = float(rig.scene.box(bench.state, rig.piece_name).sides()[0])
    larger = f"a piece and a picture that are {plain(excess, 2)} times as large"
    larger += f" (--size {_rounded(width * excess, math.ceil)})"
    centre, light = frame.spots.mean(axis=0), rig.lights_at(bench.state)[0]
    path = float(np.linalg.norm(centre))
    throw = abs(float(centre @ frame.normal)) if frame.is_on_receiver else path
    distance = float(rig.scene.emitter(light).towards(mi.Point3f(0), mi.Point2f(0.5)).distance[0])
    # Behind a lamp the picture grows with the throw, as its blur does.
    throw /= excess + (excess - 1) * path / distance
    if throw < _SHORTEST_THROW * width:
        return f"Use {larger}."
    return f"Use a throw of {_rounded(throw, math.floor)} mm (--throw), or {larger}."


def _rounded(length: float, towards: Callable[[float], int]) -> str:
    """To two digits."""
    unit = 10 ** (math.floor(math.log10(length)) - 1)
    return plain(towards(length / unit) * unit, 2)


def _check_it_can_show(bench: Bench, painting: Painting) -> None:
    rig, unshaped, frame = painting.rig, painting.survey.sharp, painting.frame
    if painting.blur.width > (_WIDEST_MADE_BLUR if rig.job.polish else _WIDEST_BLUR) * max(
        frame.shape
    ):
        blur, width = (plain(n * frame.pixel_mm, 2) for n in (painting.blur.width, frame.shape[1]))
        raise ReslrbError(
            f'The light "{rig.lights[0]}" is so large that it blurs {blur} mm of a picture that '
            f"is {width} mm wide. {_sharp_enough(bench, painting)} For a piece that is only "
            "rendered, use a smaller light, or lower Light size for the caustic in Blender."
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
