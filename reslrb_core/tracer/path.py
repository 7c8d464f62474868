"""The one loop that builds light paths. The image, the primal pass and the replay all visit it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import drjit as dr
import mitsuba as mi

from . import bumps, volumes
from .branching import either
from .emitters import Source
from .sampler import PathSampler, VertexSample
from .scattering import Scattering, scatter, scattered_towards
from .scene import Scene, is_on
from .volumes import Medium, Passage, Passages

State = TypeVar("State")

# Weights never fall below this, so that the replay can divide a black channel out again.
LEAST_WEIGHT = 1e-9
_MOST_SURVIVAL = 0.95
_UNLIMITED = 2**30


@dataclass(frozen=True)
class Transport:
    """Everything that decides where paths go. Depths count as in Mitsuba, with -1 for no limit."""

    scene: Scene
    source: Source
    max_depth: int
    rr_depth: int
    absorbers: tuple[mi.Shape, ...] = ()
    openers: tuple[mi.Shape, ...] | None = None
    """If given, a path that meets anything else first ends there."""
    volumes: tuple[Medium, ...] = ()
    has_bumps: bool = False
    """Whether a material turns its own normal, as a bump map does."""

    @property
    def deepest(self) -> int:
        """The most surfaces that a path may meet."""
        return self.max_depth - 1 if self.max_depth >= 0 else _UNLIMITED

    def scatter(
        self, si: mi.SurfaceInteraction3f, sample: VertexSample, active: mi.Bool | bool = True
    ) -> Scattering:
        return (bumps.scatter if self.has_bumps else scatter)(si, sample, active)

    def scattered_towards(
        self, si: mi.SurfaceInteraction3f, direction: mi.Vector3f, active: mi.Bool
    ) -> mi.Spectrum:
        evaluate = bumps.scattered_towards if self.has_bumps else scattered_towards
        return evaluate(si, direction, active)

    def absorption_before(self, arrival: Arrival) -> mi.Spectrum:
        """By unit length, along the ray that arrives. Detached."""
        return volumes.absorption_at(self.volumes, arrival.passages, arrival.ray.wavelengths)


@dataclass
class Arrival:
    """A path as it meets a surface: with the seed, all that is needed to go on from there."""

    depth: mi.UInt32
    """From 1. Zero where the path has ended."""
    ray: mi.Ray3f
    hit: mi.PreliminaryIntersection3f
    throughput: mi.Spectrum
    """Of the surfaces alone, so that dark glass does not lose its paths to the roulette."""
    is_coherent: mi.Bool
    passages: Passages = ()
    """One for each of the transport's volumes, up to the hit."""

    @classmethod
    def nowhere(cls, volume_count: int = 0) -> Arrival:
        ray, hit = dr.zeros(mi.Ray3f), dr.zeros(mi.PreliminaryIntersection3f)
        passages = tuple(Passage(mi.Bool(False), mi.Float(0)) for _ in range(volume_count))
        return cls(mi.UInt32(0), ray, hit, mi.Spectrum(0), mi.Bool(False), passages)


@dataclass(frozen=True)
class Vertex:
    arrival: Arrival
    si: mi.SurfaceInteraction3f
    flux: mi.Spectrum
    """What arrives, after all absorption."""
    sample: VertexSample


@dataclass(frozen=True)
class Step:
    scattering: Scattering
    throughput: mi.Spectrum
    goes_on: mi.Bool

    def is_finite(self) -> mi.Bool:
        return dr.isfinite(dr.sum(self.scattering.weight) + dr.sum(self.scattering.direction))


def walk(
    transport: Transport,
    sampler: PathSampler,
    visit: Callable[[State, Vertex, Step], State],
    state: State,
    stretch: tuple[Arrival, mi.UInt32] | None = None,
) -> State:
    """Fold `visit` over the vertices of every path, or of a `stretch`: its start and last depth."""
    scene, media = transport.scene, transport.volumes
    emitted, power = transport.source.emit(sampler.emission())
    power = dr.maximum(power, LEAST_WEIGHT)

    def fly(leaving: Arrival, active: mi.Bool) -> Arrival:
        hit = scene.intersect(leaving.ray, leaving.is_coherent, active)
        depth = dr.select(active & hit.is_valid(), leaving.depth + 1, 0)
        passages = volumes.flown(leaving.passages, hit.t)
        return replace(leaving, hit=hit, depth=depth, passages=passages)

    def advance(arrival: Arrival, state: State) -> tuple[Arrival, State]:
        nowhere = dr.zeros(mi.SurfaceInteraction3f)
        si = scene.at_surface(arrival.hit, mi.Bool(True), lambda at: at(arrival.ray), nowhere)
        flux = power * arrival.throughput
        if media:
            flux *= dr.exp(-volumes.optical_depth(media, arrival.passages, emitted.wavelengths))
        vertex = Vertex(arrival, si, flux, sampler.vertex(arrival.depth))
        scatters = (arrival.depth < transport.deepest) & ~is_on(arrival.hit, transport.absorbers)
        if transport.openers is not None:
            scatters &= (arrival.depth > 1) | is_on(arrival.hit, transport.openers)
        step = _step(transport, vertex, scatters)
        state = visit(state, vertex, step)

        ray = si.spawn_ray(step.scattering.direction)
        is_coherent = arrival.is_coherent & step.scattering.is_specular
        passages = volumes.turned(media, arrival.passages, arrival.hit, dr.dot(ray.d, si.n) < 0)
        leaving = Arrival(arrival.depth, ray, arrival.hit, step.throughput, is_coherent, passages)
        active = step.goes_on & (arrival.depth < last_depth)
        ended = Arrival.nowhere(len(media))
        return either(active, lambda: fly(leaving, mi.Bool(True)), ended), state

    if stretch is None:
        source = replace(
            Arrival.nowhere(),
            ray=emitted,
            throughput=mi.Spectrum(1),
            is_coherent=mi.Bool(True),
            passages=volumes.starting(media, emitted),
        )
        stretch = fly(source, sampler.lanes() & (transport.deepest > 0)), mi.UInt32(_UNLIMITED)
    first, last_depth = stretch
    start = (dr.copy(first), state)
    return dr.while_loop(start, lambda arrival, _: arrival.depth > 0, advance, mode="symbolic")[1]


def _step(transport: Transport, vertex: Vertex, scatters: mi.Bool) -> Step:
    absorbed = Scattering(mi.Vector3f(0, 0, 1), mi.Spectrum(0), mi.Float(0), mi.Bool(False))
    scattering = either(scatters, lambda: transport.scatter(vertex.si, vertex.sample), absorbed)
    throughput = vertex.arrival.throughput * dr.maximum(scattering.weight, LEAST_WEIGHT)
    survival = dr.minimum(dr.max(throughput), _MOST_SURVIVAL)
    survival = dr.select(vertex.arrival.depth >= transport.rr_depth, survival, 1)
    goes_on = (dr.max(scattering.weight) > 0) & (vertex.sample.roulette < survival)
    return Step(scattering, throughput / survival, goes_on)
