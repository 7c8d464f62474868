"""How a finished design is set up, for its workshop sheet."""

from __future__ import annotations

import mitsuba as mi
import numpy as np

from ..geometry.mesh import moved, normalized
from ..geometry.numbers import plain, sides
from ..job.lights import AreaLight, Lamp, Light, Sun
from ..plan.painting import Painting
from ..scene.state import SceneState
from ..sheet.facts import Setting
from .prediction import Prediction


def setting_of(
    state: SceneState, painting: Painting, prediction: Prediction, pose: np.ndarray
) -> Setting:
    """Without its trials. `pose` leads from the job's coordinates to the sheet's."""
    frame, scene, seen = painting.frame, painting.rig.scene, prediction.evaluation
    lights, to_sheet = painting.rig.lights_at(state), pose @ np.linalg.inv(scene.from_job)
    origin = mi.Point3f(np.linalg.inv(to_sheet)[:3, 3].tolist())
    incoming = scene.emitter(lights[0]).towards(origin, mi.Point2f(0.5))
    spots, placement = moved(frame.spots, to_sheet), frame.placement
    centre = spots.mean(axis=0)
    normal = np.linalg.svd(spots - centre, full_matrices=False)[2][-1]
    normal *= -np.sign(normal @ centre or 1)
    right = normalized(np.cross(pose[:3, :3] @ placement.up, normal))
    # The frame's own middle is exact, where it lies on the wall.
    middle = moved(np.array(placement.centre), pose)
    rows, columns = np.array(frame.shape) * frame.pixel_mm
    return Setting(
        painting.name,
        seen.picture,
        seen.caustic,
        prediction.efficiency,
        seen.light_on_black(),
        " and ".join(dict.fromkeys(map(described, lights))),
        to_sheet[:3, :3] @ np.nan_to_num(incoming.direction.numpy()[:, 0]),
        float(incoming.distance[0]),
        middle if abs((middle - centre) @ normal) < frame.pixel_mm else centre,
        np.array([right, np.cross(normal, right), normal]),
        (columns, rows),
        receiver=receiver_word(painting),
    )


def receiver_word(painting: Painting) -> str:
    return "Floor" if painting.rig.receiver_name.lower() == "floor" else "Wall"


def described(light: Light) -> str:
    match light:
        case Sun(angle=angle):
            return f"The sun, {plain(angle, 2)} degrees wide" if angle else "Parallel light"
        case Lamp(radius=radius):
            return f"A lamp {plain(2 * radius)} mm wide"
        case AreaLight(right=right, up=up):
            return f"A panel of {sides(np.linalg.norm([right, up], axis=1))}"
    return f'"{light.name}"'
