"""The designed solid, shown in place of the piece's own mesh and with that mesh's look."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.geometry.carving import Shape
from ...reslrb_core.geometry.displacement import Displacement
from ...reslrb_core.geometry.mesh import Mesh
from ...reslrb_core.geometry.relief import Relief
from ...reslrb_core.storage.fitted import pack_fitted
from ...reslrb_core.storage.layouts import Layout, with_heights
from ..stored import results
from ..stored.shape import OUT_OF_DATE, RELIEF, StoredShape, remember_shape
from ..stored.strength import SHARE, follow_strength
from ..to_job.blank import Blank, deforms, read_blank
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
from .playback import Film, face_films, played
from .riding import ridden
from .shading import shade


def apply_shape(
    shaper: Any,
    shape: Shape,
    to_job: np.ndarray,
    polish: float = 0,
    strength: float = 1,
    frame: int | None = None,
) -> None:
    """It was fitted at this `strength`, and for this `frame`, by default the present one."""
    parts, film = {"fitted": pack_fitted([shape]), "polish": polish, "strength": strength}, None
    if rides := deforms(shaper):
        rests = _rests_of(shape)
        rises = [each.heights - rest for each, rest in zip(shape.reliefs, rests, strict=True)]
        shape, film = with_heights(shape, rests), Film([lambda: rises], {0: (0, 0, 0)}, range(1))
        parts["frame"] = bpy.context.scene.frame_current if frame is None else frame  # type: ignore[union-attr]
    _apply(shaper, shape, to_job, parts, film, rides)


def apply_film(
    shaper: Any, layout: Layout, rests: Sequence[np.ndarray], film: Film, strength: float, mark: str
) -> None:
    """`rests` are the heights that its first layer is added to, and `mark` is a digest of it."""
    shape = with_heights(layout.blank, rests)
    if not layout.deforms:
        shape = with_heights(shape, list(map(np.add, rests, film.layers[0]())))
    if isinstance(shape, Displacement):
        shape = replace(shape, rest_heights=tuple(rests))
    parts = {"fitted": mark.encode(), "frames": list(film.frames), "strength": strength}
    _apply(shaper, shape, layout.pose, parts, film, layout.deforms)


def _rests_of(shape: Shape) -> Sequence[np.ndarray]:
    if isinstance(shape, Displacement):
        return shape.rest_heights
    return [np.full_like(each.heights, each.heights.min()) for each in shape.reliefs]


def _apply(
    shaper: Any,
    shape: Shape,
    to_job: np.ndarray,
    parts: dict[str, Any],
    film: Film | None,
    rides: bool,
) -> None:
    """It replaces any earlier one, and takes over that one's keyed relief."""
    context: Any = bpy.context
    blank, earlier = read_blank(shaper, results.SHAPE), StoredShape.of(shaper)
    action = earlier and earlier.group.animation_data and earlier.group.animation_data.action
    parts |= {"from_job": np.linalg.inv(to_job).ravel().tolist(), "rides": rides}
    group = results.add(shaper, results.SHAPE, "ResLRB caustic", parts)
    holders = Holders(shaper.name)
    _ShapeNodes(NodeBuilder(group), blank, holders, to_job).build(shape, film, rides)
    group[results.SHAPE].update(holders.parts)
    remember_shape(shaper, group, context.evaluated_depsgraph_get())
    follow_strength(context.scene, shaper)
    # Building its faces again would hold up each step of an edit.
    (modifier,) = results.find(shaper, results.SHAPE)
    modifier.show_in_editmode = False
    if context.scene.reslrb.hide_relief:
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


def _moved(shape: Shape, matrix: np.ndarray) -> list[Relief]:
    return [replace(each, to_world=matrix @ each.to_world) for each in shape.reliefs]


