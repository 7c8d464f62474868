"""Slabs as the scene recognises them, without a job."""

import numpy as np

from reslrb_core.job.description import FreeShape, SceneObject
from reslrb_core.job.materials import Glass, Metal
from reslrb_core.scene.blank import slab_of
from reslrb_core.scene.model import Model
from reslrb_core.storage.meshes import InstancedMesh

UP = np.array([0, 0, 1.0])


def blank_of(mesh, onward=UP, may_move=None, is_mirror=False, **free):
    may_move = np.ones(len(mesh.vertices), bool) if may_move is None else may_move
    piece = SceneObject("Piece", "", (Metal() if is_mirror else Glass(1.5),))
    model = Model.of(piece, InstancedMesh(mesh.vertices, mesh.faces), may_move, onward)
    return slab_of(FreeShape("Piece", **free), model, onward)
