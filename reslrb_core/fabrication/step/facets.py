"""The boundary of a piece that is no plate: smooth shaped faces, and the modelled facets."""

from collections.abc import Iterator

import numpy as np

from ...geometry.carving import Carving
from ...geometry.mesh import Mesh, normalized
from ...geometry.polygons import area, regions
from ...geometry.pose import planes_of
from ...geometry.spline import DEGREE, control_places
from ...geometry.topology import components, loops_of, open_edges
from .entities import Entities, Loop
from .faces import ShapedFace
from .sides import Curved


def modelled_solid(entities: Entities, lying: Carving, share: float) -> str:
    """Its shaped faces must be level."""
    rest, shaped = lying.solid(with_facets=False), []
    rims = loops_of(open_edges(rest.faces)[:, ::-1])
    faces = [ShapedFace(entities, each, share) for each in lying.reliefs]
    for rim in rims:
        lifted = [face.lifted(rest.vertices[rim, :2]) for face in faces]
        shaped.append(int(np.argmin([np.abs(each - rest.vertices[rim]).sum() for each in lifted])))
        rest.vertices[rim] = lifted[shaped[-1]]
    edges, found = _Edges(entities, rest.vertices), []
    for index, face in enumerate(faces):
        own = [rim for rim, each in zip(rims, shaped, strict=True) if each == index]
        for region in regions(
            [rest.vertices[rim, :2] * (1, 1 if face.looks_up else -1) for rim in own]
        ):
            found.append(
                entities.face(face.surface, [edges.loop(own[each], face) for each in region])
            )
    for triangles in _flat_parts(rest):
        points = rest.vertices[triangles[0]]
        normal = normalized(Mesh(rest.vertices, triangles).area_vectors().sum(axis=0))
        axes = np.linalg.svd(normal[None])[2][1:]
        loops = sorted(
            loops_of(open_edges(triangles)), key=lambda n: -abs(area(rest.vertices[n] @ axes.T))
        )
        plane = entities.new("PLANE", entities.axes(points[0], normal, axes[0]))
        found.append(entities.face(plane, list(map(edges.loop, loops))))
    return entities.solid(found)


class _Edges:
    """Between the points of a mesh, each written once."""

    def __init__(self, entities: Entities, points: np.ndarray) -> None:
        self._entities, self._points = entities, points
        self._vertices: dict[int, str] = {}
        self._edges: dict[tuple[int, int], str] = {}

    def loop(self, numbers: np.ndarray, face: ShapedFace | None = None) -> Loop:
        """Edges that are new follow the `face`, if there is one."""
        pairs = zip(numbers.tolist(), np.roll(numbers, -1).tolist(), strict=True)
        return [(self._edge(min(pair), max(pair), face), pair[0] < pair[1]) for pair in pairs]

    def _edge(self, start: int, end: int, face: ShapedFace | None) -> str:
        if (start, end) not in self._edges:
            for each in {start, end} - self._vertices.keys():
                self._vertices[each] = self._entities.vertex(self._points[each])
            first, last = self._points[[start, end]]
            plan = first[:2] + np.outer(control_places(DEGREE + 1), (last - first)[:2])
            line = face.curve(Curved(plan)) if face else self._entities.line(first, last)
            self._edges[start, end] = self._entities.edge(
                self._vertices[start], self._vertices[end], line
            )
        return self._edges[start, end]


def _flat_parts(mesh: Mesh) -> Iterator[np.ndarray]:
    """Connected triangles in one plane. Where their outline would touch itself, they stay apart."""
    corners = planes_of(mesh)[:, None] * len(mesh.vertices) + mesh.faces
    parts = components(np.unique(corners, return_inverse=True)[1].reshape(-1, 3))
    order = np.argsort(parts, kind="stable")
    for triangles in np.split(mesh.faces[order], np.flatnonzero(np.diff(parts[order])) + 1):
        starts = open_edges(triangles)[:, 0]
        yield from [triangles] if len(set(starts)) == len(starts) else triangles[:, None]
