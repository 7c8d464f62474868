"""Pieces that are given a shape with no worker, and scenes that change afterwards."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix
from mathutils.kdtree import KDTree

import commissions
import studio

OPS = bpy.ops


def shaped(piece, axis, kind="Carving", cells=40):
    """Raise a wave of 1 mm on the flat faces that look along this axis of the world."""
    bpy.context.view_layer.update()
    mesh = studio.module("reslrb_core.geometry.mesh").Mesh(**studio.solid_of(piece)).welded()[0]
    turn = np.roll(np.eye(3), 2 - axis, axis=0)
    low, high = (mesh.vertices @ turn.T).min(axis=0), (mesh.vertices @ turn.T).max(axis=0)
    to_world = np.eye(4)
    to_world[:3] = np.c_[turn.T, turn.T @ [*(low + high)[:2] / 2, low[2]]]
    x, y = np.meshgrid(*[np.linspace(0, np.pi, cells + 1)] * 2)
    flat = np.full_like(x, high[2] - low[2])
    size = (high - low)[:2] * (1 if kind == "Relief" else 1.1)
    wave = np.sin(x) * np.sin(y) ** 2
    heights = flat + (wave**4 if kind == "Displacement" else 0.1 + 0.9 * wave)
    shape = studio.module("reslrb_core.geometry.relief").Relief(tuple(size), heights, to_world)
    is_top = (mesh.vertices[mesh.faces][..., axis] > high[2] - 1e-3).all(axis=1)
    if kind == "Carving":
        shape = studio.module("reslrb_core.geometry.carving").Carving(mesh, is_top - 1, (shape,))
    if kind == "Displacement":
        displacement = studio.module("reslrb_core.geometry.displacement").Displacement
        shape = displacement(mesh, is_top - 1, (shape,), rest_heights=(flat,))
    to_job = np.diag([1000, 1000, 1000, 1]) @ np.array(piece.matrix_world)
    studio.module("reslrb_addon.apply.shape").apply_shape(piece, shape, to_job)
    for each in bpy.context.view_layer.objects:
        each.select_set(each == piece)
    bpy.context.view_layer.objects.active = piece
    return shape.solid()


def pane():
    piece = studio.commission("window").shaper
    bpy.context.scene.world = None
    piece.rotation_euler.z = np.pi / 2
    return piece, shaped(piece, 0, "Relief")


def mirrored_pane():
    piece = studio.commission("window").shaper
    piece.scale.x = -1
    return piece, shaped(piece, 1, "Relief")


def flacon():
    piece = studio.commission("flacon").shaper
    return piece, shaped(piece, 1)


def dented_flacon():
    piece = studio.commission("flacon").shaper
    return piece, shaped(piece, 1, "Displacement")


def sheet():
    piece = studio.commission("pool").shaper
    piece.scale = (0.02, 0.03, 1)
    return piece, shaped(piece, 2, "Displacement")


def pendant():
    piece = studio.commission("pendant").shaper
    return piece, shaped(piece, 2, cells=120)


def ring():
    piece = studio.commission("ring").shaper
    piece.rotation_euler = (0, np.pi / 2, 0)
    return piece, shaped(piece, 0)


def evaluated(piece):
    return piece.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()


def distance(points, others):
    """The furthest that one of the points is from all the others."""
    tree = KDTree(len(others))
    for index, point in enumerate(others):
        tree.insert(point, index)
    tree.balance()
    return max(tree.find(point)[2] for point in points)


def notices():
    return studio.module("reslrb_addon.ui.notices").shape_notices(bpy.context)


def moves():
    """For each piece and each change, how far it is from its design, and what the panel says."""

    def set_origin():
        bpy.context.scene.cursor.location = (0.02, -0.01, 0.3)
        OPS.object.origin_set(type="ORIGIN_CURSOR")

    changes = {
        "as fitted": lambda: None,
        "scale": lambda: OPS.object.transform_apply(location=False, rotation=False),
        "origin": set_origin,
        "all": OPS.object.transform_apply,
    }
    answers = {}
    for make in (pane, mirrored_pane, flacon, dented_flacon, sheet, pendant, ring):
        piece, design = make()
        # Blender applies nothing but the scale to a flat curve, and keeps its origin in its plane.
        for name, change in list(changes.items())[: 2 if make == pendant else None]:
            change()
            shown = studio.solid_of(piece)
            mesh = studio.module("reslrb_core.geometry.mesh").Mesh(**shown)
            topology = studio.module("reslrb_core.geometry.topology")
            answers[f"{make.__name__}, {name}"] = {
                "distance": distance(design.vertices, shown["vertices"]),
                "more vertices": len(shown["vertices"]) - len(design.vertices),
                "more open edges": len(topology.open_edges(shown["faces"]))
                - len(topology.open_edges(design.faces)),
                "is outward": mesh.volumes().sum() * piece.matrix_world.determinant() > 0,
                "notices": notices(),
            }
    return answers


def corners(piece):
    """The place in millimetres, the normal, the UV and the material of each corner."""
    mesh, pose = evaluated(piece), piece.matrix_world
    turn = pose.to_3x3().inverted().transposed()
    return [
        [
            [1000 * each for each in pose @ mesh.vertices[mesh.loops[corner].vertex_index].co],
            (turn @ mesh.corner_normals[corner].vector).normalized()[:],
            mesh.uv_layers[0].uv[corner].vector[:],
            getattr(mesh.materials[face.material_index], "name", None),
        ]
        for face in mesh.polygons
        for corner in face.loop_indices
    ]


def looks(name):
    """Each corner before the piece has its shape, and after."""
    piece, _ = globals()[name]()
    after = corners(piece)
    slots = [getattr(each, "name", None) for each in evaluated(piece).materials]
    OPS.reslrb.restore()
    return {"before": corners(piece), "after": after, "slots": slots}


def attributes():
    piece = studio.commission("window").shaper
    mesh, group = piece.data, piece.vertex_groups.new(name="Top")
    group.add([each.index for each in mesh.vertices if each.co.z > 0], 1, "REPLACE")
    paint = mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    mesh.color_attributes.default_color_name = "Paint"
    for each in mesh.vertices:
        paint.data[each.index].color = (each.co.x + 0.5, 0, 0, 1)
    mesh.attributes.new("Number", "INT", "FACE").data.foreach_set("value", range(6))
    mesh.uv_layers.new(name="Label").active_render = True
    shaped(piece, 1, "Relief")
    shown = evaluated(piece)
    return {
        "places": [each.co[:] for each in shown.vertices],
        "red": [each.color[0] for each in shown.attributes["Paint"].data],
        "weights": [sum(g.weight for g in each.groups) for each in shown.vertices],
        "numbers": sorted({each.value for each in shown.attributes["Number"].data}),
        "chosen": [shown.color_attributes.default_color_name]
        + [each.name for each in shown.uv_layers if each.active_render],
    }


def materials_shown(piece):
    owner = piece.evaluated_get(bpy.context.evaluated_depsgraph_get())
    used = {face.material_index for face in evaluated(piece).polygons}
    return sorted(str(getattr(owner.material_slots[i].material, "name", None)) for i in used)


def materials():
    piece, _ = ring()
    piece.material_slots[1].material = bpy.data.materials.new("Silver")
    answers = {"band": materials_shown(piece)}
    piece, _ = pane()
    piece.active_material = bpy.data.materials.new("Amber")
    answers["pane"] = materials_shown(piece)
    piece.material_slots[0].link = "OBJECT"
    piece.active_material = bpy.data.materials.new("Own")
    return answers | {"linked to the object": materials_shown(piece)}


def edits():
    """What the panel says after each, and the piece's size in millimetres."""

    def dent(piece):
        OPS.object.transform_apply(location=False, rotation=False)
        piece.data.vertices[0].co.x *= 0.9

    def finer_in_renders(piece):
        finer = piece.modifiers.new("Subdivide", "SUBSURF")
        finer.subdivision_type, finer.levels, finer.render_levels = "SIMPLE", 0, 1
        OPS.reslrb.restore()
        shaped(piece, 0, "Relief")
        assert notices() == []
        finer.render_levels = 2

    def in_inches(_):
        units = bpy.context.scene.unit_settings
        units.system, units.length_unit, units.scale_length = "IMPERIAL", "INCHES", 0.0254

    changes = {
        "vertex": (pane, dent),
        "modifier": (flacon, lambda piece: setattr(piece.modifiers["Bevel"], "segments", 3)),
        "render levels": (pane, finer_in_renders),
        "curve": (pendant, lambda piece: setattr(piece.data, "bevel_depth", 0.001)),
        "shading": (pane, lambda piece: piece.data.shade_smooth()),
        "moved": (pane, lambda piece: setattr(piece, "location", (1, 2, 3))),
        "scaled": (pane, lambda piece: setattr(piece, "scale", piece.scale * 2)),
        "units": (pane, in_inches),
    }
    answers = {}
    for name, (make, change) in changes.items():
        piece, _ = make()
        change(piece)
        size = np.ptp(studio.solid_of(piece)["vertices"], axis=0)
        answers[name] = {"notices": notices(), "size": size}
    return answers


