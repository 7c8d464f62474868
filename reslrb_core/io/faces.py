"""A mesh file's faces of any number of corners, as triangles that cover just the same."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..image.raster import Unreadable

_STRAIGHT = 1e-9  # of the face's area


def triangles_of(vertices: np.ndarray, faces: Iterable[Sequence[int]]) -> np.ndarray:
    by_size = defaultdict(list)
    for face in faces:
        by_size[len(face)].append(face)
    found = [np.array(by_size.pop(3, []), int).reshape(-1, 3)]
    for size, same in by_size.items():
        if size > 3:
            found += _split(vertices, np.array(same, int))
    return np.concatenate(found).astype(np.int32)


def _split(vertices: np.ndarray, faces: np.ndarray) -> list[np.ndarray]:
    corners = vertices[faces] - vertices[faces[:, :1]]
    onward = np.roll(corners, -1, axis=1)
    normals = np.cross(corners, onward).sum(axis=1)
    edges = onward - corners
    turns = np.einsum("fck,fk->fc", np.cross(np.roll(edges, 1, axis=1), edges), normals)
    is_inward = turns < -_STRAIGHT * np.sum(normals**2, axis=1, keepdims=True)
    size = faces.shape[1]
    # A fan covers a convex face, and a quadrangle if it starts at the corner that turns inwards.
    is_fan = ~is_inward.any(axis=1) | (size == 4)
    order = (is_inward.argmax(axis=1)[:, None] + np.arange(size)) % size
    fans = np.take_along_axis(faces, order, axis=1)[is_fan]
    concave = zip(faces[~is_fan], corners[~is_fan], normals[~is_fan], strict=True)
    return [
        fans[:, [(0, n, n + 1) for n in range(1, size - 1)]].reshape(-1, 3),
        *(face[_concave(points, normal)] for face, points, normal in concave),
    ]


def _concave(corners: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """The numbers of the corners. A face may reach a hole by an edge that it walks twice."""
    import shapely

    axis = int(np.abs(normal).argmax())
    plan = corners[:, [(axis + 1) % 3, (axis + 2) % 3]]
    area = shapely.make_valid(shapely.Polygon(plan))
    triangles = shapely.constrained_delaunay_triangles(area)
    triangles = shapely.orient_polygons(triangles, exterior_cw=normal[axis] < 0)
    numbers = {tuple(point): number for number, point in enumerate(plan.tolist())}
    points = [tuple(each) for each in shapely.get_coordinates(triangles).tolist()]
    if not numbers.keys() >= set(points):
        raise Unreadable("has a face that crosses itself. Triangulate it, and export it again")
    return np.array([numbers[point] for point in points], int).reshape(-1, 4)[:, :3]
