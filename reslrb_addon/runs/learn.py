"""Learning one material: another Blender measures it, and then a worker trains on that."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.results import Progress
from ...reslrb_core.storage import files
from ...reslrb_core.storage.folder import JobFolder
from ..measure import background
from ..stored.learnt import apply_learnt, source_text
from ..to_job.learnable import fingerprint, too_sharp, why_not_learnable
from .run import Outcome, WorkerHandle, new_folder, remove_folder, user_folder

_MEASURING_SHARE = 0.3


def chosen_material(context: Any, name: str) -> Any:
    """Without a name, the active object's."""
    material = (
        bpy.data.materials.get(name) if name else getattr(context.object, "active_material", None)
    )
    if material is None:
        problem = f'There is no material "{name}"' if name else "No material is active"
        raise ReslrbError(f"{problem}. Select an object that has the material, or name it.")
    if material.library:
        raise ReslrbError(f'"{material.name}" belongs to another file. Make it local.')
    return material


class LearnRun:
    """With a `job_folder`, it stops after measuring, and leaves the job there."""

    def __init__(self, context: Any, name: str, job_folder: Path | None = None) -> None:
        material = chosen_material(context, name)
        if why := why_not_learnable(material):
            raise ReslrbError(f'"{material.name}" is not learnt, because it {why}.')
        if job_folder:
            JobFolder(job_folder).check_is_free()
        self.warnings = [
            f'"{material.name}": the highlights of "{each}" are too sharp to learn, and will blur.'
            for each in too_sharp(material)
        ]
        self._name, self._id, self._job_folder = material.name, material.session_uid, job_folder
        self._home, self._is_measuring = new_folder(user_folder("materials")), True
        try:
            _write_specimen(context, material, self._home)
            self._handle = WorkerHandle(
                JobFolder(self._home), command=background.command(self._home)
            )
        except BaseException:
            remove_folder(self._home)
            raise
        self.folder = JobFolder(self._home / background.JOB)

    def progress(self) -> Progress:
        progress, share = self._handle.worker.progress(), _MEASURING_SHARE
        done = progress.fraction
        return replace(
            progress, fraction=done * share if self._is_measuring else share + done * (1 - share)
        )

    def advance(self, context: Any) -> Outcome | None:
        material = next((m for m in bpy.data.materials if m.session_uid == self._id), None)
        if material is None:
            raise ReslrbError(
                f'"{self._name}" was deleted while it was learnt. Undo that, and learn again.'
            )
        if self._handle.worker.is_running():
            return None
        if self._is_measuring:
            with self._handle.ending() as worker:
                worker.join()
            if self._job_folder:
                return self._hand_over(self._job_folder)
            self._handle, self._is_measuring = WorkerHandle(self.folder), False
            return None
        with self._handle.ending() as worker:
            report = worker.wait()
        apply_learnt(material, files.read(self.folder.material_file), self.folder.material_file)
        self.warnings += report.warnings
        # The preview is yet to be shown, and the rest is large.
        for spent in (
            self._home / background.SPECIMEN,
            *map(self.folder.input_file, self.folder.read_job().input_files()),
        ):
            spent.unlink(missing_ok=True)
        return Outcome(f'"{material.name}": {report}', self.folder.path)

    def stop(self) -> None:
        self._handle.stop()

    def discard(self) -> None:
        self._handle.discard(self._home)

    def _hand_over(self, job_folder: Path) -> Outcome:
        job = self.folder.read_job()
        inputs = {name: files.read(self.folder.input_file(name)) for name in job.input_files()}
        JobFolder(job_folder).create(job, inputs)
        remove_folder(self._home)
        return Outcome(f'Measured "{self._name}"', job_folder)


def _write_specimen(context: Any, material: Any, home: Path) -> None:
    candidates = (context.object, context.scene.reslrb.receiver, *context.scene.objects)
    owner = next(
        (
            each
            for each in candidates
            if each
            and each.type == "MESH"
            and any(s.material == material for s in each.material_slots)
        ),
        None,
    )
    if owner is None:
        raise ReslrbError(f'No mesh in this scene has "{material.name}". Give it to one.')
    if owner.mode == "EDIT":
        owner.update_from_editmode()
    for image in _images(material.node_tree):
        if image.is_dirty:
            raise ReslrbError(
                f'The image "{image.name}" has changes that are not saved. Save or pack it.'
            )
    request = {
        "object": owner.name,
        "material": material.name,
        "quality": context.scene.reslrb.quality.lower(),
        "source": source_text(fingerprint(material), owner.data.name),
    }
    files.write(home / background.REQUEST, json.dumps(request).encode())
    try:
        bpy.data.libraries.write(str(home / background.SPECIMEN), {owner}, path_remap="ABSOLUTE")
    except (OSError, RuntimeError) as error:
        raise ReslrbError(f'Cannot write to "{home}": {error}. Make room on its disk.') from None


def _images(tree: Any) -> list[Any]:
    inner = [
        each
        for node in tree.nodes
        if getattr(node, "node_tree", None)
        for each in _images(node.node_tree)
    ]
    return inner + [node.image for node in tree.nodes if getattr(node, "image", None)]
