"""The facts of a finished design, for its workshop sheet, and what each fault would cost."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePath

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.measures import Measures
from ..geometry.mesh import normalized
from ..image.files import resized
from ..job.lights import AreaLight, Lamp, Light, Sun
from ..job.materials import Glass, Metal
from ..scene.boxes import Box
from ..scene.values import number, vector
from ..scene.workpieces import Workpieces
from ..sheet.facts import Part, Setting, Trial
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Vertex
from ..tracer.sensors.base import Connection
from ..tracer.sensors.receiver import ReceiverSensor
from .canvas import without_margin
from .cosines import Filters
from .goal import Goal, Verdict

_TRIAL_PATHS = 1024**2
_THROW_ERRORS, _INDEX_ERRORS, _SLOPE_ERRORS_DEGREES = (-0.1, 0.03, 0.1), (-0.03, 0.03), (0.1, 0.4)


def part_of(work: Workpieces, name: str) -> Part:
    material, piece = work.job.object_named(name).materials[0], work.pieces.get(name)
    kinds = {Glass: "Polished glass or plastic", Metal: "Polished metal"}
    what = kinds.get(type(material), "Matte") + (", tinted" if name in work.tints else "")
    if isinstance(material, Glass):
        what += f", with an index of {material.ior:g}"
    facing = "As in the drawing"
    if piece and len(piece.faces) == 1:
        is_lit = work.onward_at(name) @ piece.faces[0].to_world[:3, 2] < 0
        facing = "The shaped face" if is_lit else "The back, which is not shaped"
    corners = Box.around(work.outline_of(name)).corners()
    return Part(name, what, corners, Measures.of(piece.fitted()) if piece else None, facing)


def setting_of(goal: Goal, verdict: Verdict, leverage: float) -> Setting:
    """`leverage` is how many pixels a unit of slope moves the light."""
    canvas, work = goal.canvas, goal.rig.work
    incoming = goal.rig.gates[0].emitter.towards(mi.Point3f(0), mi.Point2f(0.5))
    centre = canvas.spots.mean(axis=0)
    normal = normalized(np.linalg.svd(canvas.spots - centre)[2][-1])
    rows, columns = np.array(verdict.picture.shape[:2]) * canvas.pixel_mm
    return Setting(
        PurePath(goal.name).name,
        verdict.picture,
        verdict.caustic,
        verdict.score_db,
        goal.efficiency(),
        " and ".join(dict.fromkeys(map(_described, goal.rig.lights))),
        np.nan_to_num(incoming.direction.numpy()[:, 0]),
        float(incoming.distance[0]),
        centre,
        normal * -np.sign(normal @ centre or 1),
        (columns, rows),
        tuple(_trials(goal, verdict, centre, leverage)) if work.pieces else (),
    )


@dataclass(frozen=True)
class _FurtherOff(ReceiverSensor):
    """As if the receiver were moved by `shift`, and the frame with it."""

    shift: mi.Vector3f | None = None

    def connect(self, vertex: Vertex) -> Connection:
        way, normal = vertex.arrival.ray.d, vertex.si.n
        point = vertex.si.p + way * dr.dot(self.shift, normal) / dr.dot(way, normal) - self.shift
        return replace(super().connect(vertex), position=self.position_of(mi.Point3f(point)))


def _trials(goal: Goal, verdict: Verdict, centre: np.ndarray, leverage: float) -> Iterator[Trial]:
    rows, columns = (max(1, side // 2) for side in verdict.picture.shape[:2])
    detector, work = goal.canvas.counting(verdict.picture.shape[2]), goal.rig.work

    def trial(fault: str, light: np.ndarray) -> Trial:
        found = Verdict.of(*(resized(each, columns, rows) for each in (light, verdict.picture)))
        return Trial(fault, found.caustic, found.score_db)

    def traced(share: float) -> np.ndarray:
        moved = detector
        if isinstance(detector, ReceiverSensor):
            moved = _FurtherOff(**vars(detector), shift=vector(centre * share))
        return without_margin(
            np.array(LightTracer(goal.rig.transport(), moved).render(_TRIAL_PATHS, 0))
        )

    as_designed = traced(0)
    yield trial("As designed", as_designed)
    for share in _THROW_ERRORS if isinstance(detector, ReceiverSensor) else ():
        way = "further" if share > 0 else "nearer"
        yield trial(f"Wall {abs(share) * np.linalg.norm(centre):.2g} mm {way}", traced(share))
    glasses = [piece.bsdf for piece in work.pieces.values() if hasattr(piece.bsdf, "ior")]
    for error in _INDEX_ERRORS if glasses else ():
        designed = [glass.ior for glass in glasses]
        for glass in glasses:
            glass.ior = number(glass.ior[0] + error)
        yield trial(f"Index {error:+}", traced(0))
        for glass, ior in zip(glasses, designed, strict=True):
            glass.ior = ior
    filters = Filters(verdict.caustic.shape[:2])
    for degrees in _SLOPE_ERRORS_DEGREES:
        gains, bands = (
            filters.blur(np.radians(degrees) * leverage),
            as_designed.transpose(2, 0, 1),
        )
        hazy = np.dstack([filters.apply(gains, mi.TensorXf(band.copy())) for band in bands])
        yield trial(f"Polish leaves slopes of {degrees} degrees", np.maximum(hazy, 0))


def _described(light: Light) -> str:
    match light:
        case Sun(angle=angle):
            return f"The sun, {angle:.2g} degrees wide" if angle else "Parallel light"
        case Lamp(radius=radius):
            return f"A lamp {2 * radius:.3g} mm wide"
        case AreaLight(right=right, up=up):
            return f"A panel of {np.linalg.norm(right):.3g} x {np.linalg.norm(up):.3g} mm"
    return f'"{light.name}"'
