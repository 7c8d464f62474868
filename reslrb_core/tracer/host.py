"""Mitsuba scenes that one kernel may trace together.

An OptiX kernel has one shader binding table, and rays into a scene that has another become misses.
A scene that is given a host scene adds its shapes to the host's table, so all of ours share a host.
"""

from __future__ import annotations

import atexit
from collections.abc import Mapping
from functools import cache

import drjit as dr
import mitsuba as mi


def hosted_scene(meshes: Mapping[str, mi.Mesh]) -> mi.Scene:
    """Triangle meshes only: the host's pipeline can intersect no other shape."""
    content = {"type": "scene", "host": _host(mi.variant()), **meshes}
    if dr.backend_v(mi.Float) == dr.JitBackend.LLVM:
        # Or else a lattice's ray can slip through a vertex that it meets exactly.
        content["embree_use_robust_intersections"] = True
    # Merging shapes would lose their identities.
    return mi.load_dict(content, optimize=False)


@cache
def _host(variant: str) -> mi.Scene:
    # Mitsuba's own handler was registered earlier, and so shuts it down after this one has run.
    atexit.register(_host.cache_clear)
    triangle = mi.Mesh("host", 3, 1)
    corners = [0, 0, 0, 1, 0, 0, 0, 1, 0]
    mi.traverse(triangle).update({"vertex_positions": corners, "faces": [0, 1, 2]})
    return mi.load_dict({"type": "scene", "triangle": triangle})
