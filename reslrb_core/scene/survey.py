"""Tracing a piece as it was modelled, to find the faces whose light goes on to a receiver."""

from __future__ import annotations

from dataclasses import dataclass, replace

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.description import DesignJob
from ..job.lights import Light
from ..storage.folder import JobFolder
from ..tracer.path import Step, Transport, Vertex, walk
from ..tracer.sampler import PathSampler
from ..tracer.scene import Scene, is_on
from .boxes import Box
from .build import StaticScene
from .emitters import emitter_of
from .landings import off_the_receiver, unlit
from .model import Model
from .portals import PortalSampler, find_portals

_PATHS = 256**2


@dataclass(frozen=True)
class Survey:
    """For each face, the flux that it sends to a receiver, times the distance that this travels.

    That product is how much a face can do for a picture: light that lands at once cannot be moved.
    """

    entries: np.ndarray
    """By the face that the light meets first."""
    exits: np.ndarray
    """By the face that it meets last."""
    others: mi.Scene
    """All but the piece's glass or metal."""
    from_job: np.ndarray
    """To that scene."""


@dataclass
class _Record:
    entry: mi.UInt32
    """The number of a face, from 1."""
    exit: mi.UInt32
    entry_point: mi.Point3f
    exit_point: mi.Point3f
    landing: mi.Point3f
    flux: mi.Float


def survey(model: Model, job: DesignJob, folder: JobFolder, light: Light) -> Survey:
    from_job = np.eye(4)
    from_job[:3, 3] = -Box.around(model.mesh.vertices).centre()
    receivers = [name for name in job.receivers() if name != model.name]
    static = StaticScene(
        job,
        folder,
        from_job,
        apart=receivers,
        optics={model.name: model.material},
        glass_reflects=False,
    )
    matte = tuple(part.shape for part in static.parts if not part.casts_caustics)
    receiver = tuple(shape for name in receivers for shape in static.shapes_of(name)) or matte
    piece = model.shape(model.is_optic, model.bsdf(folder), from_job)
    box = Box.around(model.mesh.transformed(from_job).vertices)
    box = replace(box, low=box.low - 0.01 * model.size, high=box.high + 0.01 * model.size)
    portals = find_portals(emitter_of(light, job, folder, from_job), box)
    if not portals:
        raise unlit(model.name)
    source = PortalSampler(portals, box, static.bounds, is_sharp=True)
    scene, depth = Scene(static.scene).with_shapes([piece]), job.max_depth

    def visit(record: _Record, vertex: Vertex, step: Step) -> _Record:
        hit, point = vertex.arrival.hit, mi.Point3f(vertex.si.p)
        meets, lands = is_on(hit, [piece.handle]), is_on(hit, receiver) & (record.entry > 0)
        enters = meets & (record.entry == 0)
        return _Record(
            dr.select(enters, hit.prim_index + 1, record.entry),
            dr.select(meets, hit.prim_index + 1, record.exit),
            dr.select(enters, point, record.entry_point),
            dr.select(meets, point, record.exit_point),
            dr.select(lands, point, record.landing),
            dr.select(lands, mi.luminance(vertex.flux), record.flux),
        )

    transport = Transport(scene, source, depth, depth, (*matte, *receiver))
    record = walk(transport, PathSampler(_PATHS, 0), visit, dr.zeros(_Record))

    def by_face(faces: mi.UInt32, points: mi.Point3f) -> np.ndarray:
        weights = np.nan_to_num((record.flux * dr.norm(record.landing - points)).numpy())
        sums = np.zeros(len(model.is_optic))
        sums[model.is_optic] = np.bincount(faces.numpy(), weights, model.is_optic.sum() + 1)[1:]
        return sums

    dr.eval(record)
    if not record.entry.numpy().any():
        raise unlit(model.name)
    if not record.flux.numpy().any():
        raise off_the_receiver(model.name, receivers[0] if receivers else "what the camera sees")
    return Survey(
        by_face(record.entry, record.entry_point),
        by_face(record.exit, record.exit_point),
        static.scene,
        from_job,
    )
