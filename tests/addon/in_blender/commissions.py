"""Scenes as artists model them. Each fills an empty file, and returns (piece, receiver)."""

import math

import bmesh
import bpy
from mathutils import Vector


def material(name, **inputs):
    made = bpy.data.materials.new(name)
    made.use_nodes = True
    for key, value in inputs.items():
        made.node_tree.nodes["Principled BSDF"].inputs[key.replace("_", " ")].default_value = value
    return made


def glass(ior=1.5):
    return material("Glass", Base_Color=(1, 1, 1, 1), Transmission_Weight=1, Roughness=0, IOR=ior)


def gold():
    return material("Gold", Base_Color=(1, 0.77, 0.34, 1), Metallic=1, Roughness=0.08)


def latest(name, surface=None):
    bpy.context.object.name = name
    if surface:
        bpy.context.object.data.materials.append(surface)
    return bpy.context.object


def linked(name, data, surface):
    made = bpy.data.objects.new(name, data)
    bpy.context.collection.objects.link(made)
    data.materials.append(surface)
    return made


def box(name, size, location, surface=None):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    bpy.context.object.scale = size
    return latest(name, surface)


def plane(name, size, surface=None, **pose):
    bpy.ops.mesh.primitive_plane_add(size=size, **pose)
    return latest(name, surface)


def aimed(at):
    made = bpy.context.object
    made.rotation_euler = (Vector(at) - made.location).to_track_quat("-Z", "Y").to_euler()
    return made


def light(kind, location, at, energy, **settings):
    bpy.ops.object.light_add(type=kind, location=location)
    for key, value in (settings | {"energy": energy}).items():
        setattr(bpy.context.object.data, key, value)
    return aimed(at)


def spot(location, at, energy, degrees, radius):
    settings = {"spot_size": math.radians(degrees), "spot_blend": 0.6, "shadow_soft_size": radius}
    return light("SPOT", location, at, energy, **settings)


def view(location, at, world):
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=location)
    scene.camera = aimed(at)
    scene.camera.data.clip_start = 0.005
    scene.world = bpy.data.worlds.new("World")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (world, world, world, 1)


def slate():
    return plane("Table", 2, material("Slate", Base_Color=(0.35, 0.33, 0.31, 1), Roughness=0.25))


def turned(name, profile, wall):
    """A vessel from (radius, height) points, by Screw, Solidify and Subdivision, on z = 0."""
    mesh = bpy.data.meshes.new(name)
    edges = [(i, i + 1) for i in range(len(profile) - 1)]
    mesh.from_pydata([(r, 0, z) for r, z in profile], edges, [])
    vessel = linked(name, mesh, glass())
    screw = vessel.modifiers.new("Screw", "SCREW")
    screw.steps = screw.render_steps = 32
    screw.use_merge_vertices, screw.merge_threshold, screw.use_normal_calculate = True, 1e-4, True
    solidify = vessel.modifiers.new("Solidify", "SOLIDIFY")
    solidify.thickness, solidify.offset = wall, 0
    subdivision = vessel.modifiers.new("Subdivision", "SUBSURF")
    subdivision.levels = subdivision.render_levels = 2
    vessel.location.z = wall / 2
    return vessel


def on_a_table(name, profile):
    """A vessel with a wall of 3 mm, under a spot. The profile is in millimetres."""
    piece = turned(name, [(r / 1000, z / 1000) for r, z in profile], wall=0.003)
    bpy.context.scene.reslrb.max_relief = 2
    spot((0, 0.8, 0.75), (0, -0.03, 0.03), 45, 22, radius=0.002)
    light("AREA", (-0.4, -0.1, 0.25), (0, 0, 0.05), 0.6, size=0.3)
    view((0.16, -0.33, 0.24), (0, -0.04, 0.03), world=0.02)
    return piece, slate()


def tumbler():
    profile = [(0, 0), (20, 0), (31, 0), (34, 1), (34.5, 6), (37, 50), (39.5, 92), (40, 95)]
    return on_a_table("Tumbler", profile)


def framed_tumbler():
    """With a frame that was placed by eye, in the shadow."""
    made = tumbler()
    bpy.ops.object.empty_add(radius=0.055, location=(0, -0.09, 0))
    bpy.context.scene.reslrb.frame = bpy.context.object
    return made


def vase():
    profile = [(0, 0), (18, 0), (27, 0), (31, 2), (43, 30), (45, 60), (33, 100), (27, 125)]
    return on_a_table("Vase", profile)


def beaker():
    profile = [(0, 0), (15, 0), (23, 0), (26, 1), (27, 6), (35, 55), (46, 107), (47, 110)]
    return on_a_table("Beaker", profile)


def flacon():
    """A flat, hollow perfume bottle with a cap."""
    piece = box("Bottle", (0.07, 0.03, 0.09), (0, 0, 0.045), glass())
    bpy.ops.object.transform_apply(location=False)
    bpy.ops.object.shade_smooth()
    bevel = piece.modifiers.new("Bevel", "BEVEL")
    bevel.width, bevel.segments, bevel.harden_normals = 0.005, 5, True
    piece.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.004
    bpy.ops.mesh.primitive_cylinder_add(radius=0.011, depth=0.022, location=(0, 0, 0.101))
    latest("Cap", gold())
    spot((0, 1, 0.6), (0, -0.03, 0.03), 90, 18, radius=0.001)
    view((0.13, -0.36, 0.27), (0, -0.06, 0.03), world=0.02)
    return piece, slate()


