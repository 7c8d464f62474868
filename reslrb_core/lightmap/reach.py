"""Which matte objects a caustic noticeably reaches, as a few photons show."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from itertools import product

import numpy as np

from ..geometry.mesh import moved
from ..job.description import TraceJob
from ..job.materials import BLACK, Diffuse, Material, casts_caustics
from ..scene.portals import Portal
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh
from .layout import as_arrays
from .photons import PhotonTracer
from .scene import BakeScene

_SCOUTS = 2**15
# Either is noticeable: this share of the flux, or an irradiance of this share of that on the piece.
_OF_FLUX, _OF_IRRADIANCE = 0.02, 0.03
# Of the piece's width. A small object is judged by the light around it, as few photons meet it.
_AROUND = 0.05


def objects_reached(
    job: TraceJob, folder: JobFolder, scene: BakeScene, lights: Sequence[Sequence[Sequence[Portal]]]
) -> tuple[str, ...]:
    """Beside its receivers. Each of `lights` has portals by box, and is judged by itself."""
    taken = {*job.receivers(), *job.pieces()}
    others = [o for o in job.objects if o.name not in taken and any(map(_shows_light, o.materials))]
    if not others:
        return ()
    bounds = {each.name: _bounds(folder, each.mesh, scene.from_job) for each in others}
    everywhere, found = copy(scene), set()
    everywhere.receivers = scene.matte
    for portals in (each for each in lights if any(each)):
        batches = PhotonTracer(everywhere, portals, "first").trace(_SCOUTS, job.seed)
        points, _, colors, _ = as_arrays([batch.photons for batch in batches])
        flux = colors.sum(axis=1, dtype=float)
        points, flux = points[flux > 0], flux[flux > 0]
        lit = [box for box, ways in zip(scene.boxes, portals, strict=True) if ways]
        area = sum(_section(box.sides()) for box in lit)
        for name, (low, high) in bounds.items():
            low, high = low - _AROUND * area**0.5, high + _AROUND * area**0.5
            share = min(_OF_FLUX, _OF_IRRADIANCE * _section(high - low) / area)
            if flux[((low < points) & (points < high)).all(axis=1)].sum() > share * flux.sum():
                found.add(name)
    return tuple(name for name in bounds if name in found)


def _shows_light(material: Material) -> bool:
    """A mesh that only glows is black."""
    return not casts_caustics(material) and material != Diffuse(BLACK)


def _section(sides: np.ndarray) -> float:
    """A box's largest."""
    return float(np.sort(sides)[1:].prod())


def _bounds(folder: JobFolder, file: str, from_job: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mesh = InstancedMesh.read(folder.input_file(file), per_face=())
    ends = zip(mesh.vertices.min(axis=0), mesh.vertices.max(axis=0), strict=True)
    own = np.array(list(product(*ends)))
    corners = np.concatenate([moved(own, from_job @ pose) for pose in mesh.poses])
    return corners.min(axis=0), corners.max(axis=0)
