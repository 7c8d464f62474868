"""What a scene needs of a job's files, in memory."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..job.description import SceneJob, SceneObject
from ..job.materials import Learnt
from ..storage.folder import JobFolder
from ..storage.learnt import LearntMaterial
from ..storage.meshes import InstancedMesh


@dataclass(frozen=True)
class Assets:
    objects: dict[str, SceneObject]
    meshes: dict[str, InstancedMesh]
    """Both by the object's name."""
    images: dict[str, np.ndarray]
    networks: dict[str, LearntMaterial]
    """Both by the file's name."""

    @classmethod
    def read(cls, job: SceneJob, folder: JobFolder) -> Assets:
        materials = [material for each in job.objects for material in each.materials]
        learnt = {each.file for each in materials if isinstance(each, Learnt)}
        textures = {m.texture.file for m in materials if not isinstance(m, Learnt) and m.texture}
        textures |= {file for light in job.lights for file in light.input_files()}
        meshes = {file: folder.read_mesh(file) for file in {each.mesh for each in job.objects}}
        return cls(
            {each.name: each for each in job.objects},
            {each.name: meshes[each.mesh] for each in job.objects},
            {file: folder.read_grid(file, "rgb") for file in textures},
            {file: LearntMaterial.read(folder.input_file(file)) for file in learnt},
        )
