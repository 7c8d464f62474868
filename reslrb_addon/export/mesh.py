"""An evaluated object as triangles."""

import bpy
import numpy as np

from ...reslrb_core.fabricate.mesh import Mesh


def export_mesh(evaluated: bpy.types.Object) -> Mesh | None:
    """In the object's own coordinates. None if it has no faces."""
    mesh = evaluated.to_mesh()
    try:
        if mesh is None or not mesh.loop_triangles:
            return None
        vertices = np.empty((len(mesh.vertices), 3), np.float32)
        faces = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.vertices.foreach_get("co", vertices.ravel())
        mesh.loop_triangles.foreach_get("vertices", faces.ravel())
        return Mesh(vertices.astype(float), faces)
    finally:
        evaluated.to_mesh_clear()
