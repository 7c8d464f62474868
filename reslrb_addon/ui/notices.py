"""What an artist should know of a shape, in a scene that has changed since its fit."""

from typing import Any

import numpy as np

from ..stored import results
from ..stored.shape import StoredShape
from ..stored.strength import share_node, strength_at, strength_curve
from ..to_job.settings import shaper_entries
from ..units import length_text, millimetres_per_unit

_SAME_SIZE = 0.002


def shape_notices(context: Any) -> list[str]:
    """None of a relief that the viewport does not show, and so does not evaluate."""
    shapes = (StoredShape.of(entry.shaper) for entry in shaper_entries(context.scene))
    return [notice for each in filter(None, shapes) if (notice := _notice(each, context))]


def _notice(stored: StoredShape, context: Any) -> str | None:
    scene, name, depsgraph = context.scene, stored.shaper.name, context.evaluated_depsgraph_get()
    if not all(each.show_viewport for each in results.find(stored.shaper, results.SHAPE)):
        return None
    if stored.is_out_of_date(depsgraph):
        return (
            f'The shape of "{name}" is out of date: its mesh or a modifier has changed since the '
            "fit. Optimize again, or undo the change."
        )
    if strength_curve(scene) and not share_node(stored.group):
        return f'An earlier release shaped "{name}". Optimize again, for it to follow the strength.'
    if stored.frame is not None:
        return (
            f'"{name}" moves, so its picture shows on frame {stored.frame}. For all frames, press '
            "the film icon beside Optimize caustic."
        )
    frame = scene.frame_current
    if stored.frames and frame not in stored.frames and strength_at(scene, frame):
        return f'"{name}" was not fitted for frame {frame}. Optimize the animation again.'
    to_world = np.array(stored.shaper.matrix_world) @ stored.from_job(depsgraph)
    designed = np.linalg.norm(stored.box(), axis=0)
    now = np.linalg.norm(to_world[:3, :3] @ stored.box(), axis=0) * millimetres_per_unit(scene)
    if np.allclose(now, designed, rtol=_SAME_SIZE, atol=0):
        return None
    return (
        f'"{name}" was designed at {length_text(scene, *designed)}, and is now '
        f"{length_text(scene, *now)}. An export has the designed size. Optimize again for the new."
    )
