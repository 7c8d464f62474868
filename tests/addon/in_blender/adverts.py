"""Scenes as an advertising artist models them. Each fills an empty file, and returns (piece,
receiver).
"""

import math
from itertools import pairwise
from pathlib import Path

import bmesh
import bpy
from mathutils import Matrix

from commissions import aimed, latest, material, plane


def principled(surface):
    return surface.node_tree.nodes["Principled BSDF"]


def glass(name="Glass", ior=1.5, color=(1, 1, 1), roughness=0):
    return material(
        name, Base_Color=(*color, 1), Transmission_Weight=1, Roughness=roughness, IOR=ior
    )


def absorbing(name, ior, color, density):
    """A white surface, coloured by Volume Absorption, as tutorials make drinks and bottles."""
    made = glass(name, ior)
    tree = made.node_tree
    volume = tree.nodes.new("ShaderNodeVolumeAbsorption")
    volume.inputs["Color"].default_value = (*color, 1)
    volume.inputs["Density"].default_value = density
    tree.links.new(volume.outputs[0], tree.nodes["Material Output"].inputs["Volume"])
    return made


def wood():
    """Procedural walnut, with a bump and a satin finish."""
    made = material("Walnut", Roughness=0.38)
    nodes, link = made.node_tree.nodes, made.node_tree.links.new
    place, mapping = nodes.new("ShaderNodeTexCoord"), nodes.new("ShaderNodeMapping")
    noise, ramp = nodes.new("ShaderNodeTexNoise"), nodes.new("ShaderNodeValToRGB")
    bump = nodes.new("ShaderNodeBump")
    mapping.inputs["Scale"].default_value = (6, 90, 6)
    noise.inputs["Scale"].default_value, noise.inputs["Detail"].default_value = 1.5, 4
    dark, pale = ramp.color_ramp.elements
    dark.position, dark.color = 0.3, (0.10, 0.045, 0.02, 1)
    pale.position, pale.color = 0.7, (0.36, 0.19, 0.09, 1)
    bump.inputs["Strength"].default_value, bump.inputs["Distance"].default_value = 0.6, 0.001
    link(place.outputs["Object"], mapping.inputs[0])
    link(mapping.outputs[0], noise.inputs["Vector"])
    link(noise.outputs[0], ramp.inputs[0])
    link(noise.outputs[0], bump.inputs["Height"])
    link(ramp.outputs[0], principled(made).inputs["Base Color"])
    link(bump.outputs[0], principled(made).inputs["Normal"])
    return made


def paper(grey=0.7):
    return material("Paper", Base_Color=(grey, grey, grey * 0.96, 1), Roughness=0.9)


def from_bmesh(name, mesh, surface, smooth=True):
    bmesh.ops.recalc_face_normals(mesh, faces=mesh.faces)
    for face in mesh.faces:
        face.smooth = smooth
    made = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    mesh.to_mesh(made.data)
    made.data.materials.append(surface)
    bpy.context.collection.objects.link(made)
    return made


def lathe(name, profile, surface, steps=32, levels=2):
    """A closed solid from (radius, height) points in millimetres, from axis to axis."""
    mesh = bmesh.new()
    points = [mesh.verts.new((r / 1000, 0, z / 1000)) for r, z in profile]
    edges = [mesh.edges.new(pair) for pair in pairwise(points)]
    bmesh.ops.spin(mesh, geom=points + edges, axis=(0, 0, 1), angle=math.tau, steps=steps)
    bmesh.ops.remove_doubles(mesh, verts=mesh.verts, dist=1e-6)
    made = from_bmesh(name, mesh, surface, smooth=levels > 0)
    if levels:
        subdivision = made.modifiers.new("Subdivision", "SUBSURF")
        subdivision.levels = subdivision.render_levels = levels
    return made


def box(name, size, location, surface=None):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location)
    bpy.context.object.scale = size
    bpy.ops.object.transform_apply(location=False, rotation=False)
    return latest(name, surface)


def light(name, kind, location, at, energy, **settings):
    bpy.ops.object.light_add(type=kind, location=location)
    for key, value in (settings | {"energy": energy}).items():
        setattr(bpy.context.object.data, key, value)
    latest(name)
    return aimed(at)


