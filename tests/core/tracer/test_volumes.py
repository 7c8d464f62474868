"""Absorption, against Beer and Lambert's law and against finite differences."""

import gc
from dataclasses import replace

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest

from reslrb_core.optim.recording import recorded
from reslrb_core.tracer.beam_tracer import BeamTracer
from reslrb_core.tracer.emitters import SceneEmitters
from reslrb_core.tracer.film import Film
from reslrb_core.tracer.lattice import lattices
from reslrb_core.tracer.light_tracer import LightTracer
from reslrb_core.tracer.path import Transport
from reslrb_core.tracer.sampler import LatticeSampler
from reslrb_core.tracer.scene import Scene
from reslrb_core.tracer.sensors.receiver import ReceiverSensor
from reslrb_core.tracer.shapes.slab import HeightField, Slab, SlabFrame
from reslrb_core.tracer.volumes import Volume
from scenes import adjoint_image, beam, place, receiver, relative_error, sheet, uneven

GREEN, AMBER = np.array([0.9, 0.1, 0.6]), np.array([0.1, 0.4, 1.2])
FILM = Film(32, 32, 3)


def opaque(color):
    color = mi.Color3f(*color.tolist())
    dr.make_opaque(color)
    return color


def stage(tilt=0, **objects):
    """A beam along +z on to a wall at z = 3: the scene, its shapes by name, and the sensor."""
    content = {"type": "scene", "light": beam(tilt), "wall": receiver("rectangle"), **objects}
    scene = mi.load_dict(content, optimize=False)
    shapes = {shape.id(): shape for shape in scene.shapes()}
    to_pixels = mi.Transform4f(place().translate([16, 16, 0]).scale(32 / 6))
    return scene, shapes, ReceiverSensor((shapes["wall"],), to_pixels, FILM)


@pytest.mark.parametrize(
    ("green", "amber", "lengths"),
    [
        ([(0, -1), (1, 1)], [(0.5, -1), (2, 1)], (1, 1.5)),
        ([(0, 1), (1, -1)], [(0.5, 1), (2, 1)], (2, 0)),
    ],
    ids=["overlapping", "left before entered, and around the receiver"],
)
def test_light_is_absorbed_by_every_volume_that_it_is_in(green, amber, lengths):
    faces = [sheet(z, facing, {"type": "null"}, bulge=0) for z, facing in green + amber]
    scene, shapes, sensor = stage(**{f"face{n}": face for n, face in enumerate(faces)})

    def light(*colors):
        volumes = tuple(map(Volume, (faces[:2], faces[2:]), map(opaque, colors)))
        transport = Transport(Scene(scene), SceneEmitters(scene), 9, 99, (shapes["wall"],))
        tracer = LightTracer(replace(transport, volumes=volumes), sensor)
        return tracer.render(256, 0).numpy().sum(axis=(0, 1))

    expected = np.exp(-GREEN * lengths[0] - AMBER * lengths[1])
    assert light(GREEN, AMBER) / light(0 * GREEN, 0 * AMBER) == pytest.approx(expected, rel=2e-3)


class Refracting(mi.BSDF):
    """Glass that never reflects, so that beams hold together."""

    def __init__(self):
        super().__init__(mi.Properties())
        self.m_flags = mi.BSDFFlags.DeltaTransmission | mi.BSDFFlags.FrontSide
        self.m_components = [self.m_flags]

    def sample(self, _, si, *samples):
        _, cosine, eta, inverse_eta = mi.fresnel(si.wi.z, 1.2)
        result = dr.zeros(mi.BSDFSample3f)
        result.wo, result.pdf, result.eta = mi.refract(si.wi, cosine, inverse_eta), 1, eta
        result.sampled_type = +mi.BSDFFlags.DeltaTransmission
        return result, mi.Spectrum(1)

    def eval(self, *_):
        return mi.Spectrum(0)


def test_a_recorded_step_of_beams_has_the_gradients_of_finite_differences():
    """Two free slabs, of which one is green, in amber water that covers the wall."""
    scene, shapes, sensor = stage(20, water=(water := sheet(-0.5, -1, {"type": "null"}, bulge=0)))
    traced, source = Scene(scene), SceneEmitters(scene)
    frames = [SlabFrame.of((4, 4), Refracting(), place().translate([0, 0, z])) for z in (0, 1)]
    adjoint = mi.TensorXf(adjoint_image((32, 32, 3)))

    def transport_of(near, far, green, amber):
        slabs = map(Slab, frames, map(HeightField.of_facets, (near, far)))
        volumes = Volume((frames[0].handle,), green), Volume((water,), amber)
        transport = Transport(traced.with_shapes(slabs), source, 9, 99, (shapes["wall"],))
        return replace(transport, volumes=volumes)

    def on_device(near, far, green, amber):
        # From lists, since NumPy's memory is aligned by chance, and each case is recorded apart.
        return *(mi.TensorXf(e.tolist()) for e in (near, far)), opaque(green), opaque(amber)

    ripple, level = uneven((9, 9, 1))[..., 0], np.ones((9, 9))
    # Wedges, since light that crosses a crease between facets has no derivative.
    ramp = level * np.linspace(-0.1, 0.1, 9)
    start = [0.4 + ramp, 0.3 - ramp.T, GREEN, AMBER / 2]
    grid = transport_of(*on_device(*start)), LatticeSampler(48, 48, 0)
    lattice, _ = lattices([grid], sensor, lambda _: mi.Bool(True))
    recordings = []

    def step(near, far, green, amber):
        recordings.append(None)
        free = dr.copy((near, far, green, amber))
        dr.enable_grad(free)
        tracer = BeamTracer(transport_of(*free), lattice, sensor, 0)
        loss = dr.sum((tracer.beams.splat(FILM) * adjoint).array)
        dr.backward(loss)
        tracer.backward()
        return dr.detach(loss), dr.grad(free)

    frozen = recorded(step, traced, source, sensor, frames, adjoint, lattice)
    gc.collect()  # a step is recorded anew whenever any shape or BSDF is freed

    def run(*values):
        return frozen(*on_device(*values))

    gradients = [each.numpy().ravel() for each in run(*start)[1]]
    # A level rise bends no light, and so tests the lengths alone.
    for index, way in [(0, level), (0, ripple), (1, level), (1, ripple), (2, AMBER), (3, GREEN)]:
        high, low = (
            run(*(each + size * way if n == index else each for n, each in enumerate(start)))[0][0]
            for size in (0.02, -0.02)
        )
        assert relative_error(gradients[index] @ way.ravel(), (high - low) / 0.04) < 0.02, index
    assert len(recordings) <= 2
