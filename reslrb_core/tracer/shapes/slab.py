"""A solid with a flat back, upright sides and a height field for a face, traced without a BVH."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from .base import set_normal

# Primitive indices: the six planes of the bounding box come first, as 2 * axis + side.
_FIRST_FACET = 6
_NUDGE_CELLS = 1e-3
_TINY = 1e-20


@dataclass(frozen=True)
class HeightField:
    """Samples of a surface on an even grid, by [y, x].

    Each cell is two flat facets, split from its (0, 0) corner to its (1, 1) corner. Rays hit the
    facets, and the slopes are interpolated over them, as a mesh's vertex normals are.
    """

    heights: mi.TensorXf
    """All positive."""
    points: mi.Float
    """A packet for each: the height, the slopes along x and along y, and a zero."""
    faceting: float
    """How much of each facet's own slope shows, from 0 to 1."""

    @classmethod
    def of(
        cls, heights: mi.TensorXf, slopes: Sequence[mi.TensorXf], faceting: float = 0
    ) -> HeightField:
        """Gradients reach those of the tensors that are attached."""
        points = dr.ravel(mi.Vector4f(heights.array, *(each.array for each in slopes), 0))
        field = cls(dr.detach(heights), points, faceting)
        dr.eval(field)
        return field

    @classmethod
    def of_facets(cls, heights: mi.TensorXf) -> HeightField:
        return cls.of(heights, [dr.zeros(mi.TensorXf, heights.shape)] * 2, faceting=1)


@dataclass(frozen=True)
class SlabFrame:
    """All of a slab but its face. It spans +-size/2 in x and y of its own coordinates."""

    size: tuple[float, float]
    handle: mi.Shape
    to_world: mi.Transform4f
    to_local: mi.Transform4f

    @classmethod
    def of(
        cls, size: tuple[float, float], bsdf: mi.BSDF, to_world: mi.ScalarTransform4f
    ) -> SlabFrame:
        # Never intersected: it gives hits on the slab an identity and a material, like any other.
        handle = mi.load_dict({"type": "sphere", "bsdf": bsdf})
        there, back = mi.Transform4f(to_world), mi.Transform4f(to_world.inverse())
        dr.make_opaque(there, back)
        return cls(size, handle, there, back)


