"""Water that moves, reliefs for each frame, and pictures that change."""

import time
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector
from mathutils.bvhtree import BVHTree

import changing
import studio

OPS = bpy.ops


def ocean(frames=4, resolution=6):
    """A pool of 4 m whose water ripples, with a frame in the middle of its floor."""
    settings, scene = studio.commission("pool"), bpy.context.scene
    water = settings.shaper
    water.modifiers.clear()
    waves = water.modifiers.new("Ocean", "OCEAN")
    waves.spatial_size, waves.resolution, waves.viewport_resolution = 4, resolution, resolution
    waves.wind_velocity, waves.wave_scale, waves.choppiness = 1.2, 0.05, 0.3
    waves.wave_scale_min = 0.1
    waves.driver_add("time").driver.expression = "frame / 24"
    scene.frame_end = frames
    scene.frame_set(1)
    return water


def surface_at(piece, frame):
    bpy.context.scene.frame_set(frame)
    return studio.solid_of(piece)


def height(solid, x, y, axis=2):
    """Of the outermost face, seen against that axis."""
    tree = BVHTree.FromPolygons(solid["vertices"].tolist(), solid["faces"].tolist())
    origin, way = np.roll([x, y, 5000], axis - 2), np.roll([0, 0, -1], axis - 2)
    return tree.ray_cast(Vector(origin), Vector(way))[0][axis]


def bump(millimetres, cells=60):
    """In the middle half of a grid."""
    wave = np.cos(np.clip(np.linspace(-np.pi, np.pi, cells + 1), -np.pi / 2, np.pi / 2)) ** 2
    return (millimetres * np.outer(wave, wave)).astype("f")


def _over(water):
    """A displacement of the water's top, at rest, and the matrix to its coordinates."""
    geometry = "reslrb_core.geometry"
    mesh = studio.module(f"{geometry}.mesh").Mesh(**studio.solid_of(water))
    (low, high), to_world = np.percentile(mesh.vertices, [0, 100], axis=0), np.eye(4)
    to_world[:3, 3] = *np.round((low + high)[:2] / 2, -2), high[2] - 500
    rest = np.full((61, 61), 500, "f")
    relief = studio.module(f"{geometry}.relief").Relief((4200, 4200), rest, to_world)
    shape = studio.module(f"{geometry}.displacement").Displacement(
        mesh, np.zeros(len(mesh.faces), int), (relief,), rest_heights=(rest,)
    )
    return shape, np.diag([1000, 1000, 1000, 1]) @ np.array(water.matrix_world)


def _give_film(piece, shape, to_job, deforms, layers, frames):
    layout = studio.module("reslrb_core.storage.layouts").Layout(shape, to_job, deforms)
    film = studio.module("reslrb_addon.apply.playback").Film(
        [lambda rise=rise: [rise] for rise in layers], frames, range(1, 5)
    )
    apply_film = studio.module("reslrb_addon.apply.shape").apply_film
    apply_film(piece, layout, [shape.reliefs[0].heights], film, 1, "mark")


def _notices():
    return studio.module("reslrb_addon.ui.notices").shape_notices(bpy.context)


def still_on_water():
    """How far the edge moves without a shape and with it, and how much the middle rises."""
    water, scene = ocean(), bpy.context.scene
    own = [surface_at(water, frame) for frame in (1, 2, 9)]
    scene.frame_set(2)
    shape, to_job = _over(water)
    shape = shape.with_heights(0, shape.rest_heights[0] + bump(40))
    studio.module("reslrb_addon.apply.shape").apply_shape(water, shape, to_job)
    shaped = [surface_at(water, frame) for frame in (1, 2, 9)]
    x, y = shape.reliefs[0].to_world[:2, 3]
    edge = np.flatnonzero(np.abs(own[0]["vertices"][:, 0] - x) > 1500)
    return {
        "swell": [np.ptp([e["vertices"][edge] for e in each], axis=0) for each in (own, shaped)],
        "rises": [height(a, x, y) - height(b, x, y) for a, b in zip(shaped, own, strict=True)],
        "notices": _notices(),
        "refined": studio.refusal(OPS.reslrb.refine),
        "attributes": [
            each.name
            for each in water.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.attributes
            if each.name.startswith("reslrb")
        ],
    }


