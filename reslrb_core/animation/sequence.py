"""An animation from its first frame to its last."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ..design import Preview
from ..errors import ReslrbError
from ..geometry.carving import Shape
from ..geometry.mesh import Mesh
from ..image.reading import read_picture
from ..job.description import AnimationJob, DesignJob, Frame
from ..job.results import Progress, Timer
from ..plan.bench import Bench
from ..storage.fits import Fits, FrameFit, blended, digest
from ..storage.folder import JobFolder
from ..storage.layouts import Layout, with_heights
from .frame import PlannedFrame
from .motion import check_keeps_its_size, deforms, pose_of

_PREVIEW_SECONDS = 0.5
# How many frames that go on from the last cost as much as the first.
_FIRST_COST = 3
_CHECKED_PIXELS = 64


@dataclass(frozen=True)
class FittedFrame:
    frame: Frame
    keys: tuple[str, ...]
    """One for each of its designs. Empty while no light has got through."""
    fits: tuple[FrameFit, ...]
    is_new: bool


class Animation:
    """It holds the fits of one frame at a time. All others are in the job's folder."""

    def __init__(
        self,
        job: AnimationJob,
        folder: JobFolder,
        on_step: Callable[[Progress, Preview | None], None],
    ) -> None:
        self._job, self._folder, self._fits, self._on_step = job, folder, Fits(folder), on_step
        self._names = [free.object for free in job.frames[0].design.free]
        self._check()
        self._deform = [deforms(job.frames, name, folder) for name in self._names]
        self._keys = {each: self._key_of(each) for each in dict.fromkeys(job.designs())}
        self._left = {key for key in self._keys.values() if not self._fits.has(key)}
        self._grids: list[tuple[int, ...]] = []
        self._layouts: dict[str, Layout] = {}
        known = set(self._keys.values()) - self._left
        if known and (layouts := self._fits.layouts()):
            self._layouts = dict(zip(self._names, layouts, strict=True))
            self._grids = [each.shape for each in self._fits.read(min(known)).rises]
        else:
            self._left |= known
        self._work = len(self._left) + (_FIRST_COST - 1) * (not self._layouts)
        self._done, self._timer, self._preview_due = 0.0, Timer(), 0.0
        self._warnings: dict[str, None] = {}
        self._unlit: dict[int, ReslrbError] = {}

    def frames(self) -> Iterator[FittedFrame]:
        """One on which no picture can be painted keeps the relief of the frame before."""
        last = FittedFrame(self._job.frames[0], (), (), is_new=False)
        for frame in self._job.frames:
            last = self._fitted(frame, last) or replace(
                last, frame=replace(frame, morph=last.frame.morph), is_new=False
            )
            yield last
        if len(self._unlit) == len(self._job.frames):
            raise next(iter(self._unlit.values()))
        self._fits.keep_only(self._keys.values())

    def warnings(self) -> tuple[str, ...]:
        if not self._unlit:
            return tuple(self._warnings)
        (first, error), *others = self._unlit.items()
        which = f"frame {first}" + f" and {len(others)} more" * bool(others)
        return (*self._warnings, f"The relief is held as it was on {which}. {error}")

    def solids(self, fitted: FittedFrame) -> list[Mesh]:
        """One for each piece, in the coordinates of its frame's job."""
        if fitted.fits:
            return [each.solid() for each in self._shapes(fitted)]
        pieces = map(fitted.frame.design.object_named, self._names)
        return [self._folder.read_mesh(each.mesh).mesh() for each in pieces]

    def _shapes(self, fitted: FittedFrame) -> list[Shape]:
        design, rises = fitted.frame.design, blended(fitted.fits, fitted.frame.morph)
        layouts = {
            name: each.posed(pose_of(design, name, self._folder))
            for name, each in self._layouts.items()
        }
        if any(each.is_displaced() for each in layouts.values()):
            pieces = Bench.load(design, self._folder, lambda _: None, layouts).pieces
            faces = (face for piece in pieces.values() for face in piece.faces)
            heights = (f.heights(0 * rise) + rise for f, rise in zip(faces, rises, strict=True))
            return [each.shape([next(heights) for _ in each.faces]) for each in pieces.values()]
        heights = (rest + rise for rest, rise in zip(fitted.fits[0].rests, rises, strict=True))
        blanks = (each.blank for each in layouts.values())
        return [with_heights(each, [next(heights) for _ in each.reliefs]) for each in blanks]

    def _fitted(self, frame: Frame, before: FittedFrame) -> FittedFrame | None:
        keys, fits, is_new = tuple(self._keys[each] for each in frame.designs()), [], False
        for index, (design, key) in enumerate(zip(frame.designs(), keys, strict=True)):
            if key in self._left:
                last = _last_of(design, index, before)
                if not (planned := self._planned(frame, design, last)):
                    return None
                is_kept = planned.is_like_the_last()
                fit = last if last and is_kept else self._fit(planned, key, frame.number)
                self._fits.write(key, fit)
                self._grids, is_new = [each.shape for each in fit.rises], is_new or not is_kept
                self._done += 1 if self._done or self._work == len(self._left) else _FIRST_COST
                self._left.remove(key)
                # Every shape that is still alive would be compiled into the next kernels.
                del planned
                gc.collect()
            fits.append(self._fits.read(key))
            # Their figures differ from frame to frame, so only those of one are passed on.
            if not before.fits:
                self._warnings |= dict.fromkeys(fits[-1].notes.warnings)
            self._warnings |= dict.fromkeys(design.warnings)
        return FittedFrame(frame, keys, tuple(fits), is_new)

    def _planned(
        self, frame: Frame, design: DesignJob, last: FrameFit | None
    ) -> PlannedFrame | None:
        self._tell(frame.number, 0, None)
        try:
            layouts = self._layouts or self._layouts_of(design)
            planned = PlannedFrame.of(design, self._folder, layouts, last, self._grids)
        except ReslrbError as error:
            self._unlit[frame.number] = ReslrbError(str(error))
            return None
        if not self._layouts:
            self._fits.start(list(layouts.values()))
            self._layouts = layouts
        return planned

    def _layouts_of(self, design: DesignJob) -> dict[str, Layout]:
        pieces, layouts = Bench.load(design, self._folder, lambda _: None).pieces, {}
        for (name, piece), deform in zip(pieces.items(), self._deform, strict=True):
            blank = piece.shape([face.frame.heights for face in piece.faces])
            layouts[name] = Layout.of(blank, pose_of(design, name, self._folder), deform)
        del pieces, piece
        gc.collect()
        return layouts

    def _fit(self, planned: PlannedFrame, key: str, number: int) -> FrameFit:
        cost = 1 if self._done or self._work == len(self._left) else _FIRST_COST

        def on_step(fraction: float, preview: Callable[[], Preview | None]) -> None:
            # Not at every step, since it reads the image back from the device.
            if is_due := time.monotonic() >= self._preview_due:
                self._preview_due = time.monotonic() + _PREVIEW_SECONDS
            self._tell(number, cost * fraction, preview() if is_due else None)

        return planned.fitted(key, on_step)

    def _tell(self, number: int, work: float, preview: Preview | None) -> None:
        fraction = min((self._done + work) / self._work, 1)
        left = self._timer.seconds_left(fraction)
        stage = f"Fitting frame {number}"
        self._on_step(Progress(stage, fraction, None, left, tuple(self._warnings)), preview)

    def _check(self) -> None:
        """Before any long work."""
        for name in self._names:
            check_keeps_its_size(self._job.frames, name, self._folder)
        targets = (target for each in self._job.designs() for target in each.targets)
        for picture in dict.fromkeys(target.picture for target in targets):
            path = self._folder.input_file(picture.file)
            read_picture(path, picture.name, _CHECKED_PIXELS, picture.invert)

    def _key_of(self, design: DesignJob) -> str:
        return digest(f"{self._folder.digest_of(design)} {self._deform}".encode())


def _last_of(design: DesignJob, index: int, before: FittedFrame) -> FrameFit | None:
    """The fit of the frame before that paints the same pictures, or else its only one."""
    pictures = [each.picture for each in design.targets]
    for earlier, fit in zip(before.frame.designs(), before.fits, strict=False):
        if [each.picture for each in earlier.targets] == pictures:
            return fit
    return before.fits[0] if index == 0 and len(before.fits) == 1 else None
