"""All that "reslrb preview" is told, as a job."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import ReslrbError
from ..job.description import AsItIs, DesignJob, checked_resolution
from ..job.limits import DEFAULT_POLISH, checked_polish
from .framing import Framing
from .jobs import job_of
from .mesh_import import place
from .options import numbers_in
from .pictures import even_grey, of_file
from .setup import setup_named


@dataclass(frozen=True)
class Preview:
    job: DesignJob
    inputs: dict[str, bytes]
    reading: str
    """The size and the pose of the mesh, as they were understood."""

    @classmethod
    def of(
        cls,
        mesh: Path,
        picture: Path | None,
        invert: bool,
        setup: str,
        units: str | None,
        face: str | None,
        turn: float,
        resolution: int | None = None,
        **settings: Any,
    ) -> "Preview":
        if invert and picture is None:
            raise ReslrbError("--invert needs a picture to invert. Give --picture too.")
        framing, numbers = Framing.taken_from(settings), numbers_in(settings)
        scale, polish = numbers.pop("scale", None), numbers.pop("polish", DEFAULT_POLISH)
        measures = setup_named(setup, **numbers)
        placed = place(mesh, scale, units, face, turn, measures.thickness)
        thickness = numbers.get("thickness", placed.thickness)
        given = of_file(picture) if picture else even_grey(placed.size)
        measures = framing.applied(
            replace(measures, size=placed.size, thickness=thickness), given.aspect
        )
        free = AsItIs(mesh.name if mesh.name != "wall" else "piece")
        job, inputs = job_of(placed.solid, free, given, bool(invert), setup, measures)
        job = replace(job, polish=checked_polish(polish), warnings=placed.warnings)
        job = replace(job, resolution=checked_resolution(resolution))
        return cls(job, inputs, placed.reading)
