"""The designed solid, shown in place of the piece's own mesh and with that mesh's look."""

from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.geometry.carving import Shape
from ...reslrb_core.geometry.displacement import Displacement
from ...reslrb_core.geometry.mesh import Mesh
from ...reslrb_core.storage.fitted import pack_fitted
from ..stored import results
from ..stored.shape import OUT_OF_DATE, RELIEF, StoredShape, remember_shape
from ..to_job.blank import Blank, read_blank
from .geometry_nodes import (
    attribute,
    geometry_of,
    inverse,
    joined,
    matrix_of,
    product,
    switched,
    transformed,
    vertex_count,
)
from .grids import RISE, Grids
from .look import Look
from .meshes import Holders
from .node_builder import NodeBuilder
from .placement import by_bounds, placement
from .shading import shade


def apply_shape(shaper: Any, shape: Shape, to_job: np.ndarray, polish: float = 0) -> None:
    """It replaces any earlier one, and takes over that one's keyed relief."""
    blank, earlier = read_blank(shaper, results.SHAPE), StoredShape.of(shaper)
    action = earlier and earlier.group.animation_data and earlier.group.animation_data.action
    from_job = np.linalg.inv(to_job)
    parts = {
        "fitted": pack_fitted([shape]),
        "from_job": from_job.ravel().tolist(),
        "polish": polish,
    }
    group = results.add(shaper, results.SHAPE, "ResLRB caustic", parts)
    holders = Holders(shaper.name)
    _ShapeNodes(NodeBuilder(group), blank, holders, to_job).build(shape)
    group[results.SHAPE].update(holders.parts)
    remember_shape(shaper, group, bpy.context.evaluated_depsgraph_get())
    # Building its faces again would hold up each step of an edit.
    (modifier,) = results.find(shaper, results.SHAPE)
    modifier.show_in_editmode = False
    if bpy.context.scene.reslrb.hide_relief:  # type: ignore[union-attr]
        modifier.show_render = modifier.show_viewport = False
    if action:
        animation = group.animation_data_create()
        animation.action = action
        for slot in getattr(action, "slots", ()):  # From Blender 4.4 on.
            animation.action_slot = slot


def match_material(shaper: Any) -> None:
    """Give a shape of the first release, which holds a material of its own, the piece's."""
    for modifier in results.find(shaper, results.SHAPE):
        if mesh := modifier.node_group[results.SHAPE].get("mesh"):
            slots, faces = shaper.material_slots, shaper.data.polygons
            index = min(faces[0].material_index if faces else 0, len(slots) - 1)
            mesh.materials[0] = slots[index].material if slots else None


class _ShapeNodes:
    """They work along the piece's own axes, in millimetres, so that distances are true."""

    def __init__(
        self, builder: NodeBuilder, blank: Blank, holders: Holders, to_job: np.ndarray
    ) -> None:
        self._builder, self._blank, self._holders, self._to_job = builder, blank, holders, to_job
        self._scale = np.linalg.norm(to_job[:3, :3], axis=0)
        self._from_job = np.diag([*self._scale, 1]) @ np.linalg.inv(to_job)

    def build(self, shape: Shape) -> None:
        builder, blank = self._builder, self._blank
        given = builder.node("GeometryNodeSeparateComponents", {0: builder.value("NodeGroupInput")})
        mesh = given.outputs["Mesh"]
        stretched = by_bounds(builder, mesh, blank.rendered.vertices)
        since = placement(builder, mesh, blank.versions(), self._to_job, self._holders, stretched)
        unscaled = matrix_of(builder, np.diag([*(1 / self._scale), 1]))
        to_object = product(builder, since.matrix, unscaled)

        solid = self._solid(shape, transformed(builder, mesh, inverse(builder, to_object)))
        solid = transformed(builder, solid, to_object)
        inputs = {0: solid, "Name": OUT_OF_DATE}
        marked = builder.value("GeometryNodeStoreNamedAttribute", inputs, data_type="BOOLEAN")
        solid = switched(builder, since.is_found, solid, marked)
        builder.node("NodeGroupOutput", {0: joined(builder, solid, given.outputs["Instances"])})

    def _solid(self, shape: Shape, surface: Any) -> Any:
        builder, solid = self._builder, shape.solid().transformed(self._from_job)
        reliefs = [replace(each, to_world=self._from_job @ each.to_world) for each in shape.reliefs]
        grids, material = Grids.of(solid, reliefs), self._blank.first_material
        left = Mesh(solid.vertices, solid.faces[grids.is_left])
        holder = self._holders.of(left.compacted(), "caustic")
        holder.data.materials.append(material)
        shade(holder.data, left.compacted(), self._blank.rendered, self._scale)
        rest_heights: tuple[np.ndarray, ...] = ()
        if isinstance(shape, Displacement):
            rest_heights = shape.rest_heights
            rise = solid.vertices - shape.rest().transformed(self._from_job).vertices
            stored = holder.data.attributes.new(RISE, "FLOAT_VECTOR", "POINT").data
            stored.foreach_set("vector", rise[np.unique(left.faces)].astype("f4").ravel())

        held, surface = self._with_slots(holder, surface)
        cells = [
            builder.value("GeometryNodeReplaceMaterial", {0: each, "New": material})
            for each in grids.surfaces(builder, self._holders, rest_heights)
        ]
        whole = grids.welded(builder, [held, *cells])
        share = builder.value("ShaderNodeValue", name=RELIEF, label=RELIEF)
        share.default_value = 1
        look = Look(builder, surface, reliefs[0].to_world[:3, 2])
        if rest_heights:
            return self._displaced(whole, look, share)
        return self._raised(look.given_to(whole, self._blank.attributes), surface, share)

    def _displaced(self, solid: Any, look: Look, share: Any) -> Any:
        """It is given its look at rest, where it is nearest to its own side of a thin wall."""
        builder = self._builder

        def risen(mesh: Any, by: Any) -> Any:
            way = builder.vector_math("MULTIPLY", attribute(builder, RISE, "FLOAT_VECTOR"), by)
            return builder.value("GeometryNodeSetPosition", {0: mesh, "Offset": way})

        solid = risen(look.given_to(risen(solid, -1), self._blank.attributes), share)
        return builder.value("GeometryNodeRemoveAttribute", {0: solid, "Name": RISE})

    def _raised(self, solid: Any, surface: Any, share: Any) -> Any:
        builder = self._builder
        rest = builder.value("GeometryNodeProximity", {0: surface})
        place = builder.between(rest, builder.value("GeometryNodeInputPosition"), share)
        lowered = builder.value("GeometryNodeSetPosition", {0: solid, "Position": place})
        return switched(builder, builder.math("COMPARE", share, 1, 0), solid, lowered)

    def _with_slots(self, holder: Any, surface: Any) -> tuple[Any, Any]:
        """Joining the two, and parting them again, gives both the same material slots."""
        builder = self._builder
        index = builder.value("GeometryNodeInputIndex")
        is_held = builder.math(
            "GREATER_THAN", index, builder.math("SUBTRACT", vertex_count(builder, surface), 0.5)
        )
        both = joined(builder, surface, geometry_of(builder, holder))
        held, surface = builder.node("GeometryNodeSeparateGeometry", {0: both, 1: is_held}).outputs
        return held, surface
