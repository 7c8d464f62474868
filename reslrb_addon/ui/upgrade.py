"""What a file of an earlier release needs, once it is opened."""

from typing import Any

import bpy

from ..to_job.settings import has_earlier_polish, polish_of


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def upgrade_file(*_: object) -> None:
    scenes: Any = bpy.data.scenes
    for scene in scenes:
        if has_earlier_polish(scene.reslrb) and not scene.library:
            scene.reslrb.polish = polish_of(scene)
