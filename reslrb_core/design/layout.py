"""A picture's frame at the size that suits the piece, and what the piece can do within it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from ..image.color import luminance
from ..job.description import InCamera, OnReceiver
from ..scene.landings import Landings
from ..scene.other_light import other_light
from ..scene.response import NO_BLUR, Blur, Response, landings_of
from ..scene.rig import Rig
from .contrast import left_by_limits
from .frame import PictureFrame, lay_out

_WANTED_CONTRAST = 0.7
_WANTED_BLUR = 1 / 110  # of the picture's longer side
_SMALLEST, _LARGEST, _STEP = 0.5, 2.5, 0.85
_WASHED_OUT = 0.05

Face = tuple[str, int]
"""A piece's name, and the number of one of its faces."""


@dataclass(frozen=True)
class Layout:
    frame: PictureFrame
    flat: Landings
    """Of the unshaped pieces."""
    leverages: Mapping[Face, float]
    """How many pixels a unit of slope moves the light."""
    share: float
    """Of the unshaped pieces' light, that in the frame."""
    by_limits: dict[str, float]
    """The contrast that each limit would allow. Above 1, there is room to spare."""
    blur: Blur


def layout_of(
    rig: Rig, picture: np.ndarray, view: OnReceiver | InCamera, warn: Callable[[str], None]
) -> Layout:
    flat, work = landings_of(rig), rig.work
    soft = None if work.is_matte else landings_of(rig, is_sharp=False)
    responses = {
        (name, index): Response.of(rig, piece, index)
        for name, piece in work.pieces.items()
        for index in range(len(piece.faces))
    }
    if work.is_displaced:
        flat = flat.among(np.any([each.level.is_direct for each in responses.values()], axis=0))

    def at_scale(scale: float) -> Layout:
        frame = lay_out(rig, flat, picture.shape, view, warn, scale)
        is_in = frame.overhang(flat.points) == 0
        share = max(float(flat.flux[is_in].sum() / flat.flux.sum()), 1e-3)
        leverages = {face: each.leverage(frame.pixels_of) for face, each in responses.items()}
        by_limits = {}
        if pixels := sum(leverages.values()):
            piece = work.pieces[max(leverages, key=leverages.__getitem__)[0]]
            by_limits = left_by_limits(picture, work.job.limits, piece, pixels, share)
        seen = flat.among(flat.is_direct & is_in) if work.is_displaced else flat
        blur = Blur.of(frame.pixels_of, seen, soft) if soft else NO_BLUR
        return Layout(frame, flat, leverages, share, by_limits, blur)

    first = at_scale(1)
    if view.placement is not None or not first.by_limits:
        return first
    # The relief that a picture needs goes with the square of its size, and its blur against it.
    affordable = (min(first.by_limits.values()) / _WANTED_CONTRAST) ** 0.5
    sharp = first.blur.width / (_WANTED_BLUR * max(picture.shape))
    if affordable < 1:
        return at_scale(min(max(affordable, sharp, _SMALLEST), 1))
    scale = min(affordable, sharp, _LARGEST) if work.is_displaced else 1
    while scale * _STEP > 1:
        if _is_clear(rig, larger := at_scale(scale)):
            return larger
        scale *= _STEP
    return first


def _is_clear(rig: Rig, layout: Layout) -> bool:
    """Whether it lies wholly on the receiver, and the rig's lights do not reach it directly."""
    frame = layout.frame
    if frame.surface is None or not np.isfinite(frame.surface[0]).all():
        return False
    direct = luminance(other_light(rig, rig.lights, frame.spots, frame.surface[1])).mean()
    area = np.prod(np.ptp(frame.pixels_of(frame.spots), axis=0)) * frame.unit
    return bool(direct * area < _WASHED_OUT * layout.share * layout.flat.flux.sum())
