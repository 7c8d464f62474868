"""Nodes that lay a relief on a mesh that deforms, whatever its vertices are in each frame.

The mesh is subdivided into the smooth surface that the fit saw, and the relief is added to that.
"""

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from ...reslrb_core.geometry.mesh import Mesh
from .geometry_nodes import attribute
from .node_builder import NodeBuilder
from .playback import FaceFilm

_PATCH, _NORMAL, _SUPPORT, _ROUND = (f"reslrb_{n}" for n in ("patch", "normal", "support", "round"))
_MOST_FACES = 3 * 10**6
# In cells: the widest face that is left, and how far beside a face a ray starts, at most.
_WIDEST, _CLEAR = 1.1, 5
# Cosines: of the steepest face that is shaped, and between the faces of a smooth surface.
_FACING, _SMOOTH = 0.2, 0.9
# Of the area. A closed surface's area vectors cancel, and a sheet's add up.
_SHEET = 0.5


def ridden(
    builder: NodeBuilder, mesh: Any, faces: Sequence[FaceFilm], share: Any, modelled: Mesh
) -> Any:
    """`mesh` is a socket, and `modelled` is what it holds in some frame."""
    place, patch = builder.value("GeometryNodeInputPosition"), attribute(builder, _PATCH, "INT")
    numbers = 0
    for number, face in enumerate(faces, 1):
        is_under = _is_under(builder, mesh, face, _outside(modelled, face.axis))
        numbers = builder.math("MAXIMUM", numbers, builder.math("MULTIPLY", is_under, number))
    mesh = _stored(builder, mesh, _PATCH, numbers, "INT", "FACE")
    coarse = _usual_area(builder, mesh, patch, min(map(_cell, faces)))
    level = _level(builder, mesh, coarse)
    fine = builder.math("DIVIDE", coarse, builder.math("POWER", 4, level))
    # Smooth shading blurs slopes by the size of a face, and finer faces would sharpen the caustic.
    # So the surface is blurred to the artist's faces, or where it is shaped, to the fit's.
    shaped = reduce(partial(builder.math, "MAXIMUM"), (each.is_shaped(place) for each in faces))
    inputs = {0: builder.math("MULTIPLY", shaped, share), "To Min": coarse, "To Max": 1}
    lacking = builder.math("SUBTRACT", builder.value("ShaderNodeMapRange", inputs), fine)
    lacking = builder.value("ShaderNodeClamp", {0: lacking, "Max": coarse})
    mesh = _rounded(builder, mesh, level, builder.math("DIVIDE", lacking, coarse))
    softness = builder.value("ShaderNodeClamp", {0: builder.math("MULTIPLY_ADD", fine, -1.5, 1.5)})
    mesh = builder.value("GeometryNodeSetShadeSmooth", {0: mesh, "Selection": patch})
    for number, face in enumerate(faces, 1):
        is_on = _on(builder, builder.math("COMPARE", patch, number, 0.5), "FACE")
        rise = builder.math("MULTIPLY", face.rise(place, softness), share)
        way = builder.vector_math("MULTIPLY", face.axis.tolist(), rise)
        inputs = {0: mesh, "Selection": builder.math("GREATER_THAN", is_on, 0), "Offset": way}
        mesh = builder.value("GeometryNodeSetPosition", inputs)
    for name in (_PATCH, _NORMAL, _SUPPORT, _ROUND):
        mesh = builder.value("GeometryNodeRemoveAttribute", {0: mesh, "Name": name})
    return mesh


def _is_under(builder: NodeBuilder, mesh: Any, face: FaceFilm, outside: float) -> Any:
    """By face. Of the layers that look the relief's way, it is the one nearest to the relief."""
    unit, place = np.linalg.norm(face.axis), builder.value("GeometryNodeInputPosition")
    way = (outside * face.axis / unit).tolist()
    cosine = builder.vector_math("DOT_PRODUCT", builder.value("GeometryNodeInputNormal"), way)
    is_facing = builder.math("GREATER_THAN", cosine, _FACING)
    layers = builder.value("GeometryNodeSeparateGeometry", {0: mesh, 1: is_facing}, domain="FACE")
    depth = builder.math("MULTIPLY", face.depth(place), unit)
    towards = builder.vector_math(
        "MULTIPLY", (face.axis / unit).tolist(), builder.math("SIGN", depth)
    )
    # A quad that is not flat could meet its own ray.
    width = builder.math("SQRT", builder.value("GeometryNodeInputMeshFaceArea"))
    clear = builder.math("MINIMUM", builder.math("DIVIDE", width, 4), _CLEAR * _cell(face))
    length = builder.math(
        "SUBTRACT", builder.math("ABSOLUTE", depth), builder.math("DIVIDE", clear, 2)
    )
    inputs = {
        0: layers,
        "Source Position": builder.vector_math("MULTIPLY_ADD", towards, clear, place),
        "Ray Direction": towards,
        "Ray Length": builder.math("MAXIMUM", builder.math("MULTIPLY", length, 2), 0),
    }
    return builder.math("GREATER_THAN", is_facing, builder.value("GeometryNodeRaycast", inputs))