def key(location, at, energy, degrees=25, radius=0.002):
    settings = {"spot_size": math.radians(degrees), "spot_blend": 0.7, "shadow_soft_size": radius}
    return light("Key", "SPOT", location, at, energy, **settings)


def view(location, at, strength, hdri=None, lens=50):
    """A camera, and a grey world or one of the HDRIs that come with Blender."""
    scene = bpy.context.scene
    bpy.ops.object.camera_add(location=location)
    scene.camera = aimed(at)
    scene.camera.data.clip_start, scene.camera.data.lens = 0.005, lens
    scene.render.engine = "CYCLES"
    scene.world = bpy.data.worlds.new("World")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    background = tree.nodes["Background"]
    background.inputs[0].default_value, background.inputs[1].default_value = (1, 1, 1, 1), strength
    if hdri:
        folder = Path(bpy.utils.system_resource("DATAFILES", path="studiolights/world"))
        texture = tree.nodes.new("ShaderNodeTexEnvironment")
        texture.image = bpy.data.images.load(str(folder / f"{hdri}.exr"))
        texture.image.pack()
        tree.links.new(texture.outputs[0], background.inputs[0])


def whisky(level=42, has_ice=True):
    """A rocks glass on walnut. The drink overlaps the wall by 0.5 mm, and absorbs."""
    outside = [
        (0, 0),
        (20, 0),
        (37, 0),
        (40, 0.3),
        (40.3, 4),
        (41, 30),
        (42, 60),
        (42.6, 86),
        (42.6, 90),
    ]
    inside = [(39.6, 90), (39.6, 86), (39, 60), (38, 30), (37.4, 17), (35, 14), (20, 14), (0, 14)]
    piece = lathe("Tumbler", outside + inside, glass())
    piece.location.z = 0.0001
    if level:
        wall = 38.5 + (level - 30) / 30
        profile = [(0, 13.5), (20, 13.5), (35.4, 13.5), (37.9, 16.7), (38.5, 30), (wall, level - 1)]
        profile += [(wall, level + 0.8), (wall - 2, level), (20, level), (0, level)]
        lathe("Whisky", profile, absorbing("Whisky", 1.36, (0.9, 0.42, 0.06), 45))
    if has_ice:
        ice = box("Ice", (0.032,) * 3, (0.004, 0.003, 0.036), glass("Ice", 1.31, roughness=0.05))
        ice.rotation_euler = (0.25, 0.15, 0.6)
        bevel = ice.modifiers.new("Bevel", "BEVEL")
        bevel.width, bevel.segments = 0.004, 4
        bpy.ops.object.shade_smooth()
    key((-0.25, 0.9, 0.62), (0, -0.04, 0.03), 60, 26).data.color = (1, 0.9, 0.78)
    view((0.07, -0.44, 0.27), (0.015, -0.045, 0.025), 0.12, "interior")
    return piece, plane("Table", 2, wood())


def whisky_softbox():
    """The same, keyed as a product photographer would: with a strip light of 10 x 40 cm."""
    piece, table = whisky()
    bpy.data.objects.remove(bpy.data.objects["Key"])
    light(
        "Key", "AREA", (-0.25, 0.9, 0.62), (0, 0, 0.03), 15, shape="RECTANGLE", size=0.1, size_y=0.4
    )
    return piece, table


def green_bottle():
    """An empty wine bottle in low sun. All its colour comes from Volume Absorption."""
    outside = [(0, 14), (14, 11), (27, 0), (36, 0), (37.5, 6), (37.5, 60), (37.5, 130), (37.5, 185)]
    outside += [(33, 208), (16, 228), (14.5, 250), (14.5, 296), (14.5, 300)]
    inside = [
        (10, 300),
        (10, 296),
        (10.5, 250),
        (12.5, 226),
        (30, 205),
        (34, 184),
        (34, 130),
        (34, 60),
    ]
    inside += [(34, 10), (29, 6), (15, 16), (0, 19)]
    piece = lathe("Bottle", outside + inside, absorbing("Green", 1.52, (0.15, 0.75, 0.12), 350))
    piece.location.z = 0.0001
    light("Key", "SUN", (-0.5, 1, 1), (0, 0, 0), 4, angle=math.radians(0.53))
    view((0.42, -0.78, 0.52), (0.04, -0.08, 0.1), 0.15, "courtyard", lens=42)
    return piece, plane("Table", 4, paper())


