"""Which device traces. A child process finds out, so the answer comes a little later."""

# mypy: disable-error-code="valid-type"

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.props import EnumProperty

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.launch.probe import Probe
from ..runs.installation import check_installation
from ..runs.resident import EXTENSION, chosen_device
from .notes import note
from .run_operators import redraw

_POLL_SECONDS = 0.3
_WAITING = {
    "choose": "Looking for a device...",
    "check": "Checking the devices...",
    "full": "Trying each kind of work, which takes a minute or more...",
}


@dataclass
class _Device:
    check: Probe | None = None
    answer: str = ""
    is_missing: bool = False

    def ask(self, depth: str) -> None:
        self.forget()
        try:
            check_installation()
        except ReslrbError as error:
            self.answer, self.is_missing = str(error), True
        else:
            self.check, self.answer = Probe("doctor", chosen_device(), depth), _WAITING[depth]

    def collect(self) -> None:
        """Waits for the answer."""
        check, self.check = self.check, None
        try:
            self.answer = check.answer() if check else self.answer
        except ReslrbError as error:
            self.answer, self.is_missing = str(error), True

    def forget(self) -> None:
        if self.check:
            self.check.stop()
        self.check, self.answer, self.is_missing = None, "", False


device = _Device()


def poll_device() -> float | None:
    if device.check and device.check.is_running():
        return _POLL_SECONDS
    device.collect()
    redraw(bpy.context)
    return None


def _ask_without_waiting(depth: str) -> None:
    device.ask(depth)
    if not bpy.app.timers.is_registered(poll_device):
        bpy.app.timers.register(poll_device, persistent=True)


class _Asking(bpy.types.Operator):
    depth = ""

    def execute(self, context: Any) -> set[Any]:
        """Blocks, as a script expects."""
        device.ask(self.depth)
        device.collect()
        self.report({"ERROR" if device.is_missing else "INFO"}, device.answer)
        return {"CANCELLED" if device.is_missing else "FINISHED"}

    def invoke(self, context: Any, event: Any) -> set[Any]:
        """Leaves Blender responsive, as the button should."""
        if bpy.app.background:
            return self.execute(context)
        _ask_without_waiting(self.depth)
        return {"FINISHED"}


class RESLRB_OT_check_device(_Asking):
    bl_idname = "reslrb.check_device"
    bl_label = "Check again"
    bl_description = "Find out which device would trace"
    depth = "check"


class RESLRB_OT_test_machine(_Asking):
    bl_idname = "reslrb.test_machine"
    bl_label = "Test this machine"
    bl_description = "Try a gradient, two designs, a bake and some learning, and report on each"
    depth = "full"


class RESLRB_OT_copy_report(bpy.types.Operator):
    bl_idname = "reslrb.copy_report"
    bl_label = "Copy"
    bl_description = "Copy these lines, for a bug report"
    bl_options = {"INTERNAL"}  # noqa: RUF012

    def execute(self, context: Any) -> set[Any]:
        context.window_manager.clipboard = device.answer
        return {"FINISHED"}


class ReslrbPreferences(bpy.types.AddonPreferences):
    bl_idname = EXTENSION

    device: EnumProperty(
        name="Device",
        description="What works out the light",
        items=[
            ("AUTO", "Automatic", "A GPU where one works, and else the CPU", 0),
            ("GPU", "GPU", "Refuse to start where no GPU works", 1),
            ("CPU", "CPU", "Leave the GPU alone", 2),
        ],
        update=lambda self, context: device.forget(),
    )

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if not device.answer:
            _ask_without_waiting("choose")
        layout.row().prop(self, "device", expand=True)
        note(layout, context, device.answer, "ERROR" if device.is_missing else "SYSTEM")
        row = layout.row()
        row.enabled = device.check is None
        row.operator(RESLRB_OT_check_device.bl_idname, icon="FILE_REFRESH")
        row.operator(RESLRB_OT_test_machine.bl_idname, icon="CHECKMARK")
        row.operator(RESLRB_OT_copy_report.bl_idname, icon="COPYDOWN")
