"""The fit of a scene's frames. Its folder stays, so the next run fits only what has changed."""

import time
import zlib
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import bpy

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import AnimationJob, Frame
from ...reslrb_core.job.results import AnimationReport, Progress
from ...reslrb_core.launch.lock import locked_log
from ...reslrb_core.storage import files
from ...reslrb_core.storage.fits import Fits, digest
from ...reslrb_core.storage.folder import JobFolder
from ...reslrb_core.storage.sequences import RELIEF_BYTES, check_room
from ..apply.playback import Film
from ..apply.shape import apply_film
from ..arrays import read_points
from ..to_job.animation import FrameReader, scrubbing
from ..to_job.settings import shaper_entries
from .run import Outcome, Watched, WorkerHandle, user_folder
from .wording import VERDICTS

# Blender waits while frames are read.
_READING_SECONDS = 1


class AnimationRun:
    def __init__(self, context: Any) -> None:
        scene = context.scene
        self._reader, self.folder = FrameReader(scene), _adopted_folder(scene)
        self._numbers = self._reader.numbers(scene)
        self.warnings: list[str] = []
        self._frames: list[Frame] = []
        self._handle: WorkerHandle | None = None
        files.make_folder(self.folder.path)
        # Another Blender may have the same file open.
        locked_log(self.folder).close()
        self._clear()
        try:
            self._check_room(context)
        except BaseException:
            self._clear()
            raise
        self._shapers = [(Watched(e.shaper), _mesh_mark(e.shaper)) for e in shaper_entries(scene)]

    def progress(self) -> Progress:
        if self._handle:
            return self._handle.worker.progress()
        return Progress(f"Reading frame {len(self._frames)} of {len(self._numbers)}", 0)

    def advance(self, context: Any) -> Outcome | None:
        shapers = self._unchanged_shapers()
        if not self._handle:
            self._read_more(context)
            return None
        if self._handle.worker.is_running():
            return None
        with self._handle.ending() as worker:
            report = worker.wait()
        assert isinstance(report, AnimationReport)
        self._apply(shapers, report)
        self._clear()
        self.warnings += report.warnings
        text = (
            f"{report}.\nAt its worst, on frame {report.worst().number}: {VERDICTS[report.verdict]}"
        )
        return Outcome(text, is_good=report.verdict in ("clear", "soft"))

    def stop(self) -> None:
        if self._handle:
            self._handle.stop()

    def discard(self) -> None:
        """The frames that are done stay, and so does the job, which marks the run as stopped."""
        self._clear(self.folder.job_file.name, self.folder.checkpoint_file.name)

    def _check_room(self, context: Any) -> None:
        """From the files that the second frame adds to those of the first."""
        with scrubbing(context.scene):
            sizes = [self._read(context, number) for number in self._numbers[:2]]
        design = self._frames[0].design
        relief = RELIEF_BYTES[design.quality] * len(design.free)
        check_room(self.folder.path, len(self._numbers), sizes[-1] + relief)

    def _read_more(self, context: Any) -> None:
        deadline = time.monotonic() + _READING_SECONDS
        with scrubbing(context.scene):
            for number in islice(self._numbers, len(self._frames), None):
                self._read(context, number)
                if time.monotonic() > deadline:
                    return
        self.folder.write_job(AnimationJob(frames=tuple(self._frames), writes_shapes=False), {})
        self._handle = WorkerHandle(self.folder)

    def _read(self, context: Any, number: int) -> int:
        """Returns how many bytes it has added."""
        try:
            frame, inputs = self._reader.frame(context, number)
        except ReslrbError as error:
            raise ReslrbError(
                f"On frame {number}: {error}" if self._frames else str(error)
            ) from None
        new = {n: each for n, each in inputs.items() if not self.folder.input_file(n).exists()}
        for name, content in new.items():
            files.write(self.folder.input_file(name), content)
        self._frames.append(frame)
        return sum(map(len, new.values()))

    def _apply(self, shapers: list[Any], report: AnimationReport) -> None:
        fits, design, first = Fits(self.folder), self._frames[0].design, 0
        keys = list(dict.fromkeys(key for frame in report.frames for key in frame.fits))
        # Frames that kept the relief of the one before them have equal fits under other keys.
        marks = {key: digest(b"".join(r.tobytes() for r in fits.read(key).rises)) for key in keys}
        layers = {mark: key for key, mark in marks.items()}
        numbers = {mark: number for number, mark in enumerate(layers)}
        frames = {
            each.number: (numbers[marks[each.fits[0]]], numbers[marks[each.fits[-1]]], each.morph)
            for each in report.frames
            if each.fits
        }
        mark = digest(repr((list(layers), frames)).encode())

        def rises(key: str, faces: slice) -> Any:
            return fits.read(key).rises[faces]

        for shaper, layout in zip(shapers, fits.layouts() or (), strict=True):
            faces = slice(first, first := first + len(layout.blank.reliefs))
            film = Film(
                [partial(rises, k, faces) for k in layers.values()], frames, self._reader.span
            )
            rests = fits.read(next(iter(layers.values()))).rests[faces]
            apply_film(shaper, layout, rests, film, design.strength, mark)

    def _unchanged_shapers(self) -> list[Any]:
        for watched, as_it_was in self._shapers:
            if (shaper := watched.find()) is None or _mesh_mark(shaper) != as_it_was:
                raise ReslrbError(
                    f'"{watched.name}" was {"edited" if shaper else "deleted"} during the run. '
                    "Optimize the animation again."
                )
        return [watched.find() for watched, _ in self._shapers]

    def _clear(self, *kept: str) -> None:
        """Of all that the scene can give again. The meshes take far more room than the fits."""
        kept += self.folder.log_file.name, self.folder.checkpoint_file.name
        for path in self.folder.path.glob("*"):
            if path.is_file() and path.name not in kept:
                with suppress(ReslrbError):
                    files.remove(path)


def is_stopped(scene: Any) -> bool:
    """Whether this scene has an animation whose fit did not reach its end."""
    folders = (_folder_of(scene, blend) for blend in {bpy.data.filepath, ""})
    started = (each for each in folders if each.job_file.exists())
    return any(each.checkpoint_file.exists() or Fits(each).has_any() for each in started)


def _adopted_folder(scene: Any) -> JobFolder:
    """A file that had no name during the last run may have been saved since."""
    own, unsaved = _folder_of(scene, bpy.data.filepath), _folder_of(scene, "")
    if unsaved.path.exists() and not own.path.exists():
        with suppress(ReslrbError):
            locked_log(unsaved).close()
            files.move(unsaved.path, own.path)
    return own


def _folder_of(scene: Any, blend: str) -> JobFolder:
    shapers = [entry.shaper and entry.shaper.name_full for entry in shaper_entries(scene)]
    return JobFolder(
        user_folder("animations") / digest(repr((blend, scene.name, shapers)).encode())
    )


def _mesh_mark(shaper: Any) -> int:
    return zlib.crc32(read_points(shaper.data).data) if shaper.type == "MESH" else 0