def box_of_water():
    """A closed body that a shape key tilts. Only its top takes the relief."""
    water = studio.commission("pool_box").shaper
    water.shape_key_add()
    key = water.shape_key_add()
    for point in key.data:
        point.co.z += 0.02 * point.co.x * (point.co.z > 0)
    for frame in (1, 4):
        key.value = frame / 4
        key.keyframe_insert("value", frame=frame)
    own, (shape, to_job) = surface_at(water, 4), _over(water)
    _give_film(water, shape, to_job, True, [bump(40)], {4: (0, 0, 0)})
    shaped, (x, y) = surface_at(water, 4), shape.reliefs[0].to_world[:2, 3]
    open_edges = studio.module("reslrb_core.geometry.topology").open_edges
    bottoms = (each["vertices"] * (1, 1, -1) for each in (shaped, own))
    return {
        "top": height(shaped, x, y) - height(own, x, y),
        "bottom": np.subtract(
            *(
                height(e | {"vertices": v}, x, y)
                for e, v in zip((shaped, own), bottoms, strict=True)
            )
        ),
        "open edges": len(open_edges(shaped["faces"])),
    }


def film_on_water(blend):
    """The rise in the middle on each frame: as it is, with a keyed strength, and with no add-on."""
    water, scene = ocean(), bpy.context.scene
    own, (shape, to_job) = [surface_at(water, frame) for frame in range(1, 6)], _over(water)
    frames = {1: (0, 0, 0), 2: (0, 1, 0.25), 4: (1, 1, 0)}
    _give_film(water, shape, to_job, True, [bump(20), bump(60)], frames)
    x, y = shape.reliefs[0].to_world[:2, 3]

    def rises():
        now = [surface_at(bpy.data.objects[name], frame) for frame in range(1, 6)]
        is_own = np.array_equal(now[0]["vertices"], own[0]["vertices"])
        return [height(a, x, y) - height(b, x, y) for a, b in zip(now, own, strict=True)], is_own

    name, found = water.name, {}
    found["full"] = rises()
    scene.frame_set(3)
    found["notices"], found["refined"] = _notices(), studio.refusal(OPS.reslrb.refine)
    for frame, value in ((1, 0), (2, 1), (4, 0.5)):
        scene.reslrb.picture_strength = value
        scene.keyframe_insert("reslrb.picture_strength", frame=frame)
    found["keyed"] = rises()
    OPS.wm.save_as_mainfile(filepath=blend)
    OPS.preferences.addon_disable(module=studio.EXTENSION)
    OPS.wm.open_mainfile(filepath=blend)
    return found | {"alone": rises()}


def film_on_solids():
    """For each kind of piece: how far each frame's solid is from that of the same heights."""
    found = {}
    for kind, name in (("Relief", "window"), ("Carving", "flacon"), ("Displacement", "flacon")):
        piece = studio.commission(name).shaper
        changing.shaped(piece, 1, kind)
        shape, to_object = studio.module("reslrb_addon.stored.shape").present_shape(piece, "test")
        OPS.reslrb.restore()
        if kind == "Carving":  # A fit keeps such a face a whole cell above the mesh.
            shape = shape.with_heights(0, shape.reliefs[0].heights + shape.reliefs[0].cell().max())
        before, (relief,) = studio.census(), shape.reliefs
        ramp = np.linspace(0.5, 1.5, 41, dtype="f") * (kind != "Displacement")
        layers = [bump(0.5, 40), bump(1, 40) + ramp]
        frames = {1: (0, 0, 0), 2: (0, 1, 0.5), 3: (1, 1, 0)}
        _give_film(piece, shape, np.linalg.inv(to_object), False, layers, frames)
        with_heights, found[kind] = studio.module("reslrb_core.storage.layouts").with_heights, []
        for frame, (first, second, morph) in frames.items():
            rise = (1 - morph) * layers[first] + morph * layers[second]
            wanted = with_heights(shape, [relief.heights + rise]).solid().vertices
            shown = surface_at(piece, frame)["vertices"]
            tops = [np.sort(each[:, 1])[-1000:] for each in (wanted, shown)]
            found[kind].append([len(shown) - len(wanted), np.abs(np.subtract(*tops)).max()])
        OPS.reslrb.restore()
        assert studio.census() == before
    return found


