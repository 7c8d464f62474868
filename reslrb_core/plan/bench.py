"""The optical bench: a job's scene, with its pieces recognised and its lights chosen."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import normalized
from ..job.description import AsItIs, DesignJob, InCamera, Target
from ..job.materials import Material
from ..pieces.base import Face, Piece
from ..pieces.kinds import facing_box, finished_form, piece_of
from ..scene.boxes import Box
from ..scene.opaque import vector
from ..scene.rig import Rig
from ..scene.scene import Scene
from ..scene.state import SceneState
from ..storage.folder import JobFolder
from ..storage.layouts import Layout
from ..tracer.shapes.base import Shape
from ..tracer.shapes.slab import HeightField
from .lighting import with_chosen_lights

Item = TypeVar("Item")


@dataclass(frozen=True)
class Bench:
    job: DesignJob
    rigs: Sequence[Rig]
    """One for each target."""
    pieces: Mapping[str, Piece]
    """The objects whose shape is free."""
    boxes: Mapping[str, Box]
    """Around the objects that are coloured or left as they are, facing whoever sees the colour."""
    onwards: Mapping[str, np.ndarray]
    """The way that the main light travels at each free object."""
    state: SceneState
    """With every piece unshaped."""

    @classmethod
    def load(
        cls,
        job: DesignJob,
        folder: JobFolder,
        warn: Callable[[str], None],
        layouts: Mapping[str, Layout] | None = None,
    ) -> Bench:
        """A piece that has one of the `layouts` keeps those faces, wherever the light now falls."""
        scene, rigs, layouts = Scene.load(job, folder), [], layouts or {}
        for target in job.targets:
            with naming(job, target):
                rigs.append(with_chosen_lights(Rig.of(scene, job, target), warn))
        first, colored = rigs[0], {free.object for free in job.free_colors()}
        meshes = {name: scene.assets.meshes[name].mesh() for name in first.pieces}
        middles = {name: Box.around(mesh.vertices).centre() for name, mesh in meshes.items()}
        onwards = {name: _onward(first, middle) for name, middle in middles.items()}
        with naming(job, job.targets[0]):
            pieces = {
                free.object: piece_of(
                    free, first, folder, onwards[free.object], layouts.get(free.object)
                )
                for free in job.free_shapes()
            }
        boxes, view = {}, job.targets[0].view
        for name in (name for name in first.pieces if name in colored or name not in pieces):
            towards = -onwards[name]
            if first.is_photograph and isinstance(view, InCamera):
                towards = normalized(view.position - middles[name])
            boxes[name] = facing_box(meshes[name], towards)
        forms = {name: piece.form(piece.unshaped()) for name, piece in pieces.items()}
        for name in {free.object for free in job.free if isinstance(free, AsItIs)} - colored:
            if name not in forms and (form := finished_form(scene, name, boxes[name], job)):
                forms[name] = form
        return cls(job, rigs, pieces, boxes, onwards, scene.state.formed(forms))

    @property
    def scene(self) -> Scene:
        return self.rigs[0].scene

    def faces(self) -> list[Face]:
        """Those of all pieces, in the order that a fit keeps them in."""
        return [face for piece in self.pieces.values() for face in piece.faces]

    def by_piece(self, items: Sequence[Item]) -> dict[str, list[Item]]:
        """`items` has one for each face."""
        each = iter(items)
        return {name: [next(each) for _ in piece.faces] for name, piece in self.pieces.items()}

    def shaped(self, fields: Sequence[HeightField]) -> SceneState:
        """With a field for each face."""
        pairs = self.by_piece(fields).items()
        return self.state.formed({name: self.pieces[name].form(each) for name, each in pairs})

    def reshaped(self, state: SceneState, fields: Sequence[HeightField]) -> SceneState:
        """A state whose faces differ little from these. It reads nothing from the device."""
        pairs = self.by_piece(fields).items()
        return state.formed({name: state.forms[name].with_faces(each) for name, each in pairs})

    def face_shapes(self, state: SceneState) -> list[Shape]:
        """For each face, the shape that it is traced as."""
        pieces = self.pieces.items()
        return [s for name, piece in pieces for s in state.forms[name].shapes[: len(piece.faces)]]

    def material_of(self, name: str) -> Material:
        """The one that is shaped, or the first."""
        piece = self.pieces.get(name)
        return piece.material if piece else self.job.object_named(name).materials[0]


@contextmanager
def naming(job: DesignJob, target: Target) -> Iterator[None]:
    """Has an error say which picture it is about, if there are several."""
    try:
        yield
    except ReslrbError as error:
        which = f'For "{target.picture.name}": ' if len(job.targets) > 1 else ""
        raise ReslrbError(f"{which}{error}") from None


def _onward(rig: Rig, point: np.ndarray) -> np.ndarray:
    emitter = rig.scene.emitter(rig.lights_at(rig.scene.state)[0])
    incoming = emitter.towards(
        mi.Point3f(vector(point + rig.scene.from_job[:3, 3])), mi.Point2f(0.5)
    )
    return np.nan_to_num(incoming.direction.numpy()[:, 0]).astype(float)
