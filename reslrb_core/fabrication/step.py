"""STEP (ISO 10303-21, AP214): a slab whose face is one B-spline surface."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from ..geometry.carving import Shape
from ..geometry.relief import Relief
from ..geometry.spline import DEGREE, Spline, control_places, knots_for
from .height_fields import unsuitable

MOST_POINTS = 660**2
"""Keeps the file under 30 MB."""

_NOTICEABLE_SLOPE = 1e-3
_OUTWARD = ((0, -1, 0), (1, 0, 0), (0, 1, 0), (-1, 0, 0))


class _Entities:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._count = stream, 0

    def add(self, text: str) -> str:
        self._count += 1
        self._stream.write(f"#{self._count}={text};\n".encode("ascii"))
        return f"#{self._count}"

    def new(self, kind: str, *arguments: object) -> str:
        """One with an empty name."""
        return self.add(f"{kind}('',{','.join(map(str, arguments))})")

    def point(self, coordinates: Iterable[float], decimals: int) -> str:
        return self.new("CARTESIAN_POINT", _list(_real(each, decimals) for each in coordinates))

    def direction(self, way: Iterable[float]) -> str:
        return self.new("DIRECTION", _list(_real(each, 9) for each in way))


def export_step(shape: Shape, name: str, stream: BinaryIO) -> list[str]:
    if not isinstance(shape, Relief):
        raise unsuitable(name, "STEP", "a rectangular slab with one shaped face")
    notes = [
        "A smooth face rounds off the creases that make true blacks, so a logo or lettering "
        "is hazier than from a mesh format."
    ]
    if write_step(shape, name, stream) > _NOTICEABLE_SLOPE:
        notes.append(
            "The design relies on single facets, so the smooth solid's picture is grainier. "
            "For STEP, design with a cutter radius."
        )
    return notes


def write_step(relief: Relief, name: str, stream: BinaryIO) -> float:
    """In the relief's own frame. Returns by how much its slopes miss the facets', as an RMS."""
    spline = Spline.fitted_to(relief.heights.astype(float), MOST_POINTS)
    text = _text(name)
    stream.write(
        "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION(('A caustic slab, in millimetres'),'2;1');\n"
        f"FILE_NAME({text},'',(''),(''),'ResLRB','ResLRB','');\n"
        "FILE_SCHEMA(('AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }'));\nENDSEC;\nDATA;\n".encode()
    )
    entities = _Entities(stream)
    _product(entities, text, _solid(entities, relief, spline.heights))
    stream.write(b"ENDSEC;\nEND-ISO-10303-21;\n")
    misses = np.diff(spline.sampled(relief.heights.shape) - relief.heights) / relief.cell()[0]
    return float(np.sqrt(np.mean(misses**2)))


def _solid(entities: _Entities, relief: Relief, heights: np.ndarray) -> str:
    decimals = 7 - int(np.floor(np.log10(max(relief.size))))
    y, x = (
        (control_places(n) - 0.5) * s for n, s in zip(heights.shape, relief.size[::-1], strict=True)
    )
    points = np.stack([*np.meshgrid(x, y), heights], axis=-1)
    net = np.array([[entities.point(point, decimals) for point in row] for row in points.tolist()])
    # Anticlockwise from above, from the corner with the least x and y.
    borders = [net[0], net[:, -1], net[-1, ::-1], net[::-1, 0]]
    feet = points[[0, 0, -1, -1], [0, -1, -1, 0]] * (1, 1, 0)
    low_points = [entities.point(foot, decimals) for foot in feet]
    low = [entities.new("VERTEX_POINT", point) for point in low_points]
    high = [entities.new("VERTEX_POINT", border[0]) for border in borders]

    def straight(index: int, end: str, way: Iterable[float]) -> str:
        vector = entities.new("VECTOR", entities.direction(way), "1.")
        line = entities.new("LINE", low_points[index], vector)
        return entities.new("EDGE_CURVE", low[index], end, line, ".T.")

    def face(surface: str, *edges: tuple[str, bool]) -> str:
        loop = (entities.new("ORIENTED_EDGE", "*", "*", e, ".T." if f else ".F.") for e, f in edges)
        bound = entities.new("FACE_OUTER_BOUND", entities.new("EDGE_LOOP", _list(loop)), ".T.")
        return entities.new("ADVANCED_FACE", _list([bound]), surface, ".T.")

    def plane(index: int, normal: Iterable[float], along: Iterable[float]) -> str:
        axes = entities.direction(normal), entities.direction(along)
        return entities.new("PLANE", entities.new("AXIS2_PLACEMENT_3D", low_points[index], *axes))

    bottoms, posts, rims, faces = [], [], [], []
    for side, border in enumerate(borders):
        following = (side + 1) % 4
        bottoms.append(straight(side, low[following], _OUTWARD[following]))
        posts.append(straight(side, high[side], (0, 0, 1)))
        shape = (".UNSPECIFIED.", ".F.", ".F.", *_knots(len(border)), ".UNSPECIFIED.")
        curve = entities.new("B_SPLINE_CURVE_WITH_KNOTS", DEGREE, _list(border), *shape)
        rims.append(entities.new("EDGE_CURVE", high[side], high[following], curve, ".T."))
    for side in range(4):
        following = (side + 1) % 4
        edges = (bottoms[side], True), (posts[following], True), (rims[side], False)
        faces.append(
            face(plane(side, _OUTWARD[side], _OUTWARD[following]), *edges, (posts[side], False))
        )
    faces.append(face(plane(0, (0, 0, -1), (1, 0, 0)), *((each, False) for each in bottoms[::-1])))
    (u_counts, u_knots), (v_counts, v_knots) = map(_knots, heights.shape[::-1])
    form = (
        ".UNSPECIFIED.",
        ".F.",
        ".F.",
        ".F.",
        u_counts,
        v_counts,
        u_knots,
        v_knots,
        ".UNSPECIFIED.",
    )
    surface = entities.new(
        "B_SPLINE_SURFACE_WITH_KNOTS", DEGREE, DEGREE, _list(map(_list, net.T)), *form
    )
    faces.append(face(surface, *((each, True) for each in rims)))
    return entities.new("MANIFOLD_SOLID_BREP", entities.new("CLOSED_SHELL", _list(faces)))


def _product(entities: _Entities, name: str, solid: str) -> None:
    length = entities.add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))")
    angle = entities.add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))")
    solid_angle = entities.add("(NAMED_UNIT(*)SI_UNIT($,.STERADIAN.)SOLID_ANGLE_UNIT())")
    accuracy = entities.add(
        f"UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE(1.E-05),{length},'distance_accuracy_value','')"
    )
    context = entities.add(
        f"(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT(({accuracy}))"
        f"GLOBAL_UNIT_ASSIGNED_CONTEXT(({length},{angle},{solid_angle}))"
        "REPRESENTATION_CONTEXT('',''))"
    )
    shape = entities.new("ADVANCED_BREP_SHAPE_REPRESENTATION", _list([solid]), context)
    application = entities.add("APPLICATION_CONTEXT('automotive design')")
    entities.add(
        "APPLICATION_PROTOCOL_DEFINITION('international standard','automotive_design',2000,"
        f"{application})"
    )
    field = entities.new("PRODUCT_CONTEXT", application, "'mechanical'")
    product = entities.add(f"PRODUCT({name},{name},'',({field}))")
    version = entities.new("PRODUCT_DEFINITION_FORMATION", "''", product)
    stage = entities.add(f"PRODUCT_DEFINITION_CONTEXT('part definition',{application},'design')")
    definition = entities.add(f"PRODUCT_DEFINITION('design','',{version},{stage})")
    form = entities.new("PRODUCT_DEFINITION_SHAPE", "''", definition)
    entities.add(f"SHAPE_DEFINITION_REPRESENTATION({form},{shape})")


def _knots(count: int) -> tuple[str, str]:
    knots, repeats = np.unique(knots_for(count), return_counts=True)
    return _list(repeats), _list(_real(each, 12) for each in knots)


def _list(items: Iterable[object]) -> str:
    """In lines, since some readers limit their length."""
    texts = list(map(str, items))
    return "(" + ",\n".join(",".join(texts[i : i + 24]) for i in range(0, len(texts), 24)) + ")"


def _real(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}".rstrip("0")


def _text(name: str) -> str:
    """Whatever is not plainly harmless is written by its code."""
    coded = (
        each if each.isascii() and (each.isalnum() or each in " ._-") else _coded(each)
        for each in name[:120]
    )
    return f"'{''.join(coded)}'"


def _coded(letter: str) -> str:
    code = ord(letter) if not 0xD800 <= ord(letter) <= 0xDFFF else 0xFFFD
    return f"\\X2\\{code:04X}\\X0\\" if code <= 0xFFFF else f"\\X4\\{code:08X}\\X0\\"