def exports(out):
    piece, _ = pane()
    OPS.reslrb.export(filepath=f"{out}/fitted.stl")
    piece.scale *= 2
    OPS.object.transform_apply()
    OPS.reslrb.export(filepath=f"{out}/scaled.stl")
    answer = {"scaled": studio.state().warnings}
    _, from_job = studio.module("reslrb_addon.stored.shape").present_shape(piece, "refine")
    answer["stretch"] = 1000 * np.linalg.svd(from_job[:3, :3])[1]

    piece, _ = pane()
    OPS.object.modifier_apply(modifier="ResLRB caustic")
    OPS.wm.save_as_mainfile(filepath=f"{out}/applied.blend")
    OPS.wm.open_mainfile(filepath=f"{out}/applied.blend")
    OPS.reslrb.export(filepath=f"{out}/applied.stl")
    answer["applied"] = studio.state().warnings
    answer["refined"] = studio.refusal(OPS.reslrb.refine)

    piece, _ = pane()
    piece.modifiers.clear()
    return answer | {"deleted": studio.refusal(lambda: OPS.reslrb.export(filepath=f"{out}/no.stl"))}


def preset():
    """The indices of the piece, of an object with its material, and of one with its mesh."""
    piece, _ = pane()
    other = commissions.box("Other", (1, 1, 1), (3, 0, 0), piece.active_material)
    twin = bpy.data.objects.new("Twin", piece.data)
    bpy.context.collection.objects.link(twin)
    counts = []
    for name in ("CAST_RESIN", "MILLED_ACRYLIC"):
        OPS.reslrb.use_preset(preset=name)
        counts.append(len(bpy.data.materials))
    job = studio.exported_design().job
    indices = [job.object_named(each.name).materials[0].ior for each in (piece, other, twin)]
    return {"indices": indices, "counts": counts, "shown": materials_shown(piece)}


