"""What a worker shows side by side, as icons. Unlike images, they stay out of the file."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy.utils.previews
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.storage import files

ICON_UNIT = 20
"""The pixels across an icon of scale 1."""


class Preview:
    def __init__(self) -> None:
        self._icons: Any = None
        self._loaded_at = 0

    def icon_ids(self) -> dict[str, int]:
        return {name: icon.icon_id for name, icon in (self._icons or {}).items()}

    def load(self, path: Path) -> None:
        with suppress(OSError, ReslrbError):
            written_at = path.stat().st_mtime_ns
            if written_at != self._loaded_at:
                pictures, self._loaded_at = files.read_arrays(path), written_at
                self.show(**pictures)

    def show(self, **pictures: np.ndarray) -> None:
        for name, pixels in pictures.items():
            self._show(name, pixels)

    def clear(self) -> None:
        if self._icons is not None:
            bpy.utils.previews.remove(self._icons)
        self._icons, self._loaded_at = None, 0

    def _show(self, name: str, pixels: np.ndarray) -> None:
        if self._icons is None:
            self._icons = bpy.utils.previews.new()
        icon = self._icons.get(name) or self._icons.new(name)
        rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
        rgba[..., :3] = pixels[::-1]
        icon.image_size = pixels.shape[1::-1]
        icon.image_pixels.foreach_set(rgba.view(np.int32).ravel())