def pendant():
    """A bevelled heart with a hole for its chain, still a curve, under a phone's torch."""
    curve = bpy.data.curves.new("Heart", "CURVE")
    curve.dimensions, curve.fill_mode, curve.extrude, curve.bevel_depth = (
        "2D",
        "BOTH",
        0.0025,
        0.0005,
    )
    k = 1.1  # Each point is its place and its two handles, in millimetres.
    heart = [(0, -33, -10, -22, 10, -22), (35, 12, 35, -6, 35, 34)]
    heart += [(0, 20, 8, 38, -8, 38), (-35, 12, -35, 34, -35, -6)]
    hole = [(2, 14, 2, 14 - k, 2, 14 + k), (0, 16, k, 16, -k, 16)]
    hole += [(-2, 14, -2, 14 + k, -2, 14 - k), (0, 12, -k, 12, k, 12)]
    for points in (heart, hole):
        spline = curve.splines.new("BEZIER")
        spline.bezier_points.add(len(points) - 1)
        spline.use_cyclic_u = True
        for point, mm in zip(spline.bezier_points, points, strict=True):
            point.handle_left_type = point.handle_right_type = "FREE"
            places = [(mm[i] / 1000, mm[i + 1] / 1000, 0) for i in (0, 2, 4)]
            point.co, point.handle_left, point.handle_right = places
    piece = linked("Heart", curve, glass(1.49))
    piece.location.z = 0.15
    spot((0, 0, 0.45), (0, 0, 0), 4, 70, radius=0.001)
    view((0.12, -0.38, 0.33), (0, 0, 0.06), world=0.02)
    return piece, slate()


def ring():
    """A gold signet ring that reflects a torch onto the paper under it."""
    bpy.ops.mesh.primitive_torus_add(
        major_radius=0.0105, minor_radius=0.0016, rotation=(math.pi / 2, 0, 0)
    )
    band = bpy.context.object
    band.scale.z = 2
    bpy.ops.mesh.primitive_cylinder_add(
        vertices=48, radius=0.008, depth=0.004, location=(0, 0, 0.0115)
    )
    piece = latest("Ring", gold())
    piece.scale.y = 0.8
    mesh = bmesh.new()
    mesh.from_mesh(piece.data)
    rims = [edge for edge in mesh.edges if abs(edge.verts[0].co.z - edge.verts[1].co.z) < 1e-6]
    bmesh.ops.bevel(mesh, geom=rims, offset=0.0005, segments=3, affect="EDGES", profile=0.5)
    mesh.to_mesh(piece.data)
    band.select_set(True)
    bpy.ops.object.join()
    bpy.ops.object.transform_apply()
    bpy.ops.object.shade_smooth()
    piece.rotation_euler, piece.location = (0, math.radians(100), 0), (0, 0, 0.03)
    spot((0.5, 0, 0.13), (0.012, 0, 0.028), 12, 8, radius=0.001)
    view((0.14, -0.1, 0.11), (0.035, 0, 0.01), world=0.02)
    return piece, plane(
        "Paper", 0.3, material("Paper", Base_Color=(0.85, 0.83, 0.78, 1), Roughness=0.9)
    )


def pool(is_sheet=True):
    """4 x 4 m and 1.5 m deep. The water is one sheet, or a box that overlaps the basin."""
    basin = box(
        "Pool", (4, 4, 1.7), (0, 0, -0.65), material("Tiles", Base_Color=(0.25, 0.6, 0.75, 1))
    )
    mesh = bmesh.new()
    mesh.from_mesh(basin.data)
    bmesh.ops.delete(
        mesh, geom=[face for face in mesh.faces if face.normal.z > 0.9], context="FACES"
    )
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces)
    mesh.to_mesh(basin.data)
    water = glass(1.333)
    piece = (
        plane("Water", 4.1, water)
        if is_sheet
        else box("Water", (4.1, 4.1, 1.6), (0, 0, -0.8), water)
    )
    light("SUN", (1, 1.5, 6), (0, 0, 0), 3)
    view((1.2, -3.6, 4.4), (0, 0, -0.9), world=0.2)
    return piece, basin


def pool_box():
    return pool(is_sheet=False)


def window():
    """A pane of 1 m, 12 mm thick, lit only by the sun of a Sky Texture."""
    piece = box("Pane", (1, 0.012, 1), (0, 0, 1.4), glass(1.52))
    view((1.5, -3.5, 1.7), (0, -1.2, 0.3), world=0)
    tree = bpy.context.scene.world.node_tree
    sky = tree.nodes.new("ShaderNodeTexSky")
    sky.sun_elevation, sky.sun_rotation = math.radians(40), 0
    tree.links.new(sky.outputs[0], tree.nodes["Background"].inputs[0])
    tree.nodes["Background"].inputs[1].default_value = 0.05
    return piece, plane(
        "Floor", 8, material("Floor", Base_Color=(0.5, 0.45, 0.4, 1), Roughness=0.4)
    )


def ball():
    """For a bake alone: a glass ball and a white box on lacquer."""
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.04, location=(0, 0, 0.04))
    bpy.ops.object.shade_smooth()
    piece = latest("Ball", glass(1.49))
    box(
        "Gift",
        (0.04, 0.04, 0.08),
        (-0.09, 0.03, 0.04),
        material("White", Base_Color=(0.9, 0.9, 0.9, 1)),
    )
    light("SUN", (0, 1, 0.55), (0, 0, 0), 3, angle=0.003)
    view((0.2, -0.17, 0.13), (0, -0.04, 0.02), world=0.3)
    return piece, plane(
        "Table", 1, material("Lacquer", Base_Color=(0.25, 0.05, 0.04, 1), Roughness=0.05)
    )
