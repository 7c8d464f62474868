"""Which shapes and emitters have parameters that want a gradient."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from .world import World

GEOMETRY = {"vertex_positions", "vertex_normals", "to_world", "control_points", "grid"}


@dataclass(frozen=True)
class Freedom:
    bending: tuple[mi.Shape, ...]
    """Shapes whose parameters move the paths that meet them: the attached form."""
    tinting: tuple[mi.Shape, ...]
    """Shapes whose material is free: the detached form."""
    emitting: bool

    @classmethod
    def of(cls, world: World) -> Freedom:
        bending = [slab.shape for slab in world.slabs if dr.grad_enabled(slab.heights)]
        tinting = []
        for shape in [*world.scene.shapes(), *(slab.shape for slab in world.slabs)]:
            bends, tints = _ways(shape, world.scene)
            bending += [shape] * bends
            tinting += [shape] * tints
        emitting = any(attached_flags(emitter) for emitter in world.scene.emitters())
        return cls(tuple(bending), tuple(tinting), emitting)


def attached_flags(node: mi.Object) -> dict[str, int]:
    """The `mi.ParamFlags` of every parameter under `node` that has gradients enabled."""
    params = mi.traverse(node)
    return {key: params.flags(key) for key, value in params.items() if dr.grad_enabled(value)}


def _ways(shape: mi.Shape, scene: mi.Scene) -> tuple[bool, bool]:
    """Whether the shape bends, and whether it tints."""
    if shape.class_name() == "Instance":
        # It does not tell what it holds, so it may hold anything that is attached.
        return (bool(attached_flags(scene)),) * 2
    attached = attached_flags(shape)
    material = [
        v for key, v in attached.items() if key not in GEOMETRY and not key.startswith("emitter.")
    ]
    # A normal map, for one, turns specular rays.
    turns = mi.has_flag(shape.bsdf().flags(), mi.BSDFFlags.Delta) and any(
        flags & mi.ParamFlags.Discontinuous for flags in material
    )
    return turns or shape.parameters_grad_enabled() or bool(GEOMETRY & set(attached)), bool(
        material
    )