def _usual_area(builder: NodeBuilder, mesh: Any, patch: Any, cell: float) -> Any:
    """Of the faces under the relief, in its cells."""

    def total(value: Any) -> Any:
        inputs = {0: mesh, "Selection": patch, "Attribute": value}
        return builder.node("GeometryNodeAttributeStatistic", inputs, domain="FACE").outputs["Sum"]

    area = builder.math("DIVIDE", builder.value("GeometryNodeInputMeshFaceArea"), cell**2)
    return builder.math("DIVIDE", total(builder.math("MULTIPLY", area, area)), total(area))


def _level(builder: NodeBuilder, mesh: Any, area: Any) -> Any:
    """Of subdivision, after which a face of this `area` is about a cell, or smaller."""
    wanted = builder.math("LOGARITHM", builder.math("DIVIDE", area, _WIDEST**2), 4)
    count = builder.node("GeometryNodeAttributeDomainSize", {0: mesh}).outputs["Face Count"]
    most = builder.math("LOGARITHM", builder.math("DIVIDE", _MOST_FACES, count), 4)
    level = builder.math("MINIMUM", builder.math("CEIL", wanted), builder.math("FLOOR", most))
    return builder.math("MAXIMUM", level, 0)


def _rounded(builder: NodeBuilder, mesh: Any, level: Any, blur: Any) -> Any:
    """Phong tessellation. A face's bulge is half the covariance of its normals and its points.

    A `blur` of 1 also moves each vertex to the height of its neighbours' mean.
    """
    place, normal = (builder.value(f"GeometryNodeInput{name}") for name in ("Position", "Normal"))
    mean = builder.value("GeometryNodeBlurAttribute", {0: place}, data_type="FLOAT_VECTOR")
    way = builder.vector_math("SUBTRACT", mean, place)
    # That mean counts the vertex itself as one of five, and the bulge is halved below.
    way = builder.vector_math("MULTIPLY", way, builder.math("MULTIPLY", blur, 2 * 5 / 4))
    support = builder.vector_math("DOT_PRODUCT", normal, builder.vector_math("ADD", place, way))
    mesh = _stored(builder, mesh, _NORMAL, normal, "FLOAT_VECTOR")
    mesh = _stored(builder, mesh, _SUPPORT, support)
    mesh = _stored(builder, mesh, _ROUND, _is_round(builder, normal))
    mesh = builder.value("GeometryNodeSubdivideMesh", {0: mesh, "Level": level})
    normal = attribute(builder, _NORMAL, "FLOAT_VECTOR")
    flat = builder.vector_math("DOT_PRODUCT", normal, place)
    twice = builder.math("SUBTRACT", attribute(builder, _SUPPORT, "FLOAT"), flat)
    half = builder.math("MULTIPLY", attribute(builder, _ROUND, "FLOAT"), 0.5)
    way = builder.vector_math("MULTIPLY", normal, builder.math("MULTIPLY", twice, half))
    return builder.value("GeometryNodeSetPosition", {0: mesh, "Offset": way})


def _is_round(builder: NodeBuilder, normal: Any) -> Any:
    """By point: whether no face around it touches a sharp edge, a flat face or a corner."""
    mean = builder.vector_math("DISTANCE", _on(builder, normal, "FACE", "FLOAT_VECTOR"), 0)
    is_round = builder.math("GREATER_THAN", mean, _SMOOTH)
    for kind, domain in (("ShadeSmooth", "FACE"), ("EdgeSmooth", "EDGE")):
        share = _on(builder, builder.value(f"GeometryNodeInput{kind}"), domain)
        is_round = builder.math("MINIMUM", is_round, share)
    around = _on(builder, _on(builder, is_round, "POINT"), "FACE")
    return builder.math("COMPARE", around, 1, 1e-4)


def _outside(mesh: Mesh, axis: np.ndarray) -> float:
    """-1 for a mesh that is inside out, or for a sheet that looks away from the relief."""
    areas = mesh.area_vectors()
    is_sheet = np.linalg.norm(areas.sum(axis=0)) > _SHEET * np.linalg.norm(areas, axis=1).sum()
    return -1 if (areas.sum(axis=0) @ axis if is_sheet else mesh.volumes().sum()) < 0 else 1


def _cell(face: FaceFilm) -> float:
    """In the geometry's units."""
    sides = np.linalg.norm(face.relief.to_world[:3, :2], axis=0) * face.relief.cell()
    return float(np.sqrt(sides.prod()))


def _on(builder: NodeBuilder, field: Any, domain: str, data_type: str = "FLOAT") -> Any:
    """Any other domain sees its mean."""
    return builder.value(
        "GeometryNodeFieldOnDomain", {0: field}, domain=domain, data_type=data_type
    )


def _stored(
    builder: NodeBuilder, mesh: Any, name: str, value: Any, kind: str = "FLOAT", on: str = "POINT"
) -> Any:
    inputs = {0: mesh, "Name": name, "Value": value}
    return builder.value("GeometryNodeStoreNamedAttribute", inputs, data_type=kind, domain=on)
