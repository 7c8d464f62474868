"""A light that has arrived, with the scene that it belongs to."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.geometry.mesh import moved
from ...reslrb_core.job.live import LiveLight
from ...reslrb_core.job.results import ChartPlace
from .snapshot import Motions, Snapshot

IMAGE = "ResLRB live"
_CHARTS = "reslrb_charts"


@dataclass(frozen=True, eq=False)
class Caustic:
    light: LiveLight
    image: np.ndarray
    snapshot: Snapshot
    motions: Motions
    """As they were in the state that was traced."""
    to_light: np.ndarray
    """From the snapshot's coordinates to the light's, which for a fit are those of its own job."""
    beneath: "Caustic | None" = None
    """A fit's film holds only the picture and its surroundings. This is the light beyond it."""

    def is_of_fit(self) -> bool:
        return not self.light.number

    def from_world(self) -> np.ndarray:
        return np.asarray(self.to_light @ self.snapshot.to_job)

    def may_reach(self, name: str) -> bool:
        """Going by the box around one of the job's objects."""
        pose = self.to_light @ self.motions.get(name, np.eye(4)) @ self.snapshot.boxes[name]
        corners = moved(np.array(list(product((-1.0, 1.0), repeat=3))), pose)
        return any(
            (places.max(axis=0) > (*chart.low, 0)).all()
            and (places.min(axis=0) < (*chart.high, 2)).all()
            for chart in self.light.charts
            for places in [moved(corners, matrix_of(chart))]
        )


def matrix_of(chart: ChartPlace) -> np.ndarray:
    return np.vstack([np.transpose(chart.columns), (0, 0, 0, 1)])


def store_image(caustic: Caustic) -> None:
    """For scripts. It has no user, so that no file keeps it."""
    rows, columns = caustic.image.shape[:2]
    image: Any = _image()
    if not image:
        image = bpy.data.images.new(IMAGE, columns, rows, alpha=True, float_buffer=True)
    if image.size[:] != (columns, rows):
        image.scale(columns, rows)
    pixels = caustic.image[::-1].astype(np.float32)
    pixels[..., 3] = 1
    image.pixels.foreach_set(pixels.ravel())
    image[_CHARTS] = [
        {
            "from_world": (matrix_of(each) @ caustic.from_world()).ravel().tolist(),
            "low": each.low,
            "high": each.high,
        }
        for each in caustic.light.charts
    ]


def has_image() -> bool:
    return _image() is not None


def remove_image() -> None:
    if image := _image():
        bpy.data.images.remove(image)


def _image() -> Any:
    """Never one of the artist's that has its name."""
    images: Any = bpy.data.images
    return next((e for e in images if e.name.startswith(IMAGE) and _CHARTS in e), None)
