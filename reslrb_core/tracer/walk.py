"""The one loop that builds light paths. The image, the primal pass and the replay all visit it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import drjit as dr
import mitsuba as mi

from .branching import either
from .randomness import PathSampler, VertexSample
from .scattering import Scattering, scatter
from .sources import Source
from .world import World, is_on

State = TypeVar("State")

# Weights never fall below this, so that the replay can divide a black channel out again.
LEAST_WEIGHT = 1e-9
_MOST_SURVIVAL = 0.95


@dataclass(frozen=True)
class Transport:
    """Everything that decides where paths go. Depths count as in Mitsuba."""

    world: World
    source: Source
    max_depth: int
    rr_depth: int
    absorbers: tuple[mi.Shape, ...] = ()


@dataclass(frozen=True)
class Vertex:
    depth: mi.UInt32
    ray: mi.Ray3f
    hit: mi.PreliminaryIntersection3f
    si: mi.SurfaceInteraction3f
    flux: mi.Spectrum
    """What arrives along the ray."""
    sample: VertexSample
    is_coherent: mi.Bool
    active: mi.Bool


@dataclass(frozen=True)
class Step:
    scattering: Scattering
    factor: mi.Spectrum
    """Flux that leaves over flux that arrived: the scattering's weight, with Russian roulette."""
    active: mi.Bool
    """Whether the path goes on."""


@dataclass
class _Path:
    ray: mi.Ray3f
    throughput: mi.Spectrum
    depth: mi.UInt32
    is_coherent: mi.Bool
    active: mi.Bool


def walk(
    transport: Transport,
    sampler: PathSampler,
    visit: Callable[[State, Vertex, Step], State],
    state: State,
    last_depth: mi.UInt32 | None = None,
) -> State:
    """Fold `visit` over the vertices of every path, up to `last_depth` where that is given."""
    ray, power = transport.source.emit(sampler.emission())
    power = dr.maximum(power, LEAST_WEIGHT)
    deepest = mi.UInt32(max(transport.max_depth - 1, 0) if transport.max_depth >= 0 else 2**30)
    stop = deepest if last_depth is None else dr.minimum(deepest, last_depth)

    def advance(path: _Path, state: State) -> tuple[_Path, State]:
        hit = transport.world.intersect(path.ray, path.is_coherent, path.active)
        active = path.active & hit.is_valid()
        nowhere = dr.zeros(mi.SurfaceInteraction3f)
        si = transport.world.at_surface(hit, active, lambda surface: surface(path.ray), nowhere)
        sample = sampler.vertex(path.depth)
        flux = power * path.throughput
        vertex = Vertex(path.depth, path.ray, hit, si, flux, sample, path.is_coherent, active)
        goes_on = active & (path.depth < deepest) & ~is_on(hit, transport.absorbers)
        step = _step(vertex, path.throughput, transport.rr_depth, goes_on)
        onward = _Path(
            si.spawn_ray(step.scattering.direction),
            path.throughput * step.factor,
            path.depth + 1,
            path.is_coherent & step.scattering.is_specular,
            step.active & (path.depth < stop),
        )
        return onward, visit(state, vertex, step)

    first = _Path(ray, mi.Spectrum(1), mi.UInt32(1), mi.Bool(True), sampler.lanes() & (stop > 0))
    return dr.while_loop((first, state), lambda path, _: path.active, advance, mode="symbolic")[1]


def _step(vertex: Vertex, throughput: mi.Spectrum, rr_depth: int, active: mi.Bool) -> Step:
    absorbed = Scattering(mi.Vector3f(0, 0, 1), mi.Spectrum(0), mi.Float(0), mi.Bool(False))
    scattering = either(active, lambda: scatter(vertex.si, vertex.sample), absorbed)
    weight = dr.maximum(scattering.weight, LEAST_WEIGHT)
    survival = dr.minimum(dr.max(throughput * weight), _MOST_SURVIVAL)
    survival = dr.select(vertex.depth >= rr_depth, survival, 1)
    active = active & (dr.max(scattering.weight) > 0) & (vertex.sample.roulette < survival)
    return Step(scattering, weight / survival, active)
