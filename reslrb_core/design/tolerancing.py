"""The facts of a finished design, for its workshop sheet, and what each fault would cost."""

from __future__ import annotations

from collections.abc import Iterator

import mitsuba as mi
import numpy as np

from ..geometry.carving import Shape
from ..geometry.measures import Measures
from ..geometry.mesh import moved, normalized
from ..image.files import resized
from ..job.lights import AreaLight, Lamp, Light, Sun
from ..job.materials import Glass, Metal
from ..scene.boxes import Box
from ..scene.rig import AS_DESIGNED, AimedRig, Perturbation
from ..scene.workpieces import Values, Workpieces
from ..sheet.facts import Part, Setting, Trial
from .problem import Parameters, Problem
from .targets import Evaluation, TargetImage

_TRIAL_PATHS = 1024**2
_THROW_ERRORS, _INDEX_ERRORS = (-0.1, 0.03, 0.1), (-0.03, 0.03)
_POLISHES = {"Half": 0.5, "Twice": 2}


def part_of(work: Workpieces, name: str, shape: Shape | None) -> Part:
    material = work.material_of(name)
    kinds = {Glass: "Polished glass or plastic", Metal: "Polished metal"}
    what = kinds.get(type(material), "Matte") + (", tinted" if name in work.tints else "")
    if isinstance(material, Glass):
        what += f", with an index of {material.ior:g}"
    facing = "As in the drawing"
    if shape and len(faces := work.pieces[name].faces) == 1:
        is_lit = work.onward_at(name) @ faces[0].to_world[:3, 2] < 0
        facing = "The shaped face" if is_lit else "The back, which is not shaped"
    points = shape.solid().vertices if shape else work.unshaped[name].corners()
    corners = Box.around(moved(points, work.from_job)).corners()
    return Part(name, what, corners, Measures.of(shape) if shape else None, facing)


def setting_of(
    problem: Problem, parameters: Parameters, values: Values, target: TargetImage, seen: Evaluation
) -> Setting:
    frame, emitter = target.frame, AimedRig(target.rig, values).portals[0].emitter
    incoming = emitter.towards(mi.Point3f(0), mi.Point2f(0.5))
    centre = frame.spots.mean(axis=0)
    normal = normalized(np.linalg.svd(frame.spots - centre)[2][-1])
    rows, columns = np.array(seen.picture.shape[:2]) * frame.pixel_mm
    faults = _faults(problem, parameters, values, target) if problem.work.pieces else ()
    return Setting(
        target.name,
        seen.picture,
        seen.caustic,
        seen.score_db,
        target.efficiency(values),
        seen.light_on_black(),
        " and ".join(dict.fromkeys(map(_described, target.rig.lights))),
        np.nan_to_num(incoming.direction.numpy()[:, 0]),
        float(incoming.distance[0]),
        centre,
        normal * -np.sign(normal @ centre or 1),
        (columns, rows),
        tuple(_trial(target, *fault) for fault in faults),
    )


def _faults(
    problem: Problem, parameters: Parameters, values: Values, target: TargetImage
) -> Iterator[tuple[str, Values, Perturbation]]:
    yield "As designed", values, AS_DESIGNED
    centre, work = target.frame.spots.mean(axis=0), problem.work
    for share in _THROW_ERRORS if target.frame.is_on_receiver else ():
        way = "further" if share > 0 else "nearer"
        name = f"Wall {abs(share) * np.linalg.norm(centre):.2g} mm {way}"
        yield name, values, Perturbation(receiver_shift=tuple(centre * share))
    materials = map(work.material_of, work.pieces)
    for error in _INDEX_ERRORS if any(isinstance(each, Glass) for each in materials) else ():
        yield f"Index {error:+}", values, Perturbation(ior_offset=error)
    for word, factor in _POLISHES.items() if work.polish else ():
        name = f"{word} the polish, {factor * work.polish:g} mm"
        yield name, problem.values(parameters, factor), AS_DESIGNED


def _trial(target: TargetImage, name: str, values: Values, perturbation: Perturbation) -> Trial:
    light, _ = target.light(values, _TRIAL_PATHS, 0, perturbation)
    rows, columns = (max(1, side // 2) for side in light.shape[:2])
    found = Evaluation.of(*(resized(each, columns, rows) for each in (light, target.picture)))
    return Trial(name, found.caustic, found.score_db)


def _described(light: Light) -> str:
    match light:
        case Sun(angle=angle):
            return f"The sun, {angle:.2g} degrees wide" if angle else "Parallel light"
        case Lamp(radius=radius):
            return f"A lamp {2 * radius:.3g} mm wide"
        case AreaLight(right=right, up=up):
            return f"A panel of {np.linalg.norm(right):.3g} x {np.linalg.norm(up):.3g} mm"
    return f'"{light.name}"'
