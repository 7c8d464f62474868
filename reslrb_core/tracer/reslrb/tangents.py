"""How a path bends when one of its vertices, the pivot, is disturbed.

With the incoming ray fixed, a parameter can only slide the pivot along that ray and turn the
outgoing direction. Those three tangents are pushed forward vertex by vertex. No Jacobian is
inverted, so a diffuse vertex needs no regulariser. Equation (3):

    d(ray_{k+1})/dq = d(ray_{k+1})/d(ray_k) d(ray_k)/dq
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi

from ..path import LEAST_WEIGHT, Step, Transport, Vertex
from ..scene import Surface
from . import terms
from .active import ActiveParams


@dataclass
class Tangent:
    origin: mi.Vector3f
    direction: mi.Vector3f
    log_flux: mi.Spectrum

    def __add__(self, other: Tangent) -> Tangent:
        return Tangent(
            self.origin + other.origin,
            self.direction + other.direction,
            self.log_flux + other.log_flux,
        )


Tangents = tuple[Tangent, ...]


def leaving(incoming: mi.Vector3f, outgoing: mi.Vector3f, absorption: mi.Spectrum) -> Tangents:
    """The tangents of the ray that leaves a pivot: one slide and two turns.

    The slide lengthens the incoming ray, which loses `absorption` by unit length.
    """
    still = mi.Vector3f(0)
    turns = (Tangent(still, turn, mi.Spectrum(0)) for turn in mi.coordinate_system(outgoing))
    return (Tangent(incoming, still, 0 - absorption), *turns)


def coordinates(t: mi.Float, outgoing: mi.Vector3f) -> mi.Vector3f:
    """The pivot's slide and turns, differentiably, in the basis of `leaving`."""
    turns = mi.coordinate_system(dr.detach(outgoing))
    return mi.Vector3f(t, dr.dot(turns[0], outgoing), dr.dot(turns[1], outgoing))


def of_lamp(vertex: Vertex, shift: mi.Vector3f) -> Tangent:
    """The tangent of a path's first ray, when its lamp shifts and its first `vertex` stays.

    Light then crosses neither the rim of what it meets first, nor the edge of a texture there.
    """
    way, normal = vertex.arrival.ray.d, vertex.si.n
    turn = (way * dr.dot(way, shift) - shift) / vertex.si.t
    return Tangent(shift, turn, mi.Spectrum(dr.dot(turn, normal) / dr.dot(way, normal)))


def pushed(
    transport: Transport,
    active_params: ActiveParams,
    tangents: Tangents,
    vertex: Vertex,
    step: Step,
    surface: Surface,
) -> Tangents:
    """The tangents of the ray that leaves `vertex`, from those of the ray that arrives."""

    # A loop, so that the derivative is compiled once. Each turn moves the first tangent to the end.
    def turn(count: mi.UInt32, queue: Tangents) -> tuple[mi.UInt32, Tangents]:
        last = push(transport, active_params, queue[0], vertex, step, surface)
        return count + 1, (*queue[1:], last)

    start = (mi.UInt32(0), dr.copy(tangents))
    return dr.while_loop(start, lambda count, _: count < len(tangents), turn, mode="symbolic")[1]


def push(
    transport: Transport,
    active_params: ActiveParams,
    tangent: Tangent,
    vertex: Vertex,
    step: Step,
    surface: Surface,
) -> Tangent:
    # A graph of its own each time: Dr.Jit 1.5 crashes on a second traversal of a method call.
    ray = mi.Ray3f(vertex.arrival.ray)
    with dr.resume_grad():
        dr.enable_grad(ray.o, ray.d)
    # The ray alone: parameters may hold gradients, which forward mode would take for tangents.
    with dr.resume_grad(ray.o, ray.d):
        si = surface(ray)
        if active_params.lamps_move:
            # Behind a first vertex that is not specular, a lamp need not move the path at all.
            held = (vertex.arrival.depth == 1) & ~step.scattering.is_specular
            moved = replace(vertex, si=si)
            direction, log_weight = terms.scattering(transport, active_params, moved, step, held)
        else:
            again = transport.scatter(si, vertex.sample)
            direction = again.direction
            log_weight = again.weight / dr.maximum(dr.detach(again.weight), LEAST_WEIGHT)
        if transport.volumes:
            log_weight -= transport.absorption_before(vertex.arrival) * si.t
        # A traversal clears the gradient of whatever feeds something else. These feed nothing.
        outputs = (-mi.Vector3f(si.p), -direction, -log_weight)
        dr.set_grad(ray.o, tangent.origin)
        dr.set_grad(ray.d, tangent.direction)
        dr.enqueue(dr.ADMode.Forward, ray.o, ray.d)
        dr.traverse(dr.ADMode.Forward)
        origin, direction, log_flux = (-dr.grad(output) for output in outputs)
    return Tangent(origin, direction, tangent.log_flux + log_flux)
