"""Which device traces. A child process finds out, so the answer comes a little later."""

from dataclasses import dataclass
from typing import Any

import bpy

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.launch.process import DeviceCheck
from ..runs.run import EXTENSION, worker_environment
from .notes import note
from .run_operators import redraw

_POLL_SECONDS = 0.3


@dataclass
class _Device:
    check: DeviceCheck | None = None
    answer: str = ""
    is_missing: bool = False

    def ask(self) -> None:
        self.forget()
        self.check = DeviceCheck(worker_environment())

    def collect(self) -> None:
        """Waits for the answer."""
        assert self.check
        try:
            self.answer, self.is_missing = self.check.answer(), False
        except ReslrbError as error:
            self.answer, self.is_missing = str(error), True
        self.check = None

    def forget(self) -> None:
        if self.check:
            self.check.stop()
        self.check, self.answer = None, ""


device = _Device()


def poll_device() -> float | None:
    if device.check and device.check.is_running():
        return _POLL_SECONDS
    if device.check:
        device.collect()
    redraw(bpy.context)
    return None


class RESLRB_OT_check_device(bpy.types.Operator):
    bl_idname = "reslrb.check_device"
    bl_label = "Check again"
    bl_description = "Find out which device would trace"

    def execute(self, context: Any) -> set[Any]:
        device.ask()
        device.collect()
        self.report({"ERROR" if device.is_missing else "INFO"}, device.answer)
        return {"CANCELLED" if device.is_missing else "FINISHED"}


class ReslrbPreferences(bpy.types.AddonPreferences):
    bl_idname = EXTENSION

    def draw(self, context: Any) -> None:
        if not device.answer and not bpy.app.timers.is_registered(poll_device):
            device.ask()
            bpy.app.timers.register(poll_device, persistent=True)
        icon = "ERROR" if device.is_missing else "SYSTEM"
        note(self.layout, context, device.answer or "Looking for a device...", icon)
        self.layout.operator(RESLRB_OT_check_device.bl_idname, icon="FILE_REFRESH")
