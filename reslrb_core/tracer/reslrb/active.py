"""Which shapes and emitters have parameters that want a gradient."""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from ..scene import Scene, is_on

GEOMETRY = {"vertex_positions", "vertex_normals", "to_world", "control_points", "grid"}


@dataclass(frozen=True)
class ActiveParams:
    attached: tuple[mi.Shape, ...]
    """Shapes whose parameters move the paths that meet them: the attached form."""
    detached: tuple[mi.Shape, ...]
    """Shapes whose material is free: the detached form."""
    masked: tuple[mi.Shape, ...]
    """Shapes with a "mask" material, which alone puts the derivative of its pdf in its weight."""
    emitting: bool

    @classmethod
    def of(cls, scene: Scene) -> ActiveParams:
        attached = [slab.shape for slab in scene.slabs if dr.grad_enabled(slab.heights)]
        detached, masked = [], []
        for shape in [*scene.static.shapes(), *(body.shape for body in scene.bodies)]:
            # An instance does not tell what it holds, so it may hold anything in the scene.
            is_instance = shape.class_name() == "Instance"
            params = mi.traverse(scene.static if is_instance else shape)
            keys = attached_keys(params)
            material = [key for key in keys if _is_material(key)]
            # A normal map, for one, turns specular rays.
            turns = any(params.flags(key) & mi.ParamFlags.Discontinuous for key in material) and (
                is_instance or mi.has_flag(shape.bsdf().flags(), mi.BSDFFlags.Delta)
            )
            if turns or any(key.rpartition(".")[2] in GEOMETRY for key in keys):
                attached.append(shape)
            if material:
                detached.append(shape)
            if any(node.class_name() == "MaskBSDF" for node in params.hierarchy):
                masked.append(shape)
        emitting = any(attached_keys(mi.traverse(each)) for each in scene.static.emitters())
        return cls(tuple(attached), tuple(detached), tuple(masked), emitting)

    def includes(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return is_on(hit, self.attached + self.detached)


def attached_keys(params: mi.SceneParameters) -> list[str]:
    return [key for key, value in params.items() if dr.grad_enabled(value)]


def _is_material(key: str) -> bool:
    names = key.split(".")
    return names[-1] not in GEOMETRY and "emitter" not in names[:-1]
