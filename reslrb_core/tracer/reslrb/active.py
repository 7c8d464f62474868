"""Which shapes and emitters have parameters that want a gradient."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import drjit as dr
import mitsuba as mi

from ..scene import Scene, is_on

GEOMETRY = {"vertex_positions", "vertex_normals", "to_world", "control_points", "grid"}
_POSE = {"position", "to_world", "cutoff_angle", "beam_width"}

HitTest = Callable[[mi.PreliminaryIntersection3f], mi.Bool]


@dataclass(frozen=True)
class ActiveParams:
    attached: tuple[HitTest, ...]
    """For each shape whose parameters move paths (the attached form), the hits that they move."""
    detached: tuple[mi.Shape, ...]
    """Shapes whose material is free: the detached form."""
    masked: tuple[mi.Shape, ...]
    """Shapes with a "mask" material, which alone puts the derivative of its pdf in its weight."""
    emitting: bool
    absorbing: bool = True
    """Whether the volumes' coefficients get their gradient, where they are attached."""
    lamps_move: bool = False
    """Whether an emitter's pose is free. The source must then be a `MovingSource`."""

    @classmethod
    def of(cls, scene: Scene) -> ActiveParams:
        attached: list[HitTest] = [shape.moves for shape in scene.shapes if shape.is_attached()]
        detached, masked = [], []
        for shape in [*scene.static.shapes(), *(each.handle for each in scene.shapes)]:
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
                attached.append(partial(is_on, shapes=[shape]))
            if material:
                detached.append(shape)
            if any(node.class_name() == "MaskBSDF" for node in params.hierarchy):
                masked.append(shape)
        emitters = scene.static.emitters()
        lamps_move = any(map(is_moving, emitters))
        emitting = lamps_move or any(attached_keys(mi.traverse(each)) for each in emitters)
        return cls(tuple(attached), tuple(detached), tuple(masked), emitting, lamps_move=lamps_move)

    @property
    def has_pivots(self) -> bool:
        """Whether any parameter moves paths."""
        return bool(self.attached) or self.lamps_move

    def one_shape_at_a_time(self) -> list[ActiveParams]:
        """Parts whose gradients sum to the whole, each with one attached shape where it can."""
        if self.detached:
            # Each part that met a free material would add its gradient again.
            return [self]
        bare = replace(self, emitting=False, absorbing=False, lamps_move=False)
        others = (replace(bare, attached=(each,)) for each in self.attached[1:])
        return [replace(self, attached=self.attached[:1]), *others]

    def moves(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        found = mi.Bool(False)
        for test in self.attached:
            found |= test(hit)
        return found

    def includes(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return self.moves(hit) | is_on(hit, self.detached)


def attached_keys(params: mi.SceneParameters) -> list[str]:
    return [key for key, value in params.items() if dr.grad_enabled(value)]


def is_moving(emitter: mi.Emitter) -> bool:
    """Whether the pose of a lamp is attached, or the geometry of its shape."""
    if emitter.is_environment():
        return False
    shape = emitter.get_shape()
    keys = attached_keys(mi.traverse(emitter if shape is None else shape))
    return any(key in GEOMETRY | _POSE for key in keys)


def _is_material(key: str) -> bool:
    names = key.split(".")
    return names[-1] not in GEOMETRY and "emitter" not in names[:-1]
