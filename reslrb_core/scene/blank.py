"""Recognising the unshaped piece: which of a box's faces is to be shaped."""

import numpy as np

from ..errors import ReslrbError
from ..fabricate.mesh import Mesh
from ..fabricate.relief import Relief
from .boxes import Box

_TOLERANCE = 0.005


def find_box(name: str, mesh: Mesh) -> Box:
    box = Box.fitted_to(mesh)
    if not _fills(mesh, box.sides()):
        raise ReslrbError(
            f'"{name}" is not a closed rectangular slab, the only piece that can be shaped. '
            "Use a scaled cube, with no bevel."
        )
    return box


def as_blank(box: Box, towards: np.ndarray) -> Relief:
    """The box as a flat relief, whose face is the one that looks largest from `towards`."""
    axes, sides = box.axes, box.sides()
    facing = axes @ towards
    z = int(np.argmax(np.abs(facing) / sides))
    x, y = sorted({0, 1, 2} - {z}, key=lambda axis: -abs(axes[axis, 0]))
    normal = axes[z] * (-1 if facing[z] < 0 else 1)
    right = axes[x] * (-1 if axes[x, 0] < 0 else 1)

    to_world = np.eye(4)
    to_world[:3, :3] = np.transpose([right, np.cross(normal, right), normal])
    to_world[:3, 3] = box.centre() - normal * sides[z] / 2
    return Relief((float(sides[x]), float(sides[y])), np.full((2, 2), sides[z]), to_world)


def _fills(mesh: Mesh, sides: np.ndarray) -> bool:
    """Whether the mesh has the area and the volume of its bounding box."""
    areas = mesh.area_vectors()
    corners = mesh.vertices[mesh.faces[:, 0]] - mesh.vertices[mesh.faces].mean(axis=(0, 1))
    volume = np.abs(np.sum(corners * areas, axis=1)).sum() / 3
    measured = [np.linalg.norm(areas, axis=1).sum(), volume]
    expected = [2 * sides @ np.roll(sides, 1), sides.prod()]
    return sides.min() > 1e-6 * sides.max() and np.allclose(measured, expected, _TOLERANCE, 0)
