"""All that "reslrb design" is told, but for the picture."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.numbers import plain
from ..geometry.polygons import Loops, prism
from ..geometry.relief import Relief
from ..io.lengths import Length
from ..job.description import DesignJob, FreeShape, Quality, checked_resolution
from ..job.limits import NAMES, Limits, checked_polish, preset_named
from . import lengths
from .framing import Framing
from .jobs import job_of
from .outlines import ellipse, read_outline
from .pictures import GivenPicture
from .setup import Setup, check_length, setup_named

_NOT_LENGTHS = ("ior", "abbe", "sun_angle", "incidence", "wall_tilt", "max_slope")
_LEAST_SHARE_OF_STOCK = 0.2


@dataclass(frozen=True)
class DesignOptions:
    name: str
    setup: Setup
    limits: Limits
    quality: Quality
    seed: int
    instances: int
    invert: bool
    polish: float
    is_polish_given: bool
    framing: Framing
    is_round: bool
    outline: Loops | None
    """From a file, at its final size."""
    stock: float | None
    warnings: tuple[str, ...]
    resolution: int | None
    sheet_abbe: float

    @classmethod
    def of(
        cls,
        setup: str,
        preset: str | None,
        quality: Quality,
        seed: int,
        instances: int,
        invert: bool,
        polish: Length | None = None,
        outline: str | PathLike[str] | None = None,
        resolution: int | None = None,
        **settings: Any,
    ) -> "DesignOptions":
        """`settings` are the workshop's limits and the setup's measures. None changes nothing."""
        workshop = preset_named(preset, setup_named(setup).ior is None)
        framing, numbers = Framing.taken_from(settings), numbers_in(settings)
        if (stock := numbers.pop("stock", None)) is not None:
            _check_stock(stock, numbers)
            numbers |= {"thickness": stock, "max_thickness": stock}
        source = "--min-thickness" if "min_thickness" in numbers else f"The preset {preset}"
        limits = workshop.limits.changed(**{name: numbers.pop(name, None) for name in NAMES})
        if stock is not None and limits.min_thickness is None:
            limits = limits.changed(min_thickness=round(_LEAST_SHARE_OF_STOCK * stock, 6))
        measures, warnings = setup_named(setup, **{"ior": workshop.ior} | numbers), []
        if (least := limits.min_thickness or 0) > measures.thickness:
            warnings.append(
                f"{source} asks for at least {plain(least)} mm, so the thickness is that and not "
                f"{plain(measures.thickness)} mm. For a thinner piece, lower --min-thickness."
            )
            measures = replace(measures, thickness=least)
        loops, is_round = None, outline == "round"
        if outline is not None and not is_round:
            loops, doubts = read_outline(Path(outline), framing.size, measures.size)
            width, height = np.ptp(loops[0], axis=0).tolist()
            framing, warnings = replace(framing, size=(width, height)), warnings + doubts
        given = lengths.read(lengths.length, "polish", polish)
        return cls(
            *(setup, measures, limits, quality, seed, instances, bool(invert)),
            workshop.polish if given is None else checked_polish(given),
            *(given is not None, framing, is_round, loops, stock, tuple(warnings)),
            *(checked_resolution(resolution), workshop.abbe),
        )

    def job_for(self, picture: GivenPicture) -> tuple[DesignJob, dict[str, bytes]]:
        """The job, and its files."""
        setup = self.framing.applied(self.setup, picture.aspect)
        free = FreeShape("slab", top=self.stock)
        job, inputs = job_of(self._blank(setup), free, picture, self.invert, self.name, setup)
        job = replace(job, quality=self.quality, seed=self.seed, instances=self.instances)
        job = replace(job, resolution=self.resolution, sheet_abbe=self.sheet_abbe)
        return replace(job, limits=self.limits, polish=self.polish, warnings=self.warnings), inputs

    def _blank(self, setup: Setup) -> Mesh:
        thickness = setup.thickness
        if self.stock is not None:
            thickness = self.limits.min_thickness or 0
        self.limits.check_fits(thickness, "The thickness")
        if loops := [ellipse(setup.size)] if self.is_round else self.outline:
            return prism(loops, thickness)
        return Relief(setup.size, np.full((2, 2), thickness), np.eye(4)).solid()


def numbers_in(settings: dict[str, Any]) -> dict[str, Any]:
    """Those that are given, with lengths in millimetres."""
    return {
        name: value if name in _NOT_LENGTHS else lengths.read(lengths.length, name, value)
        for name, value in settings.items()
        if value is not None
    }


def _check_stock(stock: float, numbers: dict[str, float]) -> None:
    check_length("stock", stock)
    for name in ("thickness", "max_thickness"):
        if name in numbers:
            raise ReslrbError(
                f"--stock sets --{name.replace('_', '-')} too. Leave out one of them."
            )
