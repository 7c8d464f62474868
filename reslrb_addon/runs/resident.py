"""The one worker that Live and all runs share. It outlasts a run only while Live is on."""

from typing import Any, cast

import bpy

from ...reslrb_core.launch.process import Device
from ...reslrb_core.launch.resident import Resident
from .installation import check_installation

EXTENSION = __name__.rsplit(".", 3)[0]

_residents: list[Resident] = []


def resident() -> Resident:
    """It is started if need be."""
    device = chosen_device()
    if not any(each.is_alive() and each.device == device for each in _residents):
        stop_resident()
        check_installation()
        _residents.append(Resident(device))
    return _residents[0]


def present_resident() -> Resident | None:
    return next(iter(_residents), None)


def release_resident() -> None:
    """Once no run needs it."""
    scene: Any = bpy.context.scene  # None while Blender quits
    if not (scene and scene.reslrb.live):
        stop_resident()


def stop_resident() -> None:
    while _residents:
        _residents.pop().stop()


def chosen_device() -> Device:
    context: Any = bpy.context
    # A script can enable the extension without entering it in the preferences.
    entry = context.preferences.addons.get(EXTENSION)
    return cast(Device, entry.preferences.device.lower()) if entry else "auto"
