"""A picture's frame: where the job puts it, or at the size that suits the piece."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..image.color import luminance
from ..job.description import InCamera, OnReceiver, Placement
from ..scene.other_light import other_light
from .bench import Bench
from .frame import PictureFrame, in_camera, on_receiver
from .halo import EVERYTHING
from .placement import around_the_light, find_placement, is_in_shot
from .raster import Raster
from .reach import Reach
from .survey import Survey

_WANTED_CONTRAST = 0.7
_WANTED_BLUR = 1 / 110  # of the picture's longer side
_SMALLEST, _LARGEST, _STEP = 0.5, 2.5, 0.9
_WASHED_OUT = 0.05


def frame_of(
    bench: Bench,
    survey: Survey,
    picture: np.ndarray,
    view: OnReceiver | InCamera,
    warn: Callable[[str], None],
    shift: tuple[float, float] = (0, 0),
) -> PictureFrame:
    """`shift` moves an automatic frame by these shares of its width, if there is room."""
    rig, shape = survey.rig, (picture.shape[0], picture.shape[1])
    if isinstance(view, InCamera):
        return in_camera(rig, view, shape)
    if view.placement is not None:
        return on_receiver(rig, survey.sharp, view.placement, shape, warn)
    is_preview = not (bench.pieces or bench.job.free_colors())
    found = (around_the_light if is_preview else find_placement)(bench, survey, picture)

    right, up = np.array(found.right), np.array(found.up)

    def at(scale: float, aside: np.ndarray | tuple[float, float] = (0, 0)) -> PictureFrame:
        centre = found.centre + scale * (aside[0] * right + aside[1] * np.linalg.norm(right) * up)
        placement = Placement(tuple(centre.tolist()), tuple((scale * right).tolist()), found.up)
        return on_receiver(rig, survey.sharp, placement, shape)

    first = frame = at(scale := 1.0)
    aside = np.zeros(2)
    if survey.responses:
        # The relief that a picture needs goes with the square of its size, and its blur against it.
        affordable = (_contrast_within_reach(survey, first, picture) / _WANTED_CONTRAST) ** 0.5
        is_in = first.overhang(survey.sharp.points) == 0
        sharp = survey.blur(first.pixels_of, is_in).width / (_WANTED_BLUR * max(shape))
        if (scale := min(max(affordable, sharp, _SMALLEST), 1)) < 1:
            frame = at(scale)
        larger = min(affordable, sharp, _LARGEST)
        while larger * _STEP > 1:
            # Light that spreads evenly from its middle needs no wedge to send it aside.
            balance = _light_centre(survey, first) / larger - _centre_of(picture)
            tried = (at(larger, each) for each in (balance, aside))
            if wider := next((f for f in tried if _suits(bench, survey, picture, f, first)), None):
                frame, scale = wider, larger
                break
            larger *= _STEP
    if any(shift) and _suits(bench, survey, picture, moved := at(scale, shift), first):
        return moved
    return frame


def _light_centre(survey: Survey, frame: PictureFrame) -> np.ndarray:
    """Rightwards and upwards from the frame's middle, in its widths."""
    x, y = np.median(frame.pixels_of(survey.sharp.patch()[::8]), axis=0)
    return np.array([x - frame.shape[1] / 2, frame.shape[0] / 2 - y]) / frame.shape[1]


def _centre_of(picture: np.ndarray) -> np.ndarray:
    """That of its light, in the same terms."""
    y, x = (
        (np.indices(picture.shape[:2]) + 0.5).reshape(2, -1)
        @ picture.sum(axis=2).ravel()
        / picture.sum()
    )
    return np.array([x - picture.shape[1] / 2, picture.shape[0] / 2 - y]) / picture.shape[1]


def _contrast_within_reach(survey: Survey, frame: PictureFrame, picture: np.ndarray) -> float:
    """If the light in the frame were even, and no other were used. Above 1, relief is to spare."""
    raster, is_in = Raster(frame.shape, 0, 4), frame.overhang(survey.sharp.points) == 0
    even = np.full((*raster.shape, 1), survey.sharp.flux[is_in].sum() / np.prod(raster.shape))
    leverages = [each.leverage(frame.pixels_of) for each in survey.responses]
    main = survey.responses[int(np.argmax(leverages))]
    grey, pixels = picture.mean(axis=2, keepdims=True), max(sum(leverages), 1e-9)
    reach = Reach(raster, grey, even, 0 * even, main.face.bounds, pixels, main.density())
    reach = replace(reach, bounds=replace(reach.bounds, curvature=np.inf))
    return 1 / max(*reach.shares_needed(reach.sized(EVERYTHING)).values(), 1e-9)


def _suits(
    bench: Bench, survey: Survey, picture: np.ndarray, frame: PictureFrame, first: PictureFrame
) -> bool:
    """Whether it lies on the receiver, in the pieces' shadow, as much in the shot as `first`, and
    either in their light or where they can send all of it.
    """
    rig, points = survey.rig, frame.points_under(raster := Raster(frame.shape, 0, 8))
    if not np.isfinite(points).all():
        return False
    if is_in_shot(bench, rig, frame.spots).mean() < is_in_shot(bench, rig, first.spots).mean():
        return False
    near = raster.blurred(raster.painted(picture.mean(axis=2, keepdims=True)), 16).ravel()
    direct = luminance(other_light(rig, bench.state, rig.lights, points, frame.normal))[:, 0]
    direct = direct @ near / max(near.sum(), 1e-30)
    own = survey.sharp.flux[frame.overhang(survey.sharp.points) == 0].sum()
    if direct * np.prod(frame.shape) * frame.unit >= _WASHED_OUT * own:
        return False
    reach = Reach.of(survey, frame, picture) if survey.responses else None
    return not reach or not reach.frees_rims() or reach.can_gather_all()
