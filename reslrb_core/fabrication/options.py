"""All that an export is told, but for the pieces and the file."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from ..errors import ReslrbError
from .formats import FORMATS, Exporter, Format

MOST_SHRINKAGE = 20


@dataclass(frozen=True)
class ExportOptions:
    format: Format
    negative: bool = False
    walls: float | None = None
    """Their thickness. None leaves a rectangular mould without."""
    shrinkage: float = 0
    """In percent of each length."""
    max_mb: float | None = None
    max_triangles: int | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        if self.walls is not None and not self.negative:
            raise ReslrbError("Only a mould has walls. Give --negative too, or leave out --walls.")
        if self.format == "mask" and (self.negative or self.shrinkage):
            raise ReslrbError(
                "A mask fits the finished piece. Leave out --negative and --shrinkage."
            )
        for flag, value in (("--walls", self.walls), ("--max-mb", self.max_mb)):
            if value is not None and not (isinstance(value, Real) and 0 < value < math.inf):
                raise ReslrbError(f"{flag} is {value}. Use a number above 0.")
        if not (isinstance(self.shrinkage, Real) and 0 <= self.shrinkage <= MOST_SHRINKAGE):
            raise ReslrbError(
                f"--shrinkage is {self.shrinkage}. Use 0 to {MOST_SHRINKAGE} percent."
            )
        if (most := self.max_triangles) is None:
            return
        if not (isinstance(most, Integral) and most > 0):
            raise ReslrbError(f"--max-triangles is {most}. Use a whole number above 0.")
        if self.exporter.holds != "triangles":
            raise ReslrbError(
                f"The format {self.format} holds no triangles. Use --max-mb for --max-triangles."
            )

    @property
    def exporter(self) -> Exporter:
        return FORMATS[self.format]

    @property
    def scale(self) -> float:
        """By which the file is larger than the piece that the resin shrinks to."""
        return 100 / (100 - self.shrinkage)
