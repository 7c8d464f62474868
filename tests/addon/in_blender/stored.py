"""A .blend file that holds each kind of thing that the add-on stores."""

import bpy

from studio import exported_design, module


def opened(path):
    bpy.ops.wm.open_mainfile(filepath=path)
    job, settings = exported_design().job, bpy.context.scene.reslrb
    shape, _ = module("reslrb_addon.stored.shape").present_shape(settings.shaper, "read")
    facts = [job.quality, job.instances, job.limits.cutter_radius, job.targets[0].picture.invert]
    facts += [[free.kind for free in job.free], job.object_named("Wall").materials[0].kind]
    return {"job": facts, "heights": shape.heights}
