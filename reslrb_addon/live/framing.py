"""What the worker needs to find where a fit would put the pictures that have no frame."""

import zlib
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import FreeColor, FreeShape, OnReceiver, Picture, Target
from ...reslrb_core.job.lights import Light
from ...reslrb_core.job.live import Framing
from ...reslrb_core.storage import files
from ...reslrb_core.storage.folder import JobFolder
from ..stored.shape import StoredShape
from ..to_job.picture import has_picture, picture_of
from ..to_job.settings import (
    frame_of,
    limits_of,
    polish_of,
    shaper_entries,
    strength_of,
    target_entries,
)
from ..to_job.views import export_camera
from .snapshot import Snapshot


class Pictures:
    """Those that a worker has been given. Each is read once, and not at every step of a drag."""

    def __init__(self, folder: JobFolder) -> None:
        self._folder, self._known = folder, dict[object, Picture]()

    def of(self, entry: Any) -> Picture:
        image, font = entry.target, entry.font
        key = entry.text, entry.invert, font and font.filepath, image and image.session_uid
        if key not in self._known:
            picture, content = picture_of(entry)
            self._known[key] = replace(picture, file=f"{zlib.crc32(content):x}-{picture.file}")
            files.make_folder(self._folder.path)
            files.write(self._folder.input_file(self._known[key].file), content)
        return self._known[key]

    def forget(self) -> None:
        self._known.clear()


def framing_of(
    scene: Any, snapshot: Snapshot, lights: tuple[Light, ...], pictures: Pictures
) -> Framing | None:
    """None if there is no frame to find, or if a fit would say what is wrong with its settings.

    A piece that has its shape shows the picture itself.
    """
    pieces, kinds = shaper_entries(scene), scene.reslrb.free
    if not (kinds and all(each.shaper and not StoredShape.of(each.shaper) for each in pieces)):
        return None
    free: list[FreeShape | FreeColor] = [
        FreeShape(name, None, each.side.lower(), snapshot.groups.get(name))
        for each in pieces
        for name in [each.shaper.name_full] * ("SHAPE" in kinds)
    ]
    free += [FreeColor(each.shaper.name_full) for each in pieces if "COLOR" in kinds]
    with suppress(ReslrbError):
        targets = tuple(
            Target(
                pictures.of(entry), OnReceiver(snapshot.receivers[number]), _names(entry, lights)
            )
            for number, entry in enumerate(target_entries(scene))
            if number in snapshot.receivers and has_picture(entry)
            if not (entry.camera or frame_of(entry))
        )
        if targets:
            polish, camera = polish_of(scene), export_camera(scene, snapshot.to_job)
            return Framing(
                tuple(free),
                targets,
                limits_of(scene),
                polish,
                bool(polish),
                strength_of(scene),
                camera,
            )
    return None


def _names(entry: Any, lights: tuple[Light, ...]) -> tuple[str, ...]:
    return tuple(e.name for e in lights if not entry.light or e.name == entry.light.name_full)
