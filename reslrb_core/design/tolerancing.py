"""How a finished design is set up, for its workshop sheet, and what each fault would cost."""

from __future__ import annotations

from collections.abc import Iterator

import mitsuba as mi
import numpy as np

from ..geometry.mesh import moved, normalized
from ..geometry.numbers import plain, sides
from ..image.files import resized
from ..job.lights import AreaLight, Lamp, Light, Sun
from ..job.materials import Glass
from ..scene.rig import AS_DESIGNED, AimedRig, Perturbation
from ..scene.workpieces import Values
from ..sheet.facts import Setting, Trial
from .problem import Parameters, Problem
from .targets import Evaluation, TargetImage

_TRIAL_PATHS = 768**2
_THROW_ERRORS, _INDEX_ERRORS = (-0.1, 0.03, 0.1), (-0.03, 0.03)
_POLISHES = {"Half": 0.5, "Twice": 2}


def setting_of(
    problem: Problem,
    parameters: Parameters,
    values: Values,
    target: TargetImage,
    seen: Evaluation,
    pose: np.ndarray,
) -> Setting:
    """`pose` leads from the job's coordinates to the sheet's."""
    frame, emitter = target.frame, AimedRig(target.rig, values).portals[0].emitter
    to_sheet = pose @ np.linalg.inv(problem.work.from_job)
    origin = mi.Point3f(np.linalg.inv(to_sheet)[:3, 3].tolist())
    incoming = emitter.towards(origin, mi.Point2f(0.5))
    spots, placement = moved(frame.spots, to_sheet), frame.placement
    centre = spots.mean(axis=0)
    normal = np.linalg.svd(spots - centre, full_matrices=False)[2][-1]
    normal *= -np.sign(normal @ centre or 1)
    right = normalized(np.cross(pose[:3, :3] @ placement.up, normal))
    # The frame's own middle is exact, where it lies on the wall.
    middle = moved(np.array(placement.centre), pose)
    rows, columns = np.array(target.picture.shape[:2]) * frame.pixel_mm
    faults = _faults(problem, parameters, values, target) if problem.work.pieces else ()
    return Setting(
        target.name,
        seen.picture,
        seen.caustic,
        target.efficiency(values),
        seen.light_on_black(),
        " and ".join(dict.fromkeys(map(_described, target.rig.lights))),
        to_sheet[:3, :3] @ np.nan_to_num(incoming.direction.numpy()[:, 0]),
        float(incoming.distance[0]),
        middle if abs((middle - centre) @ normal) < frame.pixel_mm else centre,
        np.array([right, np.cross(normal, right), normal]),
        (columns, rows),
        tuple(_trial(target, *fault) for fault in faults),
    )


def _faults(
    problem: Problem, parameters: Parameters, values: Values, target: TargetImage
) -> Iterator[tuple[str, Values, Perturbation]]:
    yield "As designed", values, AS_DESIGNED
    centre, work = target.frame.spots.mean(axis=0), problem.work
    if (abbe := work.job.sheet_abbe) and not target.rig.disperses():
        yield f"With its colour fringes, Abbe number {abbe:g}", values, Perturbation(abbe=abbe)
    for share in _THROW_ERRORS if target.frame.is_on_receiver else ():
        way = "further" if share > 0 else "nearer"
        name = f"Wall {plain(abs(share) * float(np.linalg.norm(centre)), 2)} mm {way}"
        yield name, values, Perturbation(receiver_shift=tuple(centre * share))
    materials = map(work.material_of, work.pieces)
    for error in _INDEX_ERRORS if any(isinstance(each, Glass) for each in materials) else ():
        yield f"Index {error:+}", values, Perturbation(ior_offset=error)
    for word, factor in _POLISHES.items() if work.polish else ():
        name = f"{word} the polish, {factor * work.polish:g} mm"
        yield name, problem.values(parameters, factor), AS_DESIGNED


def _trial(target: TargetImage, name: str, values: Values, perturbation: Perturbation) -> Trial:
    # A path of one wavelength serves one channel or two.
    paths = _TRIAL_PATHS * (3 if target.rig.disperses(perturbation) else 1)
    light, _ = target.light(values, paths, 0, perturbation)
    rows, columns = (max(1, side // 2) for side in light.shape[:2])
    found = Evaluation.of(*(resized(each, columns, rows) for each in (light, target.picture)))
    return Trial(name, found.caustic, found.score_db)


def _described(light: Light) -> str:
    match light:
        case Sun(angle=angle):
            return f"The sun, {plain(angle, 2)} degrees wide" if angle else "Parallel light"
        case Lamp(radius=radius):
            return f"A lamp {plain(2 * radius)} mm wide"
        case AreaLight(right=right, up=up):
            return f"A panel of {sides(np.linalg.norm([right, up], axis=1))}"
    return f'"{light.name}"'