class Slab:
    """From z = 0 up to the face. With `inside`, it is only the face, where that is positive."""

    def __init__(self, frame: SlabFrame, face: HeightField, inside: mi.Float | None = None) -> None:
        self._frame, self.handle, self._size = frame, frame.handle, mi.Vector2f(frame.size)
        self._to_world, self._to_local = frame.to_world, frame.to_local
        self._face, self._inside, self._faceting = face, inside, mi.Float(face.faceting)
        rows, columns = face.heights.shape
        self._stride = mi.UInt32(columns)
        self._cells = mi.Vector2f(columns - 1, rows - 1)
        self._density = self._cells / self._size
        dr.make_opaque(self._size, self._faceting, self._stride, self._cells, self._density)
        z = face.heights
        self._top = dr.max(z.array) * (1 + 1e-5)
        steepest_x = dr.max(dr.abs((z[:, 1:] - z[:, :-1]).array))
        steepest_y = dr.max(dr.abs((z[1:] - z[:-1]).array))
        self._steepest = mi.Vector2f(steepest_x, steepest_y)
        dr.make_opaque(self._top, self._steepest)

    def with_face(self, face: HeightField) -> Slab:
        """The new face must have the same grid, if only a part of it is `inside`."""
        return Slab(self._frame, face, self._inside)

    def is_attached(self) -> bool:
        return dr.grad_enabled(self._face.points)

    def moves(self, hit: mi.PreliminaryIntersection3f) -> mi.Bool:
        return (hit.shape == mi.ShapePtr(self.handle)) & (hit.prim_index >= _FIRST_FACET)

    def intersect(self, ray: mi.Ray3f, active: mi.Bool) -> mi.PreliminaryIntersection3f:
        is_solid = self._inside is None
        origin, direction = self._to_local @ ray.o, self._to_local @ ray.d
        start = mi.Vector3f(*self._to_grid(origin), origin.z)
        speed = mi.Vector3f(*(direction.xy * self._density), direction.z)
        speed = dr.select(dr.abs(speed) < _TINY, _TINY, speed)

        low, high = -start / speed, (mi.Vector3f(*self._cells, self._top) - start) / speed
        entries, exits = dr.minimum(low, high), dr.maximum(low, high)
        entry, leave = dr.max(entries), dr.min(exits)
        begin = dr.maximum(entry, 0)
        active = active & (begin < leave)

        distance, facet, inside = self._march(
            dr.fma(speed, begin, start), speed, leave - begin, (entry > 0) & is_solid, active
        )
        inside &= is_solid
        enters, crosses = inside & (entry > 0), facet >= _FIRST_FACET
        wall = dr.select(
            enters, _plane(entries == entry, speed < 0), _plane(exits == leave, speed > 0)
        )

        hit = dr.zeros(mi.PreliminaryIntersection3f)
        t = dr.select(enters, entry, dr.select(crosses, begin + distance, leave))
        hit.valid = active & (inside | crosses) & (t <= ray.maxt)
        hit.t = dr.select(hit.valid, t, dr.inf)
        hit.prim_index = dr.select(crosses, facet, wall)
        hit.shape = dr.select(hit.valid, mi.ShapePtr(self.handle), dr.zeros(mi.ShapePtr))
        return hit

    def surface(self, hit: mi.PreliminaryIntersection3f, ray: mi.Ray3f) -> mi.SurfaceInteraction3f:
        origin, direction = self._to_local @ ray.o, self._to_local @ ray.d
        on_face = hit.prim_index >= _FIRST_FACET
        cell, upper = (hit.prim_index - _FIRST_FACET) >> 1, (hit.prim_index & 1) == 1
        first, (along_x, along_y) = self._facet(
            self._face.points, cell, upper, on_face, mi.Vector4f
        )
        height, slope = first.x, mi.Vector2f(along_x.x, along_y.x)
        row = mi.UInt32((mi.Float(cell) + 0.5) / mi.Float(self._stride))
        corner = (mi.Vector2f(cell - row * self._stride, row) - self._cells / 2) / self._density

        axis, sign = hit.prim_index >> 1, dr.select(upper, 1.0, -1.0)
        wall_normal = mi.Vector3f([dr.select(axis == i, sign, 0) for i in range(3)])
        wall_point = wall_normal * mi.Vector3f(*self._size, 0) / 2
        face_normal = dr.normalize(mi.Vector3f(*(-slope * self._density), 1))
        normal = dr.select(on_face, face_normal, wall_normal)
        anchor = dr.select(on_face, mi.Vector3f(*corner, height), wall_point)

        t = dr.dot(anchor - origin, normal) / dr.dot(direction, normal)
        point = dr.fma(direction, t, origin)
        # After a long flight, rounding leaves the point further off the plane than a ray's offset.
        point -= dr.detach(normal * dr.dot(point - anchor, normal))

        within = (point.xy - corner) * self._density
        smooth = mi.Vector2f((first + along_x * within.x + along_y * within.y).yz)
        slope = dr.lerp(smooth, slope * self._density, self._faceting)
        normal = dr.select(on_face, dr.normalize(mi.Vector3f(*-slope, 1)), normal)

        si = dr.zeros(mi.SurfaceInteraction3f)
        si.t, si.p, si.shape = t, self._to_world @ mi.Point3f(point), hit.shape
        si.uv = mi.Point2f(point.xy) / self._size + 0.5
        set_normal(si, self._to_world @ normal, ray)
        si.time, si.wavelengths = ray.time, ray.wavelengths
        return si

    def _to_grid(self, point: mi.Point3f) -> mi.Vector2f:
        return dr.fma(mi.Vector2f(point.xy), self._density, self._cells / 2)

    def _facet(
        self, grid: mi.Float, cell: mi.UInt32, upper: mi.Bool, active: mi.Bool, kind: type
    ) -> tuple[dr.ArrayBase, tuple[dr.ArrayBase, dr.ArrayBase]]:
        """A facet's value at its cell's first corner, and its rise per cell along x and y."""
        first, middle, last = (
            dr.gather(kind, grid, cell + offset, active)
            for offset in (0, dr.select(upper, self._stride, 1), self._stride + 1)
        )
        early, late = middle - first, last - middle
        return first, (dr.select(upper, late, early), dr.select(upper, early, late))

    def _march(
        self,
        start: mi.Vector3f,
        speed: mi.Vector3f,
        length: mi.Float,
        from_outside: mi.Bool,
        active: mi.Bool,
    ) -> tuple[mi.Float, mi.UInt32, mi.Bool]:
        """The first crossing of the face: distance, facet (or 0), and whether the start is below.

        The steepest slope bounds how fast a ray can close on the face, so most rays need one step.
        """
        across = dr.abs(speed.xy)
        climb = dr.dot(across, self._steepest)
        nudge = _NUDGE_CELLS / dr.max(across)
        diagonal = speed.y - speed.x

        def step(
            active: mi.Bool, t: mi.Float, facet: mi.UInt32, below: mi.Bool
        ) -> tuple[mi.Bool, mi.Float, mi.UInt32, mi.Bool]:
            point = dr.fma(speed, t, start)
            corner = dr.clip(dr.floor(point.xy), 0, self._cells - 1)
            within = point.xy - corner
            upper = within.y > within.x
            cell = mi.UInt32(mi.Int32(corner.y)) * self._stride + mi.UInt32(mi.Int32(corner.x))
            height, slope = self._facet(self._face.heights.array, cell, upper, active, mi.Float)
            slope = mi.Vector2f(slope)
            gap = point.z - height - dr.dot(slope, within)
            below = dr.select(t == 0, gap < 0, below)
            side = dr.select(below, -1.0, 1.0)

            to_plane = gap / (dr.dot(slope, speed.xy) - speed.z)
            to_edge = dr.min((dr.select(speed.xy > 0, 1.0, 0.0) - within) / speed.xy)
            to_diagonal = (within.x - within.y) / diagonal
            to_edge = dr.select(
                upper == (diagonal < 0), dr.fmin(to_edge, dr.abs(to_diagonal)), to_edge
            )
            # The facet also serves the nudge, which for a nearly upright ray is a long way.
            to_edge = dr.maximum(to_edge, 0) + nudge
            overshot = side * gap < 0
            found = overshot | ((to_plane >= 0) & (to_plane <= dr.minimum(to_edge, length - t)))
            through_wall = below & from_outside
            found &= ~through_wall
            if self._inside is not None:
                value, rise = self._facet(self._inside, cell, upper, active & found, mi.Float)
                crossing = dr.fma(speed.xy, dr.select(overshot, 0, to_plane), within)
                is_cut_away = found & (value + dr.dot(mi.Vector2f(rise), crossing) <= 0)
                found, below = found & ~is_cut_away, below ^ is_cut_away

            closing = climb - side * speed.z
            clear = dr.select(closing > 0, side * gap / closing, dr.inf)
            onward = dr.maximum(clear, to_edge)
            t += dr.select(found, dr.select(overshot, 0, to_plane), dr.maximum(onward, t * 1e-6))
            facet = dr.select(found, 2 * cell + dr.select(upper, 1, 0) + _FIRST_FACET, 0)
            return ~found & ~through_wall & (t < length), t, facet, below

        state = (mi.Bool(active), mi.Float(0), mi.UInt32(0), mi.Bool(False))
        _, t, facet, below = dr.while_loop(state, lambda active, *_: active, step, mode="symbolic")
        return t, facet, below


def _plane(is_axis: mi.Bool, is_high: mi.Bool) -> mi.UInt32:
    planes = [dr.select(is_high[axis], mi.UInt32(2 * axis + 1), 2 * axis) for axis in range(3)]
    return dr.select(is_axis[2], planes[2], dr.select(is_axis[1], planes[1], planes[0]))
