"""Whether the device at hand traces and differentiates all that real jobs hold.

Each kind of light shines through a glass slab, and a mirror turns it to a textured wall.
The slab's face is tilted, and the gradient of the wall's image is compared with finite differences.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import drjit as dr
import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..job.description import TraceJob
from ..job.materials import Glass
from ..scene.boxes import Box
from ..scene.portals import PortalSampler, find_portals
from ..scene.scene import Scene
from ..scene.state import Form
from ..storage.folder import JobFolder
from ..tracer.film import Film
from ..tracer.light_tracer import LightTracer
from ..tracer.sensors.receiver import ReceiverSensor
from ..tracer.shapes.slab import HeightField, Slab, SlabFrame
from . import samples

_PATHS, _PIXELS, _FRAME_MM = 2**16, 64, 100
_SLAB_MM, _THICKNESS_MM, _STEP_MM = 100, 10, 1
# The middle of the slab's back, so that no path meets an edge, where the image has no derivative.
_PORTAL = Box.around(np.array([(-10, -10, -0.1), (10, 10, 0)]))
_WALL_DEPTH = 4
_GLASS = Glass(samples.IOR)
_TOLERANCE = 0.05


def check() -> str:
    """Says how close the gradient is. A fault is raised, as words that follow "the GPU"."""
    with tempfile.TemporaryDirectory() as temporary:
        samples.periscope(folder := JobFolder(Path(temporary)))
        periscope = _Periscope(folder)
    level = dr.full(mi.TensorXf, _THICKNESS_MM, (2, 2))
    ramp = mi.TensorXf([[-1, 1], [-1, 1]])
    # It rises across the frame's middle, and fades to nothing at its border.
    turns = (np.arange(_PIXELS) + 0.5) / _PIXELS * np.pi
    adjoint = mi.TensorXf(np.outer(np.sin(turns), np.sin(2 * turns))[..., None])

    def loss(tilt: float) -> float:
        with periscope.tracer(level + tilt * ramp) as tracer:
            return dr.dot(tracer.render(_PATHS, 0).array, adjoint.array)[0]

    expected = (loss(_STEP_MM) - loss(-_STEP_MM)) / (2 * _STEP_MM)
    if not abs(expected) > 0:
        raise ReslrbError("brought no light to the wall")
    dr.enable_grad(level)
    with periscope.tracer(level) as tracer:
        tracer.backward(adjoint, _PATHS, 0)
    error = abs(dr.dot(dr.grad(level).array, ramp.array)[0] / expected - 1)
    verdict = f"{error:.1%} from finite differences"
    if not error < _TOLERANCE:
        raise ReslrbError(f"gave a gradient that is {verdict}")
    return verdict


class _Periscope:
    """The slab is a form of the mirror. Since it is of another material, both are traced."""

    def __init__(self, folder: JobFolder) -> None:
        job, place = folder.read_job(), mi.ScalarTransform4f
        assert isinstance(job, TraceJob)
        self._scene = scene = Scene.load(job, folder, glass_reflects=False)
        (self._wall,) = (p.shape for p in scene.parts(scene.state) if p.owner == job.receiver)
        color = self._wall.bsdf().eval_diffuse_reflectance(_facing_up())
        if not np.allclose(np.ravel(color), samples.WALL_COLOR, atol=0.01):
            raise ReslrbError("misread a texture")
        glass = scene.polished_bsdf("mirror", _GLASS)
        self._frame = SlabFrame.of((_SLAB_MM, _SLAB_MM), glass, place(scene.from_job))

        self._box, portals = _PORTAL.posed(scene.from_job), []
        for light in job.lights:
            if not (found := find_portals(scene.emitter(light), self._box)):
                raise ReslrbError(f'got no light from the {light.kind} "{light.name}"')
            portals += found
        self._source = PortalSampler(portals, self._box, scene.bounds(scene.state))
        to_pixels = place().translate([_PIXELS / 2, _PIXELS / 2, 0]).scale(_PIXELS / _FRAME_MM)
        to_pixels @= place().look_at([0, 0, 60], [0, 100, 60], [0, 0, 1]).inverse()
        to_pixels = mi.Transform4f(to_pixels @ place(scene.from_job).inverse())
        film = Film(_PIXELS, _PIXELS, channels=1)
        self._sensor = ReceiverSensor((self._wall,), to_pixels, film, least_depth=_WALL_DEPTH)

    @contextmanager
    def tracer(self, heights: mi.TensorXf) -> Iterator[LightTracer]:
        slab = Form(_GLASS, (Slab(self._frame, HeightField.of_facets(heights)),), self._box)
        state, depths = self._scene.state.formed({"mirror": slab}), (_WALL_DEPTH + 1,) * 2
        with self._scene.transport(state, self._source, depths, [self._wall]) as transport:
            yield LightTracer(transport, self._sensor)


def _facing_up() -> mi.SurfaceInteraction3f:
    at = dr.zeros(mi.SurfaceInteraction3f)
    at.wi, at.uv = mi.Vector3f(0, 0, 1), mi.Point2f(0.5)
    return at
