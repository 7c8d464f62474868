"""The pieces of a finished design, for its workshop sheet."""

from __future__ import annotations

import numpy as np

from ..geometry.carving import Shape
from ..geometry.measures import Measures
from ..geometry.mesh import Mesh, moved, normalized
from ..geometry.plate import relief_map
from ..geometry.pose import has_flat_back, outermost_points, placed, pose_of
from ..job.description import FreeColor, Placement
from ..job.materials import Glass, Metal
from ..plan.bench import Bench
from ..scene.boxes import Box
from ..sheet.facts import Part, Plan

# Where less of the picture's up shows in the plan, the way to the picture is marked.
_LEAST_UP = 0.3
_TILT = 0.02


def export_pose(bench: Bench, name: str, shape: Shape | None) -> np.ndarray:
    """From the job's coordinates to those with the middle of the piece's back at the origin."""
    if shape:
        return pose_of(shape)
    mesh, pose = _mesh_of(bench, name), np.eye(4)
    # Its box faces the light, and the back of a piece of glass does too.
    turn = (-1, 1, -1) if isinstance(bench.material_of(name), Glass) else (1, 1, 1)
    axes = bench.boxes[name].axes * np.array(turn)[:, None]
    # A shaped face tilts that box a little, and a flat back is the better guide.
    flat = Box.fitted_to(mesh).axes
    if np.allclose(squared := np.round(axes @ flat.T) @ flat, axes, atol=_TILT):
        axes = squared
    box = Box.around(mesh.vertices, axes)
    pose[:3, :3], pose[:3, 3] = axes, -np.append((box.low + box.high)[:2] / 2, box.low[2])
    return pose


def _mesh_of(bench: Bench, name: str) -> Mesh:
    return bench.scene.assets.meshes[name].mesh()


def part_of(
    bench: Bench,
    name: str,
    shape: Shape | None,
    first_pose: np.ndarray,
    frame: Placement,
    is_floor: bool,
) -> Part:
    material = bench.material_of(name)
    kinds = {Glass: "Polished glass or plastic", Metal: "Polished metal"}
    what = kinds.get(type(material), "Matte") + (
        ", tinted" if FreeColor(name) in bench.job.free else ""
    )
    if is_glass := isinstance(material, Glass):
        what += f", with an index of {material.ior:g}"
        what += f" and an Abbe number of {material.abbe:g}" * bool(material.abbe)
    points = outermost_points(shape) if shape else _mesh_of(bench, name).vertices
    pose, corners = export_pose(bench, name, shape), Box.around(moved(points, first_pose)).corners()
    size, onward = np.ptp(moved(points, pose), axis=0), bench.onwards[name]
    if not shape:
        return Part(name, what, is_glass, size, corners, None, ())
    up = np.cross(frame.right, frame.up) if is_floor else np.array(frame.up)
    plans = (_plan(shape, n, pose, size, onward, up, frame) for n in range(len(shape.reliefs)))
    return Part(name, what, is_glass, size, corners, Measures.of(shape), tuple(plans))


def _plan(
    shape: Shape,
    index: int,
    pose: np.ndarray,
    size: np.ndarray,
    onward: np.ndarray,
    up: np.ndarray,
    frame: Placement,
) -> Plan:
    """Square to the export where the face looks up in that."""
    relief = shape.reliefs[index]
    if index or not has_flat_back(placed(shape, pose)):
        pose, size = np.linalg.inv(relief.to_world), np.array(relief.size)
    heights, is_displaced = relief_map(placed(shape, pose), size[:2], index)
    mark, way = "Up", (pose[:3, :3] @ normalized(up))[:2]
    if np.linalg.norm(way) < _LEAST_UP:
        mark, way = "To the wall", moved(np.array(frame.centre), pose)[:2]
    is_lit = bool(onward @ relief.to_world[:3, 2] < 0)
    return Plan(heights, is_displaced, is_lit, mark, normalized(way) if way.any() else np.eye(2)[1])