class _ShapeNodes:
    """They work along the piece's own axes, in millimetres, so that distances are true."""

    def __init__(
        self, builder: NodeBuilder, blank: Blank, holders: Holders, to_job: np.ndarray
    ) -> None:
        self._builder, self._blank, self._holders, self._to_job = builder, blank, holders, to_job
        self._scale = np.linalg.norm(to_job[:3, :3], axis=0)
        self._from_job = np.diag([*self._scale, 1]) @ np.linalg.inv(to_job)

    def build(self, shape: Shape, film: Film | None, rides: bool) -> None:
        """A `film` that `rides` is added to the given mesh. Any other starts from the `shape`."""
        builder, strength = self._builder, self._strength()
        own = builder.value("ShaderNodeValue", name=RELIEF, label=RELIEF)
        own.default_value, share = 1, builder.math("MULTIPLY", own, strength)
        given = builder.node("GeometryNodeSeparateComponents", {0: builder.value("NodeGroupInput")})
        mesh = given.outputs["Mesh"]
        if film and rides:
            reliefs = _moved(shape, np.linalg.inv(self._to_job))
            faces = face_films(
                builder, self._holders, film, reliefs, (0 * r.heights for r in reliefs)
            )
            solid = ridden(builder, mesh, faces, share, self._blank.versions()[-1])
        else:
            solid = self._placed(shape, film, mesh, share)
        solid = switched(builder, builder.math("COMPARE", strength, 0, 0), mesh, solid)
        builder.node("NodeGroupOutput", {0: joined(builder, solid, given.outputs["Instances"])})

    def _strength(self) -> Any:
        """Over that of the fit. Its keys lie in a group of their own, apart from a reveal's."""
        tree: Any = bpy.data.node_groups.new("ResLRB picture strength", "GeometryNodeTree")
        tree.interface.new_socket(SHARE, in_out="OUTPUT", socket_type="NodeSocketFloat")
        self._holders.parts["strength group"], inner = tree, NodeBuilder(tree)
        share = inner.value("ShaderNodeValue", name=SHARE, label=SHARE)
        share.default_value = 1
        inner.node("NodeGroupOutput", {0: share})
        return self._builder.value("GeometryNodeGroup", node_tree=tree)

    def _placed(self, shape: Shape, film: Film | None, mesh: Any, share: Any) -> Any:
        builder, blank = self._builder, self._blank
        stretched = by_bounds(builder, mesh, blank.rendered.vertices)
        since = placement(builder, mesh, blank.versions(), self._to_job, self._holders, stretched)
        unscaled = matrix_of(builder, np.diag([*(1 / self._scale), 1]))
        to_object = product(builder, since.matrix, unscaled)

        surface = transformed(builder, mesh, inverse(builder, to_object))
        solid = transformed(builder, self._solid(shape, film, surface, share), to_object)
        inputs = {0: solid, "Name": OUT_OF_DATE}
        marked = builder.value("GeometryNodeStoreNamedAttribute", inputs, data_type="BOOLEAN")
        return switched(builder, since.is_found, solid, marked)

    def _solid(self, shape: Shape, film: Film | None, surface: Any, share: Any) -> Any:
        builder, solid = self._builder, shape.solid().transformed(self._from_job)
        reliefs = _moved(shape, self._from_job)
        grids, material = Grids.of(solid, reliefs), self._blank.first_material
        left = Mesh(solid.vertices, solid.faces[grids.is_left])
        holder = self._holders.of(left.compacted(), "caustic")
        holder.data.materials.append(material)
        rest_heights: tuple[np.ndarray, ...] = ()
        curved = None
        if isinstance(shape, Displacement):
            rest_heights = shape.rest_heights
            rest = shape.rest().transformed(self._from_job).vertices[np.unique(left.faces)]
            curved = rest if shape.is_curved() else None
            stored = holder.data.attributes.new(RISE, "FLOAT_VECTOR", "POINT").data
            stored.foreach_set("vector", (left.compacted().vertices - rest).astype("f4").ravel())
        shade(holder.data, left.compacted(), self._blank.rendered, self._scale, curved)

        held, surface = self._with_slots(holder, surface)
        cells = [
            builder.value("GeometryNodeReplaceMaterial", {0: each, "New": material})
            for each in grids.surfaces(builder, self._holders, rest_heights)
        ]
        whole = grids.welded(builder, [held, *cells])
        if film:
            faces = face_films(builder, self._holders, film, reliefs, film.layers[0]())
            whole = played(builder, whole, faces, has_rise=bool(rest_heights))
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
