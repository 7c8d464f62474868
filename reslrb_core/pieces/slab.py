"""A box with one free face, which is traced as one height field."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..geometry.carving import Shape
from ..geometry.relief import Relief
from ..job.description import DesignJob, FreeShape, Quality
from ..scene.boxes import Box
from ..scene.opaque import vector
from ..scene.scene import Scene
from ..scene.state import Form
from ..tracer.shapes.edges import DarkEdges, dark_shape
from ..tracer.shapes.slab import HeightField, Slab, SlabFrame
from .base import Bounds, Face, Piece
from .model import Model
from .polish import FinishedFace
from .surface import Surface

# What print services accept.
MOST_TRIANGLES = 10**6
_TRIANGLES_A_RIM_CELL = 6
_RENDERED_CELLS: dict[Quality, int] = {"draft": 700, "standard": 1020, "final": 1440}
# The usual grids serve a resolution of up to so many pixels.
_SERVED_PIXELS, _CELLS_A_PIXEL = 384, 1.75
_TEST_CELLS = 256
# A modelled slab keeps its look up to this.
_RELIEF_A_THICKNESS = 2


class SlabFace(Face):
    """Its relief is lifted until the slab is nowhere thinner than it began, or fills its stock."""

    def __init__(
        self, frame: Relief, free: FreeShape, job: DesignJob, triangles: float = MOST_TRIANGLES
    ) -> None:
        """A piece that is to be made is exported with about so many `triangles` on this face."""
        super().__init__(frame)
        self.top, self._job, self._triangles = free.top or 0, job, triangles
        limits, thickness = job.limits, float(frame.heights.max())
        thinnest = float(self.floor(self.grid(self.export_cells(0))).max())
        limits.check_fits(thinnest, f'The thickness of "{free.object}"')
        relief = _RELIEF_A_THICKNESS * thickness if job.keeps_look else math.inf
        self.bounds = Bounds.of(limits, relief, (limits.max_thickness or math.inf) - thinnest)

    def floor(self, grid: tuple[int, ...]) -> np.ndarray:
        """What the face must stay above. It is positive within the outline."""
        floor = self._unshaped_floor(grid)
        return np.where(floor > 0, np.maximum(floor, self._job.limits.min_thickness or 0), floor)

    def coverage(self, grid: tuple[int, ...]) -> np.ndarray:
        """For each point, the share of its surroundings that lies within the outline."""
        return np.ones(grid, np.float32)

    def inside(self, grid: tuple[int, ...]) -> np.ndarray:
        return self.floor(grid) > 0

    def export_cells(self, resolution: int) -> int:
        cells = _RENDERED_CELLS[self._job.quality]
        if self._job.polish:
            rim = _TRIANGLES_A_RIM_CELL * 2 * self.size.sum() / self.side
            # The n for which 2 n^2 + rim n is the number of triangles.
            cells = int(math.sqrt(rim**2 + 8 * self._triangles) - rim) // 4
        finer = round(_CELLS_A_PIXEL * resolution) if resolution > _SERVED_PIXELS else 0
        return max(cells, finer)

    def tilted(self, slope: np.ndarray) -> HeightField:
        level = np.full(grid := self.grid(_TEST_CELLS), self._unshaped_floor(grid).max())
        # Downwards, so that it stays within the box that the lights are aimed at.
        ramp = replace(self.frame, heights=level).points()[..., :2] @ slope
        return HeightField.of_facets(mi.TensorXf(level + ramp - ramp.max()))

    def sampler(self, surface: Surface, polish: float, cells: int) -> FinishedFace:
        return FinishedFace(self, surface, polish, cells)

    def heights(self, relief: np.ndarray) -> np.ndarray:
        floor = self.floor(relief.shape)
        lift = max(np.max(floor - relief), self.top - relief[floor > 0].max())
        return np.asarray(relief + lift, np.float32)

    def relief_of(self, heights: np.ndarray) -> np.ndarray:
        rim = np.concatenate([heights[0], heights[-1], heights[:, 0], heights[:, -1]])
        return np.asarray(heights - np.median(rim))

    def _unshaped_floor(self, grid: tuple[int, ...]) -> np.ndarray:
        return np.full(grid, self.frame.heights.min())


class SlabPiece(Piece):
    def __init__(
        self, scene: Scene, model: Model, faces: Sequence[Face], dark_edges: bool = False
    ) -> None:
        self.name, self.material, self.faces = model.name, model.material, faces
        self._to_own, self._bsdf = (
            scene.to_own(self.name),
            scene.polished_bsdf(self.name, self.material),
        )
        self._frames = [
            SlabFrame.of(f.size, self._bsdf, mi.ScalarTransform4f(self._to_own @ f.to_world))
            for f in (face.frame for face in faces)
        ]
        self._dark = dark_shape() if dark_edges else None

    def form(self, faces: Sequence[HeightField]) -> Form:
        slab = Slab(self._frames[0], faces[0])
        return with_edges(Form(self.material, (slab,), self._boxes(faces)[0]), self._dark)

    def shape(self, heights: Sequence[np.ndarray]) -> Shape:
        return replace(self.faces[0].frame, heights=heights[0])

    def _boxes(self, fields: Sequence[HeightField]) -> list[Box]:
        """From each face's back to its highest point."""
        boxes = []
        for face, field in zip(self.faces, fields, strict=True):
            half, top = np.array(face.frame.size) / 2, dr.max(field.heights.array)[0]
            box = Box(np.eye(3), np.append(-half, 0), np.append(half, top))
            boxes.append(box.posed(self._to_own @ face.frame.to_world))
        return boxes


def with_edges(form: Form, dark: mi.Shape | None) -> Form:
    """Those that run along the last axis of its box are `dark`, if that is given."""
    if dark is None:
        return form
    axis = vector(form.box.axes[2])
    return replace(form, shapes=tuple(DarkEdges(each, axis, dark) for each in form.shapes))
