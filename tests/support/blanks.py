"""Slabs as the scene recognises them, without a job."""

from types import SimpleNamespace

import mitsuba as mi
import numpy as np

from reslrb_core.job.description import FreeShape, SceneObject
from reslrb_core.job.limits import NO_LIMITS
from reslrb_core.job.materials import Glass, Metal
from reslrb_core.pieces.model import Model
from reslrb_core.pieces.outline import OutlinePiece
from reslrb_core.pieces.recognition import slab_of
from reslrb_core.storage.meshes import InstancedMesh

UP = np.array([0, 0, 1.0])


def model_of(mesh, onward, may_move, is_mirror):
    may_move = np.ones(len(mesh.vertices), bool) if may_move is None else may_move
    piece = SceneObject("Piece", "", (Metal() if is_mirror else Glass(1.5),))
    return Model.of(piece, InstancedMesh(mesh.vertices, mesh.faces), may_move, onward)


def blank_of(mesh, onward=UP, may_move=None, is_mirror=False, **free):
    return slab_of(FreeShape("Piece", **free), model_of(mesh, onward, may_move, is_mirror), onward)


def piece_of(mesh, may_move=None, onward=UP, is_mirror=False, **free):
    """A slab with an outline, in the mesh's own coordinates."""
    model, free = model_of(mesh, onward, may_move, is_mirror), FreeShape("Piece", **free)
    glass = mi.load_dict({"type": "dielectric"})
    scene = SimpleNamespace(to_own=lambda _: np.eye(4), polished_bsdf=lambda *_: glass)
    job = SimpleNamespace(
        limits=NO_LIMITS, quality="draft", polish=0.2, keeps_look=False, dark_edges=False
    )
    return OutlinePiece(scene, model, slab_of(free, model, onward), free, job)
