"""Whether the device at hand traces and differentiates all that real jobs hold.

Each kind of light shines through a glass slab, and a loose mirror turns it to a textured wall.
The slab's face is tilted, and the gradient of the wall's image is compared with finite differences.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..job.description import TraceJob
from ..job.materials import Glass
from ..scene.boxes import Box
from ..scene.bsdfs import to_bsdf
from ..scene.build import StaticScene, to_shape
from ..scene.emitters import emitter_of
from ..scene.portals import PortalSampler, find_portals
from ..storage.folder import JobFolder
from ..tracer.film import Film
from ..tracer.light_tracer import LightTracer
from ..tracer.path import Transport
from ..tracer.scene import Scene
from ..tracer.sensors.receiver import ReceiverSensor
from ..tracer.shapes.mesh import LooseMesh
from ..tracer.shapes.slab import HeightField, Slab, SlabFrame
from . import samples

_PATHS, _PIXELS, _FRAME_MM = 2**16, 64, 100
_SLAB_MM, _THICKNESS_MM, _STEP_MM = 100, 10, 1
# The middle of the slab's back, so that no path meets an edge, where the image has no derivative.
_PORTAL = Box.around(np.array([(-10, -10, -0.1), (10, 10, 0)]))
_WALL_DEPTH = 4
_TOLERANCE = 0.05


def check() -> str:
    """Says how close the gradient is. A fault is raised, as words that follow "the GPU"."""
    with tempfile.TemporaryDirectory() as temporary:
        samples.periscope(folder := JobFolder(Path(temporary)))
        tracer_for = _tracer(folder)
    level = dr.full(mi.TensorXf, _THICKNESS_MM, (2, 2))
    ramp = mi.TensorXf([[-1, 1], [-1, 1]])
    # It rises across the frame's middle, and fades to nothing at its border.
    turns = (np.arange(_PIXELS) + 0.5) / _PIXELS * np.pi
    adjoint = mi.TensorXf(np.outer(np.sin(turns), np.sin(2 * turns))[..., None])

    def loss(tilt: float) -> float:
        image = tracer_for(level + tilt * ramp).render(_PATHS, 0)
        return dr.dot(image.array, adjoint.array)[0]

    expected = (loss(_STEP_MM) - loss(-_STEP_MM)) / (2 * _STEP_MM)
    if not abs(expected) > 0:
        raise ReslrbError("brought no light to the wall")
    dr.enable_grad(level)
    tracer_for(level).backward(adjoint, _PATHS, 0)
    error = abs(dr.dot(dr.grad(level).array, ramp.array)[0] / expected - 1)
    verdict = f"{error:.1%} from finite differences"
    if not error < _TOLERANCE:
        raise ReslrbError(f"gave a gradient that is {verdict}")
    return verdict


def _tracer(folder: JobFolder) -> Callable[[mi.TensorXf], LightTracer]:
    """For the heights of the slab."""
    job, place = folder.read_job(), mi.ScalarTransform4f
    assert isinstance(job, TraceJob)
    static = StaticScene(
        job, folder, np.eye(4), apart=[job.receiver], left_out=["mirror"], glass_reflects=False
    )
    (wall,), mirror = static.shapes_of(job.receiver), job.object_named("mirror")
    color = wall.bsdf().eval_diffuse_reflectance(_facing_up())
    if not np.allclose(np.ravel(color), samples.WALL_COLOR, atol=0.01):
        raise ReslrbError("misread a texture")
    loose = LooseMesh(
        to_shape(folder.read_mesh(mirror.mesh), to_bsdf(mirror.materials[0], folder, False))
    )
    glass = to_bsdf(Glass(samples.IOR), folder, False)
    frame = SlabFrame.of((_SLAB_MM, _SLAB_MM), glass, place())

    portals = []
    for light in job.lights:
        if not (found := find_portals(emitter_of(light, job, folder, np.eye(4)), _PORTAL)):
            raise ReslrbError(f'got no light from the {light.kind} "{light.name}"')
        portals += found
    source = PortalSampler(portals, _PORTAL, static.bounds)
    to_pixels = place().translate([_PIXELS / 2, _PIXELS / 2, 0]).scale(_PIXELS / _FRAME_MM)
    to_pixels @= place().look_at([0, 0, 60], [0, 100, 60], [0, 0, 1]).inverse()
    film = Film(_PIXELS, _PIXELS, channels=1)
    sensor = ReceiverSensor((wall,), mi.Transform4f(to_pixels), film, least_depth=_WALL_DEPTH)

    def tracer_for(heights: mi.TensorXf) -> LightTracer:
        slab = Slab(frame, HeightField.of_facets(heights))
        scene, depth = Scene(static.scene).with_shapes([slab, loose]), _WALL_DEPTH + 1
        return LightTracer(Transport(scene, source, depth, depth, (wall,)), sensor)

    return tracer_for


def _facing_up() -> mi.SurfaceInteraction3f:
    at = dr.zeros(mi.SurfaceInteraction3f)
    at.wi, at.uv = mi.Vector3f(0, 0, 1), mi.Point2f(0.5)
    return at
