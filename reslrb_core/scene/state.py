"""All that may change in a scene. A step, a tolerance and a drag each map one state to another."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.lights import Light
from ..job.materials import Glass, Metal
from ..tracer.posed import Rigid
from ..tracer.shapes.base import Shape
from ..tracer.shapes.slab import HeightField, Slab
from .boxes import Box
from .dispersion import Index
from .tint import Tint


@dataclass(frozen=True)
class Pose:
    """From an object's own coordinates to the scene's."""

    matrix: np.ndarray
    rigid: Rigid
    """The same, on the device."""

    @classmethod
    def of(cls, matrix: np.ndarray) -> Pose:
        rigid = Rigid(mi.Matrix3f(matrix[:3, :3].tolist()), mi.Vector3f(matrix[:3, 3].tolist()))
        dr.make_opaque(rigid)
        return cls(matrix, rigid)


@dataclass(frozen=True)
class Form:
    """Shapes that stand in for an object's faces of one material, in its own coordinates."""

    material: Glass | Metal
    shapes: tuple[Shape, ...]
    """Those of its free faces come first."""
    box: Box

    def with_faces(self, faces: Sequence[HeightField]) -> Form:
        """For faces that differ little from its own. It reads nothing from the device."""
        slabs = cast(Sequence[Slab], self.shapes)
        changed = (slab.with_face(face) for slab, face in zip(slabs, faces, strict=False))
        return replace(self, shapes=(*changed, *self.shapes[len(faces) :]))


@dataclass(frozen=True)
class SceneState:
    """Each mapping is by the name of an object, or of a light."""

    poses: Mapping[str | None, Pose]
    """None stands for all the objects that cannot move on their own."""
    lights: Mapping[str, Light]
    forms: Mapping[str, Form] = field(default_factory=dict)
    """An object that has none is traced as it was modelled."""
    tints: Mapping[str, Tint] = field(default_factory=dict)
    """A free colour that has none is white."""
    indices: Mapping[str, Index] = field(default_factory=dict)
    """They take the place of those of an object's glass."""
    wavelength: float | None = None
    """In nanometres. None is the whole spectrum."""

    def moved(self, name: str, motion: np.ndarray) -> SceneState:
        """By a rigid 4 x 4 matrix, in the scene's coordinates."""
        return replace(self, poses={**self.poses, name: Pose.of(motion @ self.poses[name].matrix)})

    def lit(self, light: Light) -> SceneState:
        """With this light in the place of the one that has its name."""
        return replace(self, lights={**self.lights, light.name: light})

    def formed(self, forms: Mapping[str, Form]) -> SceneState:
        return replace(self, forms={**self.forms, **forms})
