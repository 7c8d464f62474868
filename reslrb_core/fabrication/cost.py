"""What a coarser file costs its picture, by tracing it as a workshop would make it."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

import numpy as np

from ..geometry.carving import Shape
from ..job.description import AsItIs, CheckJob, DesignJob, SceneObject
from ..job.materials import Glass, Metal
from ..job.results import AnyReport, CheckReport, Report
from ..launch.process import Device, Worker
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh


@dataclass(frozen=True)
class Scene:
    """The job that pieces were designed in, and its files."""

    job: DesignJob
    inputs: Mapping[str, bytes]
    device: Device = "auto"
    poses: Mapping[str, np.ndarray] = field(default_factory=dict)
    """For each piece that has been moved since, from its shape's coordinates to the job's."""

    def score_db(self, shapes: Mapping[str, Shape]) -> float:
        """With these in the place of the objects of their names."""
        inputs = dict(self.inputs)

        def shaped(each: SceneObject) -> SceneObject:
            solid = shapes[each.name].solid().transformed(self.poses.get(each.name, np.eye(4)))
            file = f"exported-{len(inputs)}.npz"
            inputs[file] = InstancedMesh(solid.vertices, solid.faces).pack()
            material = next(m for m in each.materials if isinstance(m, Glass | Metal))
            return SceneObject(each.name, file, (replace(material, texture=None),))

        objects = tuple(shaped(each) if each.name in shapes else each for each in self.job.objects)
        job = replace(self.job, objects=objects, free=tuple(map(AsItIs, shapes)))
        return cast(Report, self._run(job, inputs)).score_db

    def framed(self) -> "Scene":
        """With each automatic frame fixed where the unshaped pieces put it."""
        if all(each.view.placement for each in self.job.targets):
            return self
        check = CheckJob(
            **{name: value for name, value in vars(self.job).items() if name != "kind"}
        )
        frames = cast(CheckReport, self._run(check, self.inputs)).frames
        targets = (
            replace(each, view=replace(each.view, placement=frame))
            for each, frame in zip(self.job.targets, frames, strict=True)
        )
        return replace(self, job=replace(self.job, targets=tuple(targets)))

    def _run(self, job: DesignJob, inputs: Mapping[str, bytes]) -> AnyReport:
        with tempfile.TemporaryDirectory() as temporary:
            folder = JobFolder(Path(temporary))
            folder.create(job, {name: inputs[name] for name in job.input_files()})
            return Worker(folder, self.device).wait()
