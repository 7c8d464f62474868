"""All that "reslrb preview" is told, as a job."""

from dataclasses import dataclass, replace

from ..errors import ReslrbError
from ..io.given_meshes import MeshSource
from ..job.description import AsItIs, DesignJob, checked_resolution
from ..job.limits import DEFAULT_POLISH, checked_polish
from .framing import Framing
from .jobs import job_of
from .mesh_import import place
from .options import setup_of
from .picture_sources import PictureSource, picture_from
from .pictures import even_grey
from .settings import PreviewSettings


@dataclass(frozen=True)
class Preview:
    job: DesignJob
    inputs: dict[str, bytes]
    reading: str
    """The size and the pose of the mesh, as they were understood."""

    @classmethod
    def from_settings(
        cls, mesh: MeshSource, picture: PictureSource | None, settings: PreviewSettings
    ) -> "Preview":
        if settings.invert and picture is None:
            raise ReslrbError("--invert needs a picture to invert. Give --picture too.")
        framing = Framing(settings.size, settings.picture_size, settings.picture_offset)
        setup = setup_of(settings, thickness=settings.thickness)
        placed = place(
            mesh, settings.scale, settings.units, settings.face, settings.turn, setup.thickness
        )
        given = even_grey(placed.size) if picture is None else picture_from(picture)
        setup = replace(setup, size=placed.size, thickness=settings.thickness or placed.thickness)
        setup = framing.applied(setup, given.aspect)
        free = AsItIs(placed.name)
        job, inputs = job_of(placed.solid, free, given, settings.invert, settings.setup, setup)
        job = replace(
            job,
            polish=checked_polish(DEFAULT_POLISH if settings.polish is None else settings.polish),
            resolution=checked_resolution(settings.resolution),
            warnings=placed.warnings,
        )
        return cls(job, inputs, placed.reading)
