"""The upper or the lower face of a solid, as a surface on which the sides of an outline end."""

import numpy as np

from ...geometry.mesh import moved
from ...geometry.plate import on_relief
from ...geometry.relief import Relief
from ...geometry.spline import Spline, control_places, through
from .entities import Entities, listed
from .sides import Curved


class FlatFace:
    looks_up, spacing = True, np.inf

    def __init__(self, entities: Entities, height: float) -> None:
        self._entities, self._height = entities, height
        self.surface = entities.new("PLANE", entities.axes((0, 0, height), (0, 0, 1), (1, 0, 0)))

    def lifted(self, plan: np.ndarray) -> np.ndarray:
        return np.column_stack([plan, np.full(len(plan), self._height)])

    def curve(self, side: Curved) -> str:
        return side.curve(self._entities, self._height)


class ShapedFace:
    def __init__(self, entities: Entities, relief: Relief, share: float) -> None:
        self._entities, self._relief = entities, relief
        self._spline = Spline.fitted_to(relief.heights.astype(float), share)
        heights = self._spline.heights
        y, x = (
            (control_places(count) - 0.5) * side
            for count, side in zip(heights.shape, relief.size[::-1], strict=True)
        )
        controls = moved(np.stack([*np.meshgrid(x, y), heights], axis=-1), relief.to_world)
        self.surface = entities.surface(controls)
        self.looks_up = bool(relief.to_world[2, 2] > 0)
        self.spacing = float(np.divide(relief.size[::-1], heights.shape).min())
        """Of its control points."""
        self._context = entities.add(
            "(GEOMETRIC_REPRESENTATION_CONTEXT(2)PARAMETRIC_REPRESENTATION_CONTEXT()"
            "REPRESENTATION_CONTEXT('',''))"
        )

    def lifted(self, plan: np.ndarray) -> np.ndarray:
        heights = self._spline.at(on_relief(self._relief, plan))
        to_world = self._relief.to_world
        return np.column_stack([plan, to_world[2, 3] + to_world[2, 2] * heights])

    def curve(self, side: Curved) -> str:
        """In space and in the surface's parameters, which spares a reader the projection."""
        entities, controls = self._entities, through(self.lifted(side.plan))
        flat = entities.curve(on_relief(self._relief, controls[:, :2]))
        flat = entities.new("DEFINITIONAL_REPRESENTATION", listed([flat]), self._context)
        on_surface = listed([entities.new("PCURVE", self.surface, flat)])
        return entities.new("SURFACE_CURVE", entities.curve(controls), on_surface, ".CURVE_3D.")


Face = FlatFace | ShapedFace


def face_of(entities: Entities, face: Relief | float, share: float) -> Face:
    if isinstance(face, Relief):
        return ShapedFace(entities, face, share)
    return FlatFace(entities, face)
