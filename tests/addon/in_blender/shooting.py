"""From a logo or a text to a reveal, with no fit."""

import time
from dataclasses import asdict
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

import changing
import studio

OPS = bpy.ops


def setups():
    """Each is added to an empty scene in centimetres, and then beside the default cube."""
    answers = {}
    for name in ("WINDOW", "PENDANT", "MIRROR", "TUMBLER", "POOL", "WHISKY", "BOTTLE"):
        jobs = []
        for is_empty in (True, False):
            OPS.wm.read_homefile(use_empty=is_empty)
            first = bpy.context.scene
            first.unit_settings.scale_length, first.reslrb.quality = 0.01, "FINAL"
            OPS.reslrb.add_setup(setup=name)
            export = studio.exported_design()
            light = export.job.lights[0]
            size = np.ptp(studio.solid_of(bpy.context.scene.reslrb.shaper)["vertices"], axis=0)
            size *= bpy.context.scene.unit_settings.scale_length
            materials = (material for each in export.job.objects for material in each.materials)
            absorbed = sum(sum(getattr(each, "absorption", ())) for each in materials)
            jobs.append([*size, *light.color(), absorbed])
        answers[name] = {
            "sizes and lights": jobs,
            "left alone": sorted(first.objects.keys()),
            "settings": [export.job.quality, export.job.polish, bool(bpy.context.scene.camera)],
            "warnings": export.export_context.warnings,
        }
    return answers


def framing(name):
    """Where the camera sees a vessel and its shadow on the table. The view reaches from 0 to 1."""
    OPS.wm.read_homefile(use_empty=True)
    OPS.reslrb.add_setup(setup=name)
    scene = bpy.context.scene
    points = studio.solid_of(scene.reslrb.shaper)["vertices"] / 1000
    (lamp,) = (each for each in scene.objects if each.type == "LIGHT")
    _, _, back, place = np.array(lamp.matrix_world)[:3].T
    ways = back[None] if lamp.data.type == "SUN" else place - points
    shadow = points - ways * points[:, 2:] / ways[:, 2:]
    seen = [world_to_camera_view(scene, scene.camera, Vector(p))[:2] for p in (*points, *shadow)]
    return np.min(seen, axis=0), np.max(seen, axis=0)


def reveals():
    """For each motion, how far the piece and the lamp are from their places, frame by frame."""
    piece, _ = changing.dented_flacon()
    scene, lamp = bpy.context.scene, bpy.data.objects["Spot"]
    stand = bpy.data.objects.new("Stand", None)
    scene.collection.objects.link(stand)
    stand.location, stand.rotation_euler.z, stand.scale = (0.01, 0, 0), 0.2, (2, 2, 2)
    piece.parent, scene.frame_start = stand, 5
    bpy.context.view_layer.update()

    def places():
        return studio.solid_of(piece)["vertices"], 1000 * np.array(lamp.matrix_world)

    designed, before, answers = places(), studio.census(), {}
    pose = studio.exported_design().poses[piece.name]
    for motion in ("AUTO", "MOVE", "LIGHT", "RELIEF", "TURN"):
        OPS.reslrb.add_reveal(motion=motion, frames=10)
        answer = answers[motion] = {"frame": scene.frame_current, "away": []}
        for frame in (14, 13, 5):
            scene.frame_set(frame)
            answer["away"].append(
                [np.abs(a - b).max() for a, b in zip(places(), designed, strict=True)]
            )
        answer["middle"] = (
            np.abs(
                np.ptp(
                    [np.min(each, 0) + np.max(each, 0) for each in (places()[0], designed[0])],
                    axis=0,
                )
            ).max()
            / 2
        )
        answer["fit"] = np.abs(studio.exported_design().poses[piece.name] - pose).max()
    OPS.reslrb.restore(what={"REVEAL"})
    is_back = studio.census() == before and piece.parent == stand and not bpy.data.actions
    return {"motions": answers, "removed": [is_back, np.abs(places()[0] - designed[0]).max()]}


def rising_water():
    """The height of the waves at the reveal's two ends, once the water has been shaped again."""
    settings = studio.commission("pool_box")
    answer = {"unshaped": studio.refusal(OPS.reslrb.add_reveal), "waves": []}
    changing.shaped(settings.shaper, 2, "Relief")
    OPS.reslrb.add_reveal()
    bpy.context.scene.frame_set(1)
    studio.module("reslrb_addon.apply.shape").apply_shape(
        settings.shaper,
        studio.module("reslrb_addon.stored.shape").present_shape(settings.shaper, "test")[0],
        np.diag([1000, 1000, 1000, 1]) @ np.array(settings.shaper.matrix_world),
    )
    for frame in (1, 48):
        bpy.context.scene.frame_set(frame)
        answer["waves"].append(studio.solid_of(settings.shaper)["vertices"][:, 2].max())
    return answer


def pictures(folder, font):
    """What the job, the frame and the panel make of a text and of a tall, dark SVG."""
    settings = studio.new_setup()
    frame = bpy.data.objects.new("Frame", None)
    frame.empty_display_size, settings.frame = 0.1, frame
    bpy.context.collection.objects.link(frame)
    thumbnail = studio.module("reslrb_addon.ui.picture").thumbnail

    def now():
        thumbnail.advance(settings)
        while thumbnail.painting:
            time.sleep(0.05)
            thumbnail.advance(settings)
        if thumbnail.error:
            return thumbnail.error
        export, shown = studio.exported_design(), thumbnail.painted
        (target,) = export.job.targets
        Path(folder, target.picture.file).write_bytes(
            export.export_context.inputs[target.picture.file]
        )
        return {
            "picture": asdict(target.picture),
            "width": np.linalg.norm(target.view.placement.right),
            "aspect in the frame": frame.data.size[0] / frame.data.size[1],
            "corner": shown.grey[0, 0, 0],
            "hint": shown.hint,
            "chosen": [settings.text, bool(settings.target)],
        }

    settings.text, settings.font = '"Anna" <&>\nBen', bpy.data.fonts.load(font)
    answers = {"text": now()}
    settings.text = "\U0001f600"
    answers["lacking"] = now()
    OPS.reslrb.open_picture(filepath=f"{folder}/logo.svg")
    answers["logo"] = now()
    settings.invert = True
    return answers | {"inverted": now(), "images": len(bpy.data.images)}


def messages(*texts):
    units, answers = bpy.context.scene.unit_settings, {}
    for system, unit in [("METRIC", "METERS"), ("METRIC", "ADAPTIVE"), ("IMPERIAL", "INCHES")]:
        units.system, units.length_unit = system, unit
        convert = studio.module("reslrb_addon.units").in_scene_units
        answers[unit] = [convert(text, bpy.context.scene) for text in texts]
    return answers
