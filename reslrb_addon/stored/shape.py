"""The design that a piece keeps, from which it is exported and refined."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.geometry.carving import Shape
from ...reslrb_core.storage.fitted import Coloring, unpack_fitted
from ..arrays import evaluated_mesh, read_points
from . import results

OUT_OF_DATE = "reslrb_out_of_date"
"""An attribute that the shape has while it is given another mesh than it was made for."""
RELIEF = "Relief"
"""The node whose value is the share of the relief that is shown."""

_LANDMARKS = 50
# Of the piece's size.
_SAME = 1e-4


@dataclass(frozen=True)
class StoredShape:
    shaper: Any
    group: Any

    @classmethod
    def of(cls, shaper: Any) -> "StoredShape | None":
        """Also once its modifier has been applied, but not once that has been deleted."""
        for modifier in results.find(shaper, results.SHAPE):
            return cls(shaper, modifier.node_group)
        kept = shaper and shaper.type == "MESH" and shaper.get(results.SHAPE)
        is_applied = kept and len(shaper.data.vertices) == kept[results.SHAPE]["vertices"]
        return cls(shaper, kept) if is_applied else None

    @property
    def parts(self) -> Any:
        return self.group[results.SHAPE]

    @property
    def is_applied(self) -> bool:
        return not results.find(self.shaper, results.SHAPE)

    @property
    def frame(self) -> int | None:
        """That on which the picture shows, if it is a still on a mesh that deforms."""
        return cast(int | None, self.parts.get("frame"))

    @property
    def frames(self) -> list[int]:
        """Those that have a relief of their own. Empty for a still."""
        return list(self.parts.get("frames", ()))

    def from_job(self, depsgraph: Any) -> np.ndarray:
        """To the piece's own coordinates, which Apply Scale and its like may have changed."""
        at_fit = np.reshape(self.parts["from_job"], (4, 4))
        with evaluated_mesh(self.shaper, depsgraph) as mesh:
            if not mesh or len(mesh.vertices) != self.parts.get("vertices"):
                return at_fit
            now = np.array([mesh.vertices[index].co for index in self.parts["landmarks"]])
        then = np.reshape(self.parts["landmark_places"], (-1, 3))
        then, since = np.pad(then, ((0, 0), (0, 1)), constant_values=1), np.eye(4)
        # As a change, so that what a flat piece leaves open stays as it was.
        since[:3] += np.linalg.lstsq(then, now - then[:, :3], rcond=1e-7)[0].T
        is_moved_copy = np.abs(then @ since[:3].T - now).max() < _SAME * np.ptp(now, axis=0).max()
        return np.asarray(since @ at_fit if is_moved_copy else at_fit)

    def box(self) -> np.ndarray:
        """The three edges of the box around the design, as columns in the job's coordinates."""
        sides = self.parts.get("sides") or np.ptp(read_points(self.parts["mesh"]), axis=0)
        return np.asarray(np.linalg.inv(np.reshape(self.parts["from_job"], (4, 4)))[:3, :3] * sides)

    def is_out_of_date(self, depsgraph: Any) -> bool:
        if self.is_applied:
            return False
        with evaluated_mesh(self.shaper, depsgraph) as mesh:
            is_marked = bool(mesh) and OUT_OF_DATE in mesh.attributes
        return is_marked or self.parts.get("unseen") not in (None, _unseen(self.shaper))


def show_reliefs(scene: Any, are_shown: bool) -> None:
    """In renders and in the viewport, by their modifiers' own switches."""
    for modifier in _modifiers(scene):
        modifier.show_render = modifier.show_viewport = are_shown


@contextmanager
def reliefs_shown(scene: Any, switch: str = "show_render") -> Iterator[None]:
    """Those that Hide the relief keeps from the camera."""
    modifiers = _modifiers(scene) if scene.reslrb.hide_relief else []
    with results.switched(modifiers, switch, True):
        yield


def _modifiers(scene: Any) -> list[Any]:
    own = (each for each in scene.objects if not each.library)
    return [modifier for each in own for modifier in results.find(each, results.SHAPE)]


def remember_shape(shaper: Any, group: Any, depsgraph: Any) -> None:
    """Note what the piece is like just after its fit."""
    with evaluated_mesh(shaper, depsgraph) as mesh:
        points = read_points(mesh)
    spread = np.linspace(0, len(points) - 1, _LANDMARKS).astype(int)
    landmarks = np.concatenate([spread, points.argmin(axis=0), points.argmax(axis=0)])
    group[results.SHAPE].update(
        {
            "vertices": len(points),
            "landmarks": landmarks.tolist(),
            "landmark_places": points[landmarks].ravel().tolist(),
            "sides": np.ptp(points, axis=0).tolist(),
            "unseen": _unseen(shaper),
        }
    )
    shaper[results.SHAPE] = group


def present_shape(shaper: Any, purpose: str) -> tuple[Shape, np.ndarray]:
    """As it was designed, and the matrix from there to the shaper's own coordinates."""
    if stored := StoredShape.of(shaper):
        if stored.frames:
            raise ReslrbError(
                f'"{shaper.name}" has a shape for each frame, and no single one to {purpose}. '
                "Press Optimize caustic for a still."
            )
        (shape,) = unpack_fitted(stored.parts["fitted"], Path(stored.group.name))
        assert not isinstance(shape, Coloring)
        if shape.reliefs:
            with reliefs_shown(bpy.context.scene, "show_viewport"):
                return shape, stored.from_job(bpy.context.evaluated_depsgraph_get())
    raise ReslrbError(f'"{shaper.name}" has no shape to {purpose}. Press Optimize caustic first.')


def _unseen(shaper: Any) -> str:
    """What the shape depends on, and its nodes cannot see in the viewport's vertices."""
    facts: list[Any] = []
    if shaper.type == "MESH":
        data = shaper.data
        names = [*data.uv_layers.keys(), *data.color_attributes.keys()]
        facts += [data.normals_domain, sorted(set(names) - {results.UV_MAP})]
    own = results.find(shaper, results.SHAPE)[0]
    # On a mesh that deforms, the nodes cannot tell an edit from the animation.
    if own.node_group[results.SHAPE].get("rides") and shaper.type == "MESH":
        facts.append(zlib.crc32(read_points(shaper.data).data))
    ours = shaper.modifiers.find(own.name)
    for modifier in shaper.modifiers[:ours]:
        settings = ("show_render", "render_levels", "render_steps")
        facts.append([getattr(modifier, name, None) for name in settings])
    return repr(facts)
