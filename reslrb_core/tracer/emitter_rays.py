"""Rays from Mitsuba's emitters, where its own would not do.

It starts no ray on a black texel, so a fit could never light one. For a free texture, half of the
rays start evenly. Its rays from an environment map or a sphere are wrong once that is turned.
"""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from .sampler import EmissionSample


class TexturedArea:
    def __init__(self, emitter: mi.Emitter) -> None:
        self.emitter = emitter

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        emitter, shape = self.emitter, self.emitter.get_shape()
        is_even, uniform = _halves(sample.primary)
        with dr.suspend_grad():
            bright, weight = emitter.sample_position(0.0, uniform)
            start = dr.select(is_even, _position_on(shape, uniform), bright)
            # Seen head-on from a unit away, a density by solid angle is one by area.
            viewer, way = dr.zeros(mi.Interaction3f), mi.DirectionSample3f(start)
            viewer.p, way.d, way.dist = start.p + start.n, -start.n, 1
            pdf = _mixed(shape.pdf_position(start), emitter.pdf_direction(viewer, way))

        wavelengths, spectral = _wavelengths(sample.choice)
        si = mi.SurfaceInteraction3f(start, wavelengths)
        si.wi = mi.warp.square_to_cosine_hemisphere(sample.secondary)
        power = dr.select(is_even | (weight > 0), emitter.eval(si) * spectral * dr.pi / pdf, 0)
        return si.spawn_ray(si.to_world(si.wi)), power


class Environment:
    def __init__(self, emitter: mi.Emitter, bounds: mi.ScalarBoundingBox3f, is_free: bool) -> None:
        self.emitter, self._is_free = emitter, is_free
        ball = bounds.bounding_sphere()
        self._centre, self._radius = mi.Point3f(ball.center), mi.Float(ball.radius * 1.001)
        dr.make_opaque(self._centre, self._radius)

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        si, (is_even, uniform) = dr.zeros(mi.SurfaceInteraction3f), _halves(sample.secondary)
        si.p, (si.wavelengths, spectral) = self._centre, _wavelengths(sample.choice)
        with dr.suspend_grad():
            way, _ = self.emitter.sample_direction(
                si, uniform if self._is_free else sample.secondary
            )
            is_valid, pdf = way.pdf > 0, way.pdf
            if self._is_free:
                way.d = dr.select(is_even, mi.warp.square_to_uniform_sphere(uniform), way.d)
                is_valid |= is_even
                pdf = _mixed(mi.Float(dr.inv_four_pi), self.emitter.pdf_direction(si, way))

        si.wi = -way.d
        aside = mi.warp.square_to_uniform_disk_concentric(sample.primary)
        origin = self._centre + mi.Frame3f(way.d).to_world(mi.Vector3f(*aside, 1)) * self._radius
        power = self.emitter.eval(si) * spectral * (dr.pi * self._radius**2 / pdf)
        return mi.Ray3f(origin, si.wi, 0.0, si.wavelengths), dr.select(is_valid, power, 0)


def from_sphere(shape: mi.ShapePtr, sample: EmissionSample, wavelengths: mi.Spectrum) -> mi.Ray3f:
    """Of a plain area light."""
    si = mi.SurfaceInteraction3f(_position_on(shape, sample.primary), wavelengths)
    return si.spawn_ray(si.to_world(mi.warp.square_to_cosine_hemisphere(sample.secondary)))


def is_sphere(shape: mi.Shape | mi.ShapePtr) -> mi.Bool:
    return shape.shape_type() == +mi.ShapeType.Sphere


def _position_on(shape: mi.Shape | mi.ShapePtr, uniform: mi.Point2f) -> mi.PositionSample3f:
    """Mitsuba turns the point on a sphere, but not its normal."""
    start = shape.sample_position(0.0, uniform)
    opposite = shape.sample_position(0.0, mi.Point2f(uniform.x + 0.5, 1 - uniform.y))
    side = dr.dot(start.n, mi.warp.square_to_uniform_sphere(uniform))
    start.n = dr.select(is_sphere(shape), dr.normalize(start.p - opposite.p) * side, start.n)
    return start


def _halves(uniform: mi.Point2f) -> tuple[mi.Bool, mi.Point2f]:
    """Which half of the square a sample is in, and its place there."""
    is_first = uniform.x < 0.5
    return is_first, mi.Point2f(2 * uniform.x - dr.select(is_first, 0, 1), uniform.y)


def _mixed(even: mi.Float, bright: mi.Float) -> mi.Float:
    """A texture that is all black has no density."""
    return (even + dr.select(bright > 0, bright, 0)) / 2


def _wavelengths(uniform: mi.Float) -> tuple[mi.Spectrum, mi.Spectrum]:
    if mi.is_spectral:
        return mi.sample_rgb_spectrum(mi.sample_shifted(uniform))
    return mi.Color0f(), mi.Spectrum(1)
