"""Giving a scene's tangents to all that Mitsuba derives from its parameters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import drjit as dr
import mitsuba as mi

from ..tracer.reslrb.active import attached_keys


@contextmanager
def fresh_tangents(params: mi.SceneParameters) -> Iterator[None]:
    """Within it, each attached parameter is a new variable with the old one's tangent.

    A kernel cannot follow edges of the graph that are older than itself, and `dr.forward` has
    already cleared the tangents of some derived values, such as a sphere's radius.
    """
    keys = attached_keys(params)
    meshes = (key.removesuffix("positions") for key in keys if key.endswith("vertex_positions"))
    normals = [f"{mesh}normals" for mesh in meshes if dr.width(params[f"{mesh}normals"])]
    old = {key: dr.copy(params[key]) for key in (*keys, *normals)}
    new = dr.detach(old)
    dr.enable_grad(new)
    dr.set_grad(new, dr.grad(old))
    # New positions give a mesh new normals. Those stand, unless the old ones were not derived so.
    params.update({key: value for key, value in new.items() if key not in normals})
    params.update({key: new[key] for key in normals if _are_given(old[key], params[key])})
    dr.enqueue(dr.ADMode.Forward, new)
    dr.traverse(dr.ADMode.Forward, flags=dr.ADFlag.ClearEdges)
    try:
        yield
    finally:
        params.update(old)


def _are_given(normals: mi.Float, derived: mi.Float) -> bool:
    return bool(dr.any(dr.grad(normals) != 0)) or not dr.allclose(normals, derived, atol=1e-4)
