"""Where the light that comes by way of the pieces lands on the receivers, path by path."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import drjit as dr
import mitsuba as mi

from ..scene.dispersion import Dispersed
from ..scene.opaque import number
from ..scene.portals import Portal, PortalSampler, power_of
from ..tracer.path import Step, Transport, Vertex, walk
from ..tracer.sampler import JitteredSampler
from ..tracer.scene import is_on
from .scene import BakeScene

_DEPTHS = 16, 6  # the greatest, and where the roulette starts
_BATCH_SIZE = 2**22
_LEAST_SHARE = 1 / 64
_MOST_SHADING = 2


@dataclass
class Photons:
    point: mi.Point3f
    normal: mi.Vector3f
    """The receiver's, on the side that is lit."""
    flux: mi.Color3f
    """Zero for a path that lands on no receiver."""
    towards_light: mi.Vector3f


@dataclass(frozen=True)
class Batch:
    photons: Photons
    sign: mi.Float
    """Parts them, as on a chessboard, into two halves that are equal on average."""
    done: float
    """The share of the paths that have been traced."""


@dataclass
class _Record:
    photon: Photons
    """One of the path's landings, each as likely as any other."""
    landings: mi.Float
    bounces: mi.UInt32
    """Off matte surfaces."""
    has_met: mi.Bool
    """A piece, since the last bounce."""


class PhotonTracer:
    """For the light through these `portals`: a list for each of the scene's boxes.

    It counts where it first lands, or later where a matte surface has sent it by way of a piece.
    """

    def __init__(
        self,
        scene: BakeScene,
        portals: Sequence[Sequence[Portal]],
        counts: Literal["first", "later", "both"],
        disperses: bool = False,
    ) -> None:
        self._scene, self._least_bounces, self._sources = scene, int(counts == "later"), []
        self._absorbers = scene.matte if counts == "first" else ()
        total = sum(map(power_of, portals))
        for index, (box, ways) in enumerate(zip(scene.boxes, portals, strict=True)):
            if ways:
                white = PortalSampler(ways, box, scene.bounds, spared=scene.boxes[:index])
                source = Dispersed(white) if disperses else white
                self._sources.append((source, max(power_of(ways) / total, _LEAST_SHARE)))

    def trace(self, paths: int, seed: int) -> Iterator[Batch]:
        done = 0.0
        for source, share in self._sources:
            batches = -(-round(paths * share) // _BATCH_SIZE)
            for batch in range(batches):
                sampler = _ChequeredSampler(round(paths * share / batches), seed, batch)
                with self._scene.transport(source, _DEPTHS, self._absorbers) as transport:
                    photons = self._landed(replace(transport, openers=self._scene.shiny), sampler)
                photons.flux *= number(1 / (batches * sampler.columns * sampler.rows))
                done += share / batches
                yield Batch(photons, sampler.sign(), min(done, 1))

    def _landed(self, transport: Transport, sampler: JitteredSampler) -> Photons:
        def visit(record: _Record, vertex: Vertex, step: Step) -> _Record:
            si, hit = vertex.si, vertex.arrival.hit
            lands = record.has_met & is_on(hit, self._scene.receivers)
            lands &= (record.bounces >= self._least_bounces) & dr.isfinite(dr.sum(vertex.flux))
            facing = -dr.dot(si.n, vertex.arrival.ray.d)
            # A smooth-shaded surface takes the light by its shading normal.
            flux = vertex.flux * dr.clip(si.wi.z / facing, 0, _MOST_SHADING)
            landed = Photons(
                si.p, dr.mulsign(mi.Vector3f(si.n), facing), flux, -vertex.arrival.ray.d
            )
            landings, is_matte = (
                record.landings + dr.select(lands, 1, 0),
                is_on(hit, self._scene.matte),
            )
            return _Record(
                dr.select(lands & (vertex.sample.connection * landings < 1), landed, record.photon),
                landings,
                record.bounces + dr.select(is_matte, 1, 0),
                ~is_matte & (record.has_met | is_on(hit, self._scene.casters)),
            )

        record = walk(transport, sampler, visit, dr.zeros(_Record))
        return replace(record.photon, flux=record.photon.flux * record.landings)


class _ChequeredSampler(JitteredSampler):
    def sign(self) -> mi.Float:
        column, row = mi.Point2u(super().emission().primary * mi.Point2f(self._columns, self._rows))
        return dr.select((column + row) & 1 == 0, 1.0, -1.0)
