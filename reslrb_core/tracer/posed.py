"""Objects that move rigidly. Rays go into their own coordinates, so a move rebuilds no BVH."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import drjit as dr
import mitsuba as mi

from .branching import Result, either
from .scene import Scene, Surface, at_shapes, is_on
from .shapes.base import Shape

_TIE = 2e-6


@dataclass
class Rigid:
    """From an object's own coordinates to the world's. Opaque, so that a move compiles nothing."""

    rotation: mi.Matrix3f
    offset: mi.Vector3f

    def local(self, ray: mi.Ray3f) -> mi.Ray3f:
        local = mi.Ray3f(ray)
        local.o = mi.Point3f(self.rotation.T @ mi.Vector3f(ray.o - self.offset))
        local.d = mi.Vector3f(self.rotation.T @ ray.d)
        return local

    def surface(self, own: Surface, ray: mi.Ray3f) -> mi.SurfaceInteraction3f:
        """What `own` finds in the object's coordinates, in the world's."""
        si, turn = own(self.local(ray)), self.rotation
        si.p = mi.Point3f(turn @ mi.Vector3f(si.p) + self.offset)
        si.n = mi.Normal3f(turn @ mi.Vector3f(si.n))
        si.dp_du, si.dp_dv = turn @ si.dp_du, turn @ si.dp_dv
        frame = si.sh_frame
        si.sh_frame = mi.Frame3f(*(turn @ mi.Vector3f(v) for v in (frame.s, frame.t, frame.n)))
        return si


@dataclass(frozen=True)
class PosedShape:
    shape: Shape
    pose: Rigid

    @property
    def handle(self) -> mi.Shape:
        return self.shape.handle

    def intersect(self, ray: mi.Ray3f, active: mi.Bool) -> mi.PreliminaryIntersection3f:
        return self.shape.intersect(self.pose.local(ray), active)

    def surface(self, hit: mi.PreliminaryIntersection3f, ray: mi.Ray3f) -> mi.SurfaceInteraction3f:
        return self.pose.surface(partial(self.shape.surface, hit), ray)

    def is_attached(self) -> bool:
        return self.shape.is_attached()

    def moves(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return self.shape.moves(hit)


class Bvh:
    """Meshes that move as one, in their own coordinates."""

    def __init__(self, scene: mi.Scene) -> None:
        self.scene, box = scene, scene.bbox()
        padding = 1e-4 * dr.norm(box.extents())
        self._bounds = mi.BoundingBox3f(box.min - padding, box.max + padding)
        self._tie = mi.Float(_TIE * dr.norm(box.extents()))
        dr.make_opaque(self._bounds.min, self._bounds.max, self._tie)

    def nearer(
        self, ray: mi.Ray3f, hit: mi.PreliminaryIntersection3f, coherent: mi.Bool, active: mi.Bool
    ) -> mi.PreliminaryIntersection3f:
        """Its own hit, or the given one unless that is clearly further.

        A vessel's foot lies in the plane of its table, and rounding must not decide between them.
        """
        ray = mi.Ray3f(ray, dr.minimum(ray.maxt, hit.t * (1 - _TIE) - self._tie))
        active = active & self._is_near(ray)

        def query() -> mi.PreliminaryIntersection3f:
            own = self.scene.ray_intersect_preliminary(ray, coherent=coherent, active=active)
            return dr.select(own.is_valid(), own, hit)

        return either(active, query, hit)

    def blocks(self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool) -> mi.Bool:
        return self.scene.ray_test(ray, coherent, active & self._is_near(ray))

    def _is_near(self, ray: mi.Ray3f) -> mi.Bool:
        meets, enters, leaves = self._bounds.ray_intersect(ray)
        return meets & (enters < ray.maxt) & (leaves > 0)


@dataclass(frozen=True)
class PosedMeshes:
    """Takes the place of a Mitsuba scene where the tracer asks what that holds."""

    members: Sequence[tuple[Bvh, Rigid]]

    def shapes(self) -> list[mi.Shape]:
        return [shape for bvh, _ in self.members for shape in bvh.scene.shapes()]

    def emitters(self) -> list[mi.Emitter]:
        return []


class PosedScene(Scene):
    """All its meshes share one branch of a kernel, however many poses they have."""

    def __init__(self, members: Sequence[tuple[Bvh, Rigid]], shapes: Iterable[Shape] = ()) -> None:
        self.static, self.shapes = PosedMeshes(members), tuple(shapes)

    def intersect(
        self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool
    ) -> mi.PreliminaryIntersection3f:
        nearest = dr.zeros(mi.PreliminaryIntersection3f)
        nearest.t = mi.Float(dr.inf)
        for shape in self.shapes:
            hit = shape.intersect(ray, active)
            nearest = dr.select(hit.t < nearest.t, hit, nearest)
        for bvh, pose in self.static.members:
            nearest = bvh.nearer(pose.local(ray), nearest, coherent, active)
        return nearest

    def is_blocked(self, ray: mi.Ray3f, coherent: mi.Bool, active: mi.Bool) -> mi.Bool:
        blocked = mi.Bool(False)
        for shape in self.shapes:
            blocked |= shape.intersect(ray, active).is_valid()
        for bvh, pose in self.static.members:
            blocked |= bvh.blocks(pose.local(ray), coherent, active & ~blocked)
        return blocked

    def at_surface(
        self,
        hit: mi.PreliminaryIntersection3f,
        active: mi.Bool,
        compute: Callable[[Surface], Result],
        otherwise: Result,
    ) -> Result:
        result, active = at_shapes(self.shapes, hit, active, compute, otherwise)
        if not self.static.members:
            return result
        return either(active, partial(compute, partial(self.mesh_surface, hit)), result)

    def mesh_surface(
        self, hit: mi.PreliminaryIntersection3f, ray: mi.Ray3f
    ) -> mi.SurfaceInteraction3f:
        """The geometry of a hit on one of the meshes."""
        *others, (_, pose) = self.static.members
        for bvh, own in others:
            pose = dr.select(is_on(hit, bvh.scene.shapes()), own, pose)
        return pose.surface(hit.compute_surface_interaction, ray)
