"""The numbered lines of a STEP file, and the geometry and topology that they spell."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np

from ...geometry.spline import DEGREE, knots_for

Loop = Sequence[tuple[str, bool]]
"""Edges, each with whether it is followed forwards. The face lies to their left."""

Numbers = Iterable[float] | np.ndarray


class Entities:
    """Each method writes an entity, and returns its reference."""

    def __init__(self, stream: BinaryIO, size: float) -> None:
        self._stream, self._count = stream, 0
        self._decimals = max(6 - int(np.floor(np.log10(size / 3))), 3)

    def add(self, text: str) -> str:
        self._count += 1
        self._stream.write(f"#{self._count}={text};\n".encode("ascii"))
        return f"#{self._count}"

    def new(self, kind: str, *arguments: object) -> str:
        """One with an empty name."""
        return self.add(f"{kind}('',{','.join(map(str, arguments))})")

    def point(self, coordinates: Numbers, decimals: int | None = None) -> str:
        numbers = ",".join(real(each, decimals or self._decimals) for each in coordinates)
        return self.add(f"CARTESIAN_POINT('',({numbers}))")

    def direction(self, way: Numbers) -> str:
        return self.new("DIRECTION", listed(map(real, way)))

    def vector(self, way: Numbers) -> str:
        return self.new("VECTOR", self.direction(way), "1.")

    def axes(self, origin: Numbers, z: Numbers, x: Numbers) -> str:
        place = self.point(origin, 9)
        return self.new("AXIS2_PLACEMENT_3D", place, self.direction(z), self.direction(x))

    def line(self, start: np.ndarray, end: np.ndarray) -> str:
        way = (end - start) / np.linalg.norm(end - start)
        return self.new("LINE", self.point(start, 9), self.vector(way))

    def curve(self, controls: np.ndarray) -> str:
        points = listed(self.point(each, 9) for each in controls.tolist())
        form = (".UNSPECIFIED.", ".F.", ".F.", *_knots(len(controls)), ".UNSPECIFIED.")
        return self.new("B_SPLINE_CURVE_WITH_KNOTS", DEGREE, points, *form)

    def surface(self, controls: np.ndarray) -> str:
        """By [v, u]."""
        net = listed(listed(map(self.point, row)) for row in controls.transpose(1, 0, 2).tolist())
        (u_counts, u_knots), (v_counts, v_knots) = map(_knots, controls.shape[1::-1])
        form = (".UNSPECIFIED.", ".F.", ".F.", ".F.", u_counts, v_counts, u_knots, v_knots)
        return self.new("B_SPLINE_SURFACE_WITH_KNOTS", DEGREE, DEGREE, net, *form, ".UNSPECIFIED.")

    def vertex(self, point: Numbers) -> str:
        return self.new("VERTEX_POINT", self.point(point, 9))

    def edge(self, start: str, end: str, curve: str) -> str:
        return self.new("EDGE_CURVE", start, end, curve, ".T.")

    def face(self, surface: str, loops: Sequence[Loop], is_same_way: bool = True) -> str:
        """The outer loop comes first. `is_same_way` says that the surface's normal points out."""
        bounds = []
        for index, loop in enumerate(loops):
            edges = (self.new("ORIENTED_EDGE", "*", "*", each, _logical(way)) for each, way in loop)
            kind = "FACE_BOUND" if index else "FACE_OUTER_BOUND"
            bounds.append(self.new(kind, self.new("EDGE_LOOP", listed(edges)), ".T."))
        return self.new("ADVANCED_FACE", listed(bounds), surface, _logical(is_same_way))

    def solid(self, faces: Iterable[str]) -> str:
        return self.new("MANIFOLD_SOLID_BREP", self.new("CLOSED_SHELL", listed(faces)))


def listed(items: Iterable[object]) -> str:
    """In lines, since some readers limit their length."""
    texts = list(map(str, items))
    return "(" + ",\n".join(",".join(texts[i : i + 24]) for i in range(0, len(texts), 24)) + ")"


def real(value: float, decimals: int = 12) -> str:
    return f"{value:.{decimals}f}".rstrip("0")


def _logical(value: bool) -> str:
    return ".T." if value else ".F."


def _knots(count: int) -> tuple[str, str]:
    knots, repeats = np.unique(knots_for(count), return_counts=True)
    return listed(repeats), listed(map(real, knots))