def trophy():
    """A solid, flat-shaded crystal obelisk with eight facets, on a black plinth, before a wall."""
    profile = [(0, 25), (32, 25), (48, 170), (0, 215)]
    piece = lathe("Trophy", profile, glass("Crystal", 1.55), steps=8, levels=0)
    piece.scale.y = 0.4
    piece.data.transform(Matrix.Rotation(math.pi / 8, 4, "Z"))
    box(
        "Plinth",
        (0.1, 0.06, 0.0249),
        (0, 0, 0.01245),
        material("Black", Base_Color=(0.02, 0.02, 0.02, 1)),
    )
    plane("Shelf", 3, paper(0.25))
    key((-0.75, -1.2, 0.2), (0, 0, 0.12), 70, 20)
    view((0.3, -0.7, 0.2), (0.06, 0.1, 0.11), 0.05, "studio")
    return piece, plane("Wall", 3, paper(0.5), location=(0, 0.3, 0), rotation=(math.pi / 2, 0, 0))


def paperweight():
    """A solid cabochon of 90 mm that hangs in the sun before a wall."""
    profile = [(0, -4), (20, -3.5), (40, -2.5), (45, -2), (45, 2), (40, 2.5), (20, 3.5), (0, 4)]
    piece = lathe("Cabochon", profile, glass())
    piece.location, piece.rotation_euler = (0, 0, 0.3), (math.pi / 2, 0, 0)
    light("Key", "SUN", (-0.35, -1, 0.15), (0, 0, 0), 3, angle=math.radians(0.53))
    view((0.22, -0.42, 0.33), (0.04, 0.1, 0.28), 0.1, "courtyard")
    return piece, plane("Wall", 3, paper(0.5), location=(0, 0.25, 0), rotation=(math.pi / 2, 0, 0))


def ocean_pool(frames=6):
    """A pool whose water ripples by the Ocean modifier, with a bather on its floor."""
    tiles = material("Tiles", Roughness=0.3)
    brick = tiles.node_tree.nodes.new("ShaderNodeTexBrick")
    place = tiles.node_tree.nodes.new("ShaderNodeNewGeometry")
    brick.offset = 0
    for name, value in {
        "Color1": (0.2, 0.55, 0.7, 1),
        "Color2": (0.3, 0.65, 0.75, 1),
        "Scale": 2,
    }.items():
        brick.inputs[name].default_value = value
    brick.inputs["Row Height"].default_value, brick.inputs["Mortar Size"].default_value = 0.5, 0.01
    tiles.node_tree.links.new(place.outputs["Position"], brick.inputs["Vector"])
    tiles.node_tree.links.new(brick.outputs[0], principled(tiles).inputs["Base Color"])
    basin = box("Pool", (3.8, 3.8, 1.7), (0, 0, -0.55), tiles)
    mesh = bmesh.new()
    mesh.from_mesh(basin.data)
    bmesh.ops.delete(
        mesh, geom=[face for face in mesh.faces if face.normal.z > 0.9], context="FACES"
    )
    bmesh.ops.reverse_faces(mesh, faces=mesh.faces)
    mesh.to_mesh(basin.data)

    piece = plane("Water", 4, glass("Water", 1.333))
    ocean = piece.modifiers.new("Ocean", "OCEAN")
    ocean.spatial_size, ocean.resolution, ocean.viewport_resolution = 4, 14, 14
    ocean.wind_velocity, ocean.wave_scale, ocean.wave_scale_min, ocean.choppiness = (
        1.2,
        0.05,
        0.03,
        0.3,
    )
    for frame in (1, 101):
        ocean.time = frame / 24
        ocean.keyframe_insert("time", frame=frame)
    ocean.id_data.animation_data.action.fcurves[0].keyframe_points[0].interpolation = "LINEAR"
    bpy.ops.mesh.primitive_monkey_add(size=0.8, location=(0.5, 0.3, -1.0), rotation=(-0.6, 0, 0.3))
    bpy.ops.object.shade_smooth()
    latest("Bather", paper(0.8))
    light("Key", "SUN", (1, 1.5, 5), (0, 0, 0), 4, angle=math.radians(0.53))
    view((-0.6, -1.7, -0.3), (0.2, 0.3, -1.2), 0.3, lens=24)
    bpy.context.scene.frame_end = frames
    return piece, basin
