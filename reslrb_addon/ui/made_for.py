"""How the piece will be made."""

# mypy: disable-error-code="valid-type"

import math
from contextlib import suppress
from typing import Any

import bpy
from bpy.props import EnumProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.lights import SUN_ANGLE
from ...reslrb_core.job.limits import NO_LIMITS, PRESETS, Preset, preset_named
from ...reslrb_core.job.materials import Glass, Metal
from ..apply.shape import match_material
from ..to_job.material import glance_at
from ..to_job.settings import changeable, limits_of, polish_of, preset_of
from .run_operators import fail

_RENDERING = Preset(None, NO_LIMITS, polish=0)
# Blender's own sun is a little narrower, and counts as real.
_NEARLY = 0.95


def made_for(scene: Any) -> str:
    """Read from the polish and the limits, so that it stays true when they are edited."""
    with suppress(ReslrbError):  # The limits contradict each other, which a run will report.
        settings = limits_of(scene), polish_of(scene)
        for name, preset in ({"rendering": _RENDERING} | PRESETS).items():
            if (preset.limits, preset.polish) == settings:
                return _label(name)
    return f"A polish of {polish_of(scene):g} mm"


def _label(preset_name: str) -> str:
    return preset_name.capitalize().replace("-", " ")


def _tip(preset_name: str) -> str:
    preset = PRESETS[preset_name]
    material = f"an IOR of {preset.ior:g}" if preset.ior else "a mirror"
    return (
        f"For {material}, a polish of {preset.polish:g} mm, and a tool of "
        f"{preset.limits.cutter_radius:g} mm radius"
    )


class RESLRB_OT_use_preset(bpy.types.Operator):
    bl_idname = "reslrb.use_preset"
    bl_label = "Made for"
    bl_description = (
        "Say how the piece will be made. That sets its polish, its limits, its IOR and its "
        "dispersion, and gives a sun its real size"
    )
    bl_options = {"UNDO"}  # noqa: RUF012

    preset: EnumProperty(
        name="Made for",
        description="How the piece will be made",
        items=[
            ("RENDERING", "Rendering", "It will never be made: no polish and no limits", 100),
            *((n.upper().replace("-", "_"), _label(n), _tip(n), i) for i, n in enumerate(PRESETS)),
        ],
        default="MILLED_ACRYLIC",
    )

    def execute(self, context: Any) -> set[Any]:
        settings, name = context.scene.reslrb, self.preset.lower().replace("_", "-")
        preset = PRESETS.get(name, _RENDERING)
        if name in PRESETS and settings.shaper:
            try:
                _set_index(changeable(settings, "shaper"), name)
            except ReslrbError as error:
                return fail(self, error)
        elif preset.ior:
            self.report({"INFO"}, f"No piece is chosen yet. Give it an IOR of {preset.ior}.")
        # Rendering takes back a preset's dispersion, and leaves one that the artist has typed.
        before = None
        with suppress(ReslrbError):
            before = preset_of(context.scene)
        if name in PRESETS or (before and before.abbe == settings.abbe):
            settings.abbe = preset.abbe
        if name in PRESETS:
            settings.light_size = 1
            for sun in _widen_suns(context.scene):
                self.report(
                    {"INFO"}, f'"{sun}" now has the real sun\'s angle, {SUN_ANGLE} degrees.'
                )
        settings.polish = preset.polish
        for key, value in vars(preset.limits).items():
            setattr(settings, key, value or 0)
        return {"FINISHED"}


def _widen_suns(scene: Any) -> list[str]:
    """Returns the names of those that were narrower than the real one."""
    suns = [each for each in scene.objects if each.type == "LIGHT" and each.data.type == "SUN"]
    narrow = [
        each
        for each in suns
        if each.data.angle < _NEARLY * math.radians(SUN_ANGLE) and not each.data.library
    ]
    for each in narrow:
        each.data.angle = math.radians(SUN_ANGLE)
    return [each.name for each in narrow]


def _set_index(shaper: Any, preset_name: str) -> None:
    """Refuses a preset for glass on a mirror, and the reverse."""
    slots = shaper.material_slots
    kinds = [type(glance_at(slot.material).material) for slot in slots]
    ior = preset_named(preset_name, Metal in kinds and Glass not in kinds).ior
    for slot in (slot for slot, kind in zip(slots, kinds, strict=True) if kind is Glass):
        if any(abs(each.default_value - ior) > 1e-6 for each in _indices(slot.material)):
            for each in _indices(_own_material(shaper, slot)):
                each.default_value = ior
    match_material(shaper)


def _indices(material: Any) -> list[Any]:
    return [node.inputs["IOR"] for node in material.node_tree.nodes if "IOR" in node.inputs]


def _own_material(shaper: Any, slot: Any) -> Any:
    """A copy, if another object shows the slot's material too."""
    material = slot.material
    others = (each for each in bpy.data.objects if each != shaper and each.users_scene)
    if material.library or any(s.material == material for o in others for s in o.material_slots):
        slot.link = "OBJECT" if shaper.data.users > 1 else slot.link
        slot.material = material.copy()
    return slot.material