def size_of_file(out):
    """In bytes for each vertex of a fine relief, beyond those of the unshaped scene."""
    slab, path = studio.new_setup().shaper, Path(out, "slab.blend")
    heights = np.random.default_rng(0).uniform(10, 10.01, (300, 300)).astype(np.float32)
    face = studio.module("reslrb_core.geometry.relief").Relief((100, 100), heights, np.eye(4))
    sizes = []
    for _ in range(2):
        OPS.wm.save_as_mainfile(filepath=str(path), compress=False)
        sizes.append(path.stat().st_size)
        to_job = np.array(Matrix.Scale(1000, 4))
        studio.module("reslrb_addon.apply.shape").apply_shape(slab, face, to_job)
    return (sizes[1] - sizes[0]) / heights.size


def tint():
    """The UVs of a fitted colour, before and after Apply All."""
    piece, _ = pane()
    to_uv = np.array([[0, 0.001, 0, 0.5], [0, 0, 0.001, -0.9]])
    coloring = studio.module("reslrb_core.storage.fitted").Coloring(np.ones((4, 4, 3)), to_uv)
    to_job = np.diag([1000, 1000, 1000, 1]) @ np.array(piece.matrix_world)
    studio.module("reslrb_addon.apply.color").apply_color(piece, coloring, to_job)
    uvs = []
    for _ in range(2):
        uvs.append([each.vector[:] for each in evaluated(piece).uv_layers["ResLRB"].uv])
        OPS.object.transform_apply()
    return {"uvs": uvs, "notices": notices()}