def gathering():
    """Add reveal on moving water, before any fit."""
    ocean()
    scene, before = bpy.context.scene, len(bpy.data.actions)
    scene.reslrb.picture_strength = 0.8
    OPS.reslrb.add_reveal(frames=17)
    found = {"shown": scene.reslrb.picture_strength, "end": scene.frame_end, "strengths": []}
    for frame in range(1, 18):
        scene.frame_set(frame)
        found["strengths"].append(scene.reslrb.picture_strength)
    found["fitted for"] = studio.exported_design().job.strength
    OPS.reslrb.restore(what={"REVEAL"})
    return found | {"removed": [scene.reslrb.picture_strength, len(bpy.data.actions) - before]}


def _frames():
    module, scene = studio.module("reslrb_addon.to_job.animation"), bpy.context.scene
    reader = module.FrameReader(scene)
    with module.scrubbing(scene):
        return [reader.frame(bpy.context, number)[0] for number in reader.numbers(scene)]


def _names(frame):
    return [each.targets[0].picture.name for each in frame.designs()]


def morph():
    settings, scene = studio.new_setup(), bpy.context.scene
    scene.frame_end = 7
    for frame, text in ((2, "One"), (6, "Two")):
        scene.frame_set(frame)
        settings.text = text
        OPS.reslrb.key_picture()
    frames = _frames()
    designs = {design for frame in frames for design in frame.designs()}
    return [[_names(each), each.morph] for each in frames], len(designs), scene.frame_current


def sequence(folder):
    """Of the files p08.png to p10.png, and then with each of the faults beside them."""
    settings, scene, folder = studio.new_setup(), bpy.context.scene, Path(folder)
    settings.target = bpy.data.images.load(str(folder / "p09.png"))
    settings.target.source, found = "SEQUENCE", {}
    for first, last in ((1, 4), (7, 9)):
        scene.frame_start, scene.frame_end = first, last
        found[f"from {first}"] = [_names(each)[0] for each in _frames()]
    scene.frame_set(9)
    found["still"] = studio.exported_design().job.targets[0].picture.name
    before = studio.census()
    for fault, name in (("gap", "p12.png"), ("wide", "p11.png")):
        (folder / f"{fault}.png").rename(folder / name)
        found[fault] = studio.refusal(lambda: OPS.reslrb.optimize(animation=True))
        (folder / name).unlink()
    scene.frame_end = 100_006
    found["long"] = studio.refusal(lambda: OPS.reslrb.optimize(animation=True))
    return found | {"is untouched": studio.census() == before}


def fitted_water():
    """A run is cancelled after its first frame and resumed. Then one more frame is asked for."""
    water, settings = ocean(frames=2, resolution=8), bpy.context.scene.reslrb
    settings.text = "HI"
    OPS.reslrb.optimize(animation=True, wait=False)
    run = studio.state().run
    while run.progress().stage != "Fitting frame 2":
        assert run.advance(bpy.context) is None
        time.sleep(0.05)
    OPS.reslrb.cancel()
    found = {"stopped": [studio.state().can_resume, len(water.modifiers)]}
    OPS.reslrb.resume()
    found["resumed"] = [studio.state().outcome.text, studio.state().can_resume]
    bpy.context.scene.frame_end = 3
    OPS.reslrb.optimize(animation=True)
    return found | {"longer": studio.state().outcome.text, "modifiers": len(water.modifiers)}
