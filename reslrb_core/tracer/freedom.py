"""Which shapes have parameters that want a gradient."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from .world import World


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
            material = attached_flags(shape.bsdf())
            if material:
                tinting.append(shape)
            if shape.parameters_grad_enabled():
                bending.append(shape)
        emitting = any(attached_flags(emitter) for emitter in world.scene.emitters())
        return cls(tuple(bending), tuple(tinting), emitting)


def attached_flags(node: mi.Object) -> dict[str, int]:
    """The `mi.ParamFlags` of every parameter under `node` that has gradients enabled."""
    params = mi.traverse(node)
    return {key: params.flags(key) for key, value in params.items() if dr.grad_enabled(value)}
