"""Which shapes and emitters have parameters that want a gradient."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from .world import World, is_on

GEOMETRY = {"vertex_positions", "vertex_normals", "to_world", "control_points", "grid"}


@dataclass(frozen=True)
class Freedom:
    bending: tuple[mi.Shape, ...]
    """Shapes whose parameters move the paths that meet them: the attached form."""
    tinting: tuple[mi.Shape, ...]
    """Shapes whose material is free: the detached form."""
    masked: tuple[mi.Shape, ...]
    """Shapes with a "mask" material, which alone puts the derivative of its odds in its weight."""
    emitting: bool

    @classmethod
    def of(cls, world: World) -> Freedom:
        bending = [slab.shape for slab in world.slabs if dr.grad_enabled(slab.heights)]
        tinting, masked = [], []
        for shape in [*world.scene.shapes(), *(body.shape for body in world.bodies)]:
            # An instance does not tell what it holds, so it may hold anything in the scene.
            is_instance = shape.class_name() == "Instance"
            params = mi.traverse(world.scene if is_instance else shape)
            attached = attached_keys(params)
            material = [key for key in attached if _is_material(key)]
            # A normal map, for one, turns specular rays.
            turns = any(params.flags(key) & mi.ParamFlags.Discontinuous for key in material) and (
                is_instance or mi.has_flag(shape.bsdf().flags(), mi.BSDFFlags.Delta)
            )
            if turns or any(key.rpartition(".")[2] in GEOMETRY for key in attached):
                bending.append(shape)
            if material:
                tinting.append(shape)
            if any(node.class_name() == "MaskBSDF" for node in params.hierarchy):
                masked.append(shape)
        emitting = any(attached_keys(mi.traverse(each)) for each in world.scene.emitters())
        return cls(tuple(bending), tuple(tinting), tuple(masked), emitting)

    def includes(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return is_on(hit, self.bending + self.tinting)


def attached_keys(params: mi.SceneParameters) -> list[str]:
    return [key for key, value in params.items() if dr.grad_enabled(value)]


def _is_material(key: str) -> bool:
    names = key.split(".")
    return names[-1] not in GEOMETRY and "emitter" not in names[:-1]
