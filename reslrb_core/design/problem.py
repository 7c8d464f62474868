"""A design job as an optimisation problem: its unknowns, its targets and its limits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..image.reading import read_picture
from ..job.description import FACE_ARRAYS, AsItIs, DesignJob, FreeShape, Picture
from ..scene.displaced_piece import DisplacedPiece
from ..scene.pieces import Piece
from ..scene.workpieces import Values
from ..storage.fitted import Fitted
from ..storage.folder import JobFolder
from . import constraints
from .frame import PIXELS
from .lighting import lit_rigs
from .parameters.displacement import DisplacedSurface
from .parameters.start import start_heights
from .parameters.surface import CosineSurface
from .parameters.texture import TintTexture
from .resolution import resolution_for
from .sampling import export_cells
from .targets import TargetImage

Item = TypeVar("Item")

# In widths of what lights the frame. With less, even the steepest face would hardly move it.
_LEAST_LEVERAGE = 0.08


@dataclass(frozen=True)
class Parameters:
    """What is empty here is as it was given."""

    surfaces: tuple[CosineSurface, ...] = ()
    textures: tuple[TintTexture, ...] = ()


class Problem:
    def __init__(self, job: DesignJob, folder: JobFolder, warn: Callable[[str], None]) -> None:
        self.targets = _targets(job, folder, warn)
        self.work, self.limits, self.seed = self.targets[0].rig.work, job.limits, job.seed
        self.resolution = max(self.targets[0].painted.shape[:2])
        self.earlier: dict[tuple[str, int], np.ndarray] = {
            (free.object, index): start_heights(
                free.object, face, folder.read_grid(free.start, name)
            )
            for free in job.free_shapes()
            if free.start
            for index, (face, name) in enumerate(
                zip(self.work.pieces[free.object].faces, FACE_ARRAYS, strict=False)
            )
        }
        """The heights of the faces that are to be refined, by piece and face."""
        faces = [(p, index) for p in self.work.pieces.values() for index in range(len(p.faces))]
        self.start = Parameters(
            tuple(self._surface(piece, index, len(faces)) for piece, index in faces),
            tuple(
                TintTexture.of(name, tint, self.work.material_of(name))
                for name, tint in self.work.tints.items()
            ),
        )

    def values(self, parameters: Parameters, polish: float = 1) -> Values:
        """Of the exported pieces, after this multiple of the job's polish."""
        faces = (
            each.finished(polish * self.work.polish, each.export_cells).evaluate(each.values)
            for each in parameters.surfaces
        )
        colors = {each.name: each.evaluate(each.values) for each in parameters.textures}
        return Values(by_piece(parameters.surfaces, faces), colors)

    def projected(self, parameters: Parameters) -> Parameters:
        """Within the workshop's limits."""
        surfaces = (constraints.within(each, self.limits) for each in parameters.surfaces)
        return replace(parameters, surfaces=tuple(surfaces))

    def fitted(self, parameters: Parameters) -> list[Fitted]:
        heights = by_piece(parameters.surfaces, (each.heights() for each in parameters.surfaces))
        colors = self.values(replace(parameters, surfaces=())).colors
        return [
            self.work.pieces[free.object].shaped(heights.get(free.object))
            if isinstance(free, FreeShape)
            else self.work.tints[free.object].coloring(colors.get(free.object))
            for free in self.work.job.free
            if not isinstance(free, AsItIs)
        ]

    def _surface(self, piece: Piece, index: int, faces: int) -> CosineSurface:
        face, thinnest = piece.faces[index], self.limits.min_thickness or 0
        cells = export_cells(piece, index, self.work.job.quality, self.work.polish, self.resolution)
        # Faces in series each take a share of a step.
        pixels_per_slope = faces**0.5 * self._leverage(piece, index)
        unit_mm = float(np.sqrt(np.prod(face.size))) / pixels_per_slope
        top = next(f.top or 0 for f in self.work.job.free_shapes() if f.object == piece.name)
        surface = CosineSurface(piece, index, unit_mm, thinnest, cells, mi.TensorXf(), top)
        if isinstance(piece, DisplacedPiece):
            surface = DisplacedSurface(**vars(surface))
        floor = surface.floor(surface.grid(cells))
        self.limits.check_fits(floor.max(), f'The thickness of "{piece.name}"')
        return surface.through(self.earlier.get((piece.name, index)))

    def _leverage(self, piece: Piece, index: int) -> float:
        """For the target whose light this face moves most."""
        pixels = {target: target.leverages[piece.name, index] for target in self.targets}
        target = max(self.targets, key=pixels.__getitem__)
        used = min(piece.faces[index].size) * target.used_share**0.5
        if pixels[target] * target.frame.pixel_mm < _LEAST_LEVERAGE * used:
            raise ReslrbError(
                f'"{piece.name}" cannot move its light far enough on "{target.rig.receiver_name}" '
                "to paint a picture. Use a longer throw, a smaller size or a higher index (ior)."
            )
        return pixels[target]


def by_piece(surfaces: Sequence[CosineSurface], items: Iterable[Item]) -> dict[str, list[Item]]:
    """`items` has one for each surface."""
    groups = defaultdict(list)
    for surface, item in zip(surfaces, items, strict=True):
        groups[surface.piece.name].append(item)
    return dict(groups)


def _targets(job: DesignJob, folder: JobFolder, warn: Callable[[str], None]) -> list[TargetImage]:
    def read(given: Picture, pixels: int) -> np.ndarray:
        return read_picture(folder.input_file(given.file), given.name, pixels, given.invert, warn)

    pictures = [read(target.picture, PIXELS) for target in job.targets]
    targets: list[TargetImage] = []
    rigs = lit_rigs(job, folder, warn)
    for target, picture in zip(job.targets, pictures, strict=True):
        try:
            targets.append(TargetImage(next(rigs), target, picture, warn))
        except ReslrbError as error:
            which = f'For "{target.picture.name}": ' if len(job.targets) > 1 else ""
            raise ReslrbError(f"{which}{error}") from None
    readers = [partial(read, target.picture) for target in job.targets]
    # The stages of a fit serve all of them.
    resolution = max(
        resolution_for(job, *each, warn) for each in zip(targets, readers, strict=True)
    )
    for each, reader in zip(targets, readers, strict=True) if resolution != PIXELS else ():
        each.paint(reader(resolution))
    return targets
