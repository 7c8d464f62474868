"""The scene's frames as those of an animation's job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, cast

import bpy

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import DesignJob, Frame, Picture
from ...reslrb_core.storage.fits import digest
from ...reslrb_core.storage.sequences import check_proportions
from ..stored import results
from ..stored.strength import STRENGTH_PATH, strength_at
from .context import ExportContext
from .jobs import Moment, design_job
from .picture import picture_of, picture_of_file, sequence_of_image, shown_on
from .picture_keys import pictures_on
from .settings import frame_of, shaper_entries, target_entries


class _ByContent(ExportContext):
    """What is the same in two frames is one file."""

    def store(self, kind: str, content: bytes) -> str:
        self.inputs[name := f"{kind}-{digest(content)}.npz"] = content
        return name


@dataclass(frozen=True)
class _Source:
    """The pictures of one target, or of one key."""

    first: tuple[Picture, bytes]
    sequence: dict[int, Path]
    invert: bool


class FrameReader:
    """Whatever is wrong with the range or its pictures is raised when it is made."""

    def __init__(self, scene: Any) -> None:
        self.span = range(scene.frame_start, scene.frame_end + 1)
        _check_settings(scene)
        self._source_of = cache(self._read_source)
        for entry in (*(scene.reslrb.picture_keys or [scene.reslrb]), *scene.reslrb.more_targets):
            self._source_of(entry.id_data.name, entry.path_from_id())
        self._cameras: list[Any] = []

    def numbers(self, scene: Any) -> list[int]:
        """Those of the frames that show any picture."""
        if numbers := [number for number in self.span if strength_at(scene, number) > 0]:
            return numbers
        raise ReslrbError("The picture's strength is 0 on every frame. Raise it, or key it.")

    def frame(self, context: Any, number: int) -> tuple[Frame, dict[str, bytes]]:
        """With the files that it names. Call it within `scrubbing`."""
        context.scene.frame_set(number)
        found, (entries, morph) = _ByContent(), pictures_on(context.scene, number)
        others = list(context.scene.reslrb.more_targets)
        designs = [self._design(context, number, [each, *others], found) for each in entries]
        frame = Frame(number, designs[0], *((designs[1], morph) if morph else ()))
        names = {name for each in frame.designs() for name in each.input_files()}
        return frame, {name: found.inputs[name] for name in names}

    def _design(
        self, context: Any, number: int, entries: Sequence[Any], found: ExportContext
    ) -> DesignJob:
        scene = context.scene
        sources = [self._source_of(scene.name, entry.path_from_id()) for entry in entries]
        # The frame is that of a sequence's first picture, which saves drawing each of them.
        firsts = dict(_named(*each.first, index) for index, each in enumerate(sources))
        job = cast(DesignJob, design_job(context, False, None, Moment(number, firsts, found)).job)
        targets = list(job.targets)
        for index, source in enumerate(sources):
            if source.sequence:
                path = shown_on(source.sequence, scene, number)
                picture, content = _named(*picture_of_file(path, source.invert), index)
                targets[index] = replace(targets[index], picture=picture)
                found.inputs[picture.file] = content
        # A camera only places an automatic frame, which then stays. It is no reason to fit again.
        self._cameras = self._cameras or [job.camera]
        are_placed = all(each.camera or frame_of(each) for each in target_entries(scene))
        camera = None if are_placed else self._cameras[0]
        return replace(job, targets=tuple(targets), camera=camera, warnings=tuple(found.warnings))

    @staticmethod
    def _read_source(scene_name: str, path: str) -> _Source:
        entry = bpy.data.scenes[scene_name].path_resolve(path)
        image = None if entry.text else entry.target
        if image and image.source == "MOVIE":
            raise ReslrbError(f'"{image.name}" is a movie. Save its frames as an image sequence.')
        if not (image and image.source == "SEQUENCE"):
            return _Source(picture_of(entry), {}, entry.invert)
        check_proportions(sequence := sequence_of_image(image), _aspect_of)
        first = picture_of_file(sequence[min(sequence)], entry.invert)
        return _Source(first, sequence, entry.invert)


@contextmanager
def scrubbing(scene: Any) -> Iterator[None]:
    """The scene then goes back to its frame. Meanwhile the viewport builds none of our shapes."""
    frame, shapers = scene.frame_current, [entry.shaper for entry in shaper_entries(scene)]
    try:
        with results.hidden(shapers, results.SHAPE, switch="show_viewport"):
            yield
    finally:
        scene.frame_set(frame)


def _check_settings(scene: Any) -> None:
    if "COLOR" in scene.reslrb.free:
        raise ReslrbError("An animation fits only shapes. Choose Shape alone beside Change.")
    drivers = scene.animation_data.drivers if scene.animation_data else ()
    if any(each.data_path == STRENGTH_PATH for each in drivers):
        raise ReslrbError("A driver sets the picture's strength. Give it keys in its place.")


def _named(picture: Picture, content: bytes, target: int) -> tuple[Picture, bytes]:
    name = f"picture-{target + 1}-{digest(content)}{Path(picture.file).suffix}"
    return replace(picture, file=name), content


def _aspect_of(path: Path) -> float:
    try:
        image: Any = bpy.data.images.load(str(path))
    except RuntimeError:
        width = height = 0
    else:
        width, height = image.size
        bpy.data.images.remove(image)
    if not height:
        raise ReslrbError(f'Cannot read "{path}". Save that picture of the sequence again.')
    return float(width / height)
