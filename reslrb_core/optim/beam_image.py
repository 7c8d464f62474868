"""A painting's light without noise: beams from each light's middle, blurred by the light's spot."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import drjit as dr
import mitsuba as mi
import numpy as np

from ..pieces.surface import Surface
from ..plan.bench import Bench
from ..plan.frame import PictureFrame
from ..plan.painting import Painting
from ..plan.raster import Raster
from ..scene.state import SceneState
from ..tracer.beam_tracer import BeamTracer
from ..tracer.beams import Beams
from ..tracer.lattice import Lattice, lattices
from ..tracer.path import Vertex
from ..tracer.sampler import LatticeSampler
from .filters import Filters

_LEAST_BLUR = 0.5  # of a pixel
_FADE_CELLS = 128
# Paths for each cell of a face's finest grid. More would find no more detail.
_MOST_DENSITY = 1.25

Image = list[mi.TensorXf]
"""By channel, row and column."""


class Spot:
    """Sampling a light's size would be noise. Blurring the image by its spot is not."""

    def __init__(self, painting: Painting, raster: Raster) -> None:
        self._gains = None
        if painting.blur.width > _LEAST_BLUR * raster.pixel:
            self._filters = Filters(raster.shape)
            self._gains = self._filters.spread(painting.blur.offsets / raster.pixel)

    def __call__(self, image: mi.TensorXf) -> Image:
        bands = bands_of(image)
        return (
            bands if self._gains is None else [self._filters.apply(self._gains, b) for b in bands]
        )


class BeamImage:
    """Made for one state, and good for states whose faces differ little from its own."""

    def __init__(
        self,
        bench: Bench,
        painting: Painting,
        state: SceneState,
        surfaces: Sequence[Surface],
        cells: int,
        raster: Raster,
        channels: int,
        reach: int = 0,
    ) -> None:
        """It has about cells^2 paths on the part of a face that moves."""
        self._rig, self._seed, self._spot = painting.rig, bench.job.seed, Spot(painting, raster)
        self._film = raster, channels, reach
        self.sensor = painting.frame.sensor(*self._film)
        aim = self._rig.aim(state, is_cropped=True)
        spacings = (
            s.face.side / min(cells * s.zoom, max(cells, s.export_cells * _MOST_DENSITY))
            if s.face.most_cells == math.inf
            else s.face.side / min(cells * s.zoom, s.face.most_cells * _MOST_DENSITY)
            for s in surfaces
        )
        spacing = min(spacings, default=np.sort(aim.box.sides())[1:].prod() ** 0.5 / cells)
        brightest = max(portal.power / portal.area() for portal in aim.portals)
        with ExitStack() as stack:
            grids = []
            for portal in aim.portals:
                # A face of the box that the light only grazes needs fewer paths.
                density = math.sqrt(portal.power / portal.area() / brightest) / spacing
                counts = (
                    max(2, round(n)) + 1 for n in np.linalg.norm(portal.sides, axis=1) * density
                )
                source = aim.source(is_sharp=True, portal=portal)
                transport = stack.enter_context(self._rig.transport(state, source))
                grids.append((transport, LatticeSampler(*counts, self._seed)))  # type: ignore[call-arg]
            self.moving, self._fixed = lattices(
                grids, self.sensor, _Windows(bench, state, surfaces)
            )

    def seen_in(self, frame: PictureFrame) -> None:
        self.sensor = frame.sensor(*self._film)

    @contextmanager
    def tracing(self, state: SceneState, lattice: Lattice | None = None) -> Iterator[BeamTracer]:
        """Of the light that moves."""
        lattice = lattice or self.moving
        assert lattice
        with self._rig.transport(state, lattice) as transport:
            yield BeamTracer(transport, lattice, self.sensor, self._seed)

    def of(self, beams: Beams) -> Image:
        return self._spot(beams.splat(self.sensor.film))

    def moving_light(self, state: SceneState) -> np.ndarray:
        """By [row, column, channel]."""
        return self._light(state, self.moving)

    def fixed_light(self, state: SceneState) -> np.ndarray:
        """That of the paths which meet nothing that moves."""
        return self._light(state, self._fixed)

    def _light(self, state: SceneState, lattice: Lattice | None) -> np.ndarray:
        film = self.sensor.film
        if lattice is None:
            return np.zeros((film.height, film.width, film.channels), np.float32)
        with self.tracing(state, lattice) as tracer:
            return np.maximum(np.dstack(dr.detach(self.of(tracer.beams))), 0)


class _Windows:
    """Whether a vertex lies on a part of a face that can move."""

    def __init__(self, bench: Bench, state: SceneState, surfaces: Sequence[Surface]) -> None:
        self._faces = []
        for shape, surface in zip(bench.face_shapes(state), surfaces, strict=False):
            fade = surface.fade((_FADE_CELLS, _FADE_CELLS))
            is_open = np.ones((_FADE_CELLS,) * 2) if fade is None else fade > 1e-4
            texture = mi.Texture2f(mi.TensorXf(is_open[..., None].astype("f")), use_accel=False)
            self._faces.append((shape, texture))

    def __call__(self, vertex: Vertex) -> mi.Bool:
        found = mi.Bool(False)
        for shape, texture in self._faces:
            found |= shape.moves(vertex.arrival.hit) & (texture.eval(vertex.si.uv)[0] > 0)
        return found


def bands_of(image: mi.TensorXf) -> Image:
    rows, columns, channels = image.shape
    if channels == 1:
        return [mi.TensorXf(image.array, (rows, columns))]
    return [image[:, :, channel] for channel in range(channels)]


def on_device(image: np.ndarray) -> Image:
    """From [row, column, channel]."""
    return [mi.TensorXf(np.ascontiguousarray(b, np.float32)) for b in image.transpose(2, 0, 1)]
