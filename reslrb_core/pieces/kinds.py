"""Which kind of piece an object is. No other module asks."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving
from ..geometry.relief import Relief
from ..job.description import DesignJob, FreeShape
from ..job.materials import Glass, Metal
from ..scene.boxes import Box
from ..scene.rig import Rig
from ..scene.scene import Scene
from ..scene.state import Form
from ..storage import files
from ..storage.folder import JobFolder
from ..storage.layouts import Layout
from ..tracer.posed import PosedScene
from ..tracer.shapes.edges import dark_shape
from .base import Piece
from .contribution import Contribution
from .finishing import finished
from .model import Model, smooth_shape
from .outline import OutlinePiece
from .patch import PatchPiece, most_relief_of
from .patch_choice import patches_in, patches_of
from .recognition import facing_box, slab_of
from .rest_surface import heights_under
from .slab import SlabFace, SlabPiece, with_edges

__all__ = ["facing_box", "finished_form", "piece_of"]


def piece_of(
    free: FreeShape, rig: Rig, folder: JobFolder, onward: np.ndarray, layout: Layout | None = None
) -> Piece:
    """`onward` is the way that the rig's light travels there."""
    scene, job, stored = rig.scene, rig.job, rig.scene.assets.meshes[free.object]
    may_move = _may_move(free, len(stored.vertices) * len(stored.poses), folder)
    model = Model.of(job.object_named(free.object), stored, may_move, onward)
    if layout and layout.is_displaced():
        return _patch_piece(free, model, rig, layout)
    slab = layout.blank if layout else slab_of(free, model, onward)
    if slab is None or (not layout and _holds_receiver(rig, model, slab.reliefs[0])):
        return _patch_piece(free, model, rig)
    if isinstance(slab, Carving):
        return OutlinePiece(scene, model, slab, free, job)
    return SlabPiece(scene, model, [SlabFace(slab, free, job)], job.dark_edges)


def finished_form(scene: Scene, name: str, box: Box, job: DesignJob) -> Form | None:
    """Somebody else's piece, polished on the side that we would have shaped.

    Its `box` faces the light. None if it is not wholly of one plain glass or metal.
    """
    material, *others = scene.assets.objects[name].materials
    if others or not isinstance(material, Glass | Metal) or material.texture:
        return None
    box, mesh = box.posed(scene.to_own(name)), scene.assets.meshes[name].mesh()
    axes = box.axes * np.array([[-1], [1], [-1]] if isinstance(material, Glass) else 1)
    bsdf = scene.polished_bsdf(name, material)
    shape = finished(mesh.transformed(scene.to_own(name)), bsdf, axes, job.polish)
    return with_edges(Form(material, (shape,), box), dark_shape() if job.dark_edges else None)


def _patch_piece(free: FreeShape, model: Model, rig: Rig, layout: Layout | None = None) -> Piece:
    scene, to_own = rig.scene, rig.scene.to_own(model.name)
    bsdf = scene.polished_bsdf(model.name, model.material)
    glass = smooth_shape(*model.corners(model.is_optic), bsdf, to_own)
    box = Box.around(model.mesh.transformed(to_own).vertices).grown(0.01)
    modelled = Form(model.material, (glass,), box)
    if layout:
        patches = patches_in(layout, free, model)
    else:
        found = Contribution.of(model, modelled, rig)
        patches = patches_of(free, model, found, 2 * most_relief_of(model, rig.job))
    others = scene.geometry(scene.state.formed({model.name: replace(modelled, shapes=())}))
    return PatchPiece(scene, model, patches, rig.job, (PosedScene((), [glass]), others))


def _holds_receiver(rig: Rig, model: Model, slab: Relief) -> bool:
    """Whether a receiver lies within the slab, as a pool's floor lies within a box of water."""
    if not isinstance(model.material, Glass):
        return False
    thickness, to_slab = slab.heights.max(), np.linalg.inv(slab.to_world)
    middle = Relief((slab.size[0] / 2, slab.size[1] / 2), np.full((3, 3), thickness), np.eye(4))
    receivers = (rig.scene.assets.meshes[n].mesh() for n in set(rig.job.receivers()) - {model.name})
    return any((heights_under(each.transformed(to_slab), middle) > 0).all() for each in receivers)


def _may_move(free: FreeShape, vertices: int, folder: JobFolder) -> np.ndarray:
    if free.group is None:
        return np.ones(vertices, bool)
    path = folder.input_file(free.group.file)
    weights = files.read_arrays(path, "weights")["weights"]
    if weights.shape != (vertices,):
        raise files.damaged(path)
    if not (weights > 0).any():
        raise ReslrbError(
            f'The vertex group "{free.group.name}" of "{free.object}" is empty. '
            "Assign to it the vertices that may move."
        )
    return np.asarray(weights > 0)
