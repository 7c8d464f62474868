"""All that "reslrb preview" is told, as a job."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.polygons import rectangle
from ..io.given_meshes import MeshSource
from ..job.description import AsItIs, DesignJob, checked_resolution
from ..job.limits import DEFAULT_POLISH, checked_polish
from .framing import Framing
from .jobs import job_of, where_the_light_lands
from .mesh_import import place
from .options import is_unmasked, setup_of
from .picture_sources import PictureSource, picture_from
from .pictures import even_grey
from .settings import PreviewSettings
from .setup import Setup
from .shadow import out_of_direct_light, outline_of

_MOST_LIGHT = 0.75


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
        polish = checked_polish(DEFAULT_POLISH if settings.polish is None else settings.polish)
        setup = setup_of(settings, is_real := bool(polish), thickness=settings.thickness)
        placed = place(
            mesh, settings.scale, settings.units, settings.face, settings.turn, setup.thickness
        )
        given = even_grey(placed.size) if picture is None else picture_from(picture)
        setup = replace(setup, size=placed.size, thickness=settings.thickness or placed.thickness)
        setup, doubts = framing.applied(setup, given.aspect), list[str]()
        is_bare = is_unmasked(settings, setup, is_real)
        is_deflected = not framing.is_placed and _sends_its_light_elsewhere(placed.solid, setup)
        if is_bare and picture is not None and not is_deflected:
            outline = [rectangle(setup.size)] if settings.size else outline_of(placed.solid)
            setup, doubts = out_of_direct_light(setup, outline, given.aspect(), framing.is_placed)
        job, inputs = job_of(placed.solid, AsItIs(placed.name), given, settings.invert, setup)
        job = replace(
            where_the_light_lands(job) if is_deflected else job,
            polish=polish,
            counts_other_light=is_bare,
            dark_edges=is_real,
            resolution=checked_resolution(settings.resolution),
            warnings=(*placed.warnings, *doubts),
        )
        return cls(job, inputs, placed.reading)


def _sends_its_light_elsewhere(solid: Mesh, setup: Setup) -> bool:
    """Whether its upper or its lower side, as a thin prism, moves much light off its place."""
    areas, plan = solid.area_vectors(), solid.vertices[solid.faces, :2].mean(axis=1)
    bend, half = 2 if setup.ior is None else 1 - setup.ior, np.array(setup.size) / 2
    leverage = bend * setup.throw * setup.size[0] / setup.frame_width()
    for seen in (areas[:, 2], -areas[:, 2]):
        side = seen > 0
        moved = plan[side] + leverage * areas[side, :2] / seen[side, None]
        stays = (np.abs(moved) <= half * 1.01).all(axis=1)
        if seen[side] @ stays < _MOST_LIGHT * seen[side].sum():
            return True
    return False
