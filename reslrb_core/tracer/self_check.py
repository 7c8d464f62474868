"""A short test that the device at hand gets a gradient right."""

from __future__ import annotations

import drjit as dr
import mitsuba as mi

from .emitters import SceneEmitters
from .film import Film
from .light_tracer import LightTracer
from .path import Transport
from .scene import Scene
from .sensors.receiver import ReceiverSensor
from .shapes.slab import Slab

_PATHS = 2**18
_SIDE = 32
_STEP = 0.01
_TOLERANCE = 0.05


def gradient_is_right() -> bool:
    """Tilts a mirror under a lamp, and compares the gradient with finite differences."""
    place = mi.ScalarTransform4f
    lamp = {"type": "spot", "to_world": place().look_at([0, 0, 2], [0, 0, 0], [0, 1, 0])}
    wall = {"type": "rectangle", "to_world": place().translate([0, 0, 3]).scale(4)}
    scene = mi.load_dict({"type": "scene", "lamp": lamp, "wall": wall})
    (receiver,) = scene.shapes()
    level, ramp = mi.TensorXf([[1, 1], [1, 1]]), mi.TensorXf([[-1, 1], [-1, 1]])
    slab = Slab((2, 2), level, mi.load_dict({"type": "conductor"}), place())
    to_pixels = mi.Transform4f(place().translate([_SIDE / 2, _SIDE / 2, 0]).scale(_SIDE / 8))
    tracer = LightTracer(
        Transport(Scene(scene, (slab,)), SceneEmitters(scene), 3, 3, (receiver,)),
        ReceiverSensor((receiver,), to_pixels, Film(_SIDE, _SIDE, channels=1)),
    )
    column = dr.arange(mi.UInt32, _SIDE**2) % _SIDE
    adjoint = mi.TensorXf(dr.sin((mi.Float(column) - _SIDE / 2) / 8), (_SIDE, _SIDE, 1))

    def loss(tilt: float) -> float:
        slab.set_heights(level + tilt * ramp)
        return dr.dot(tracer.render(_PATHS, 0).array, adjoint.array)[0]

    expected = (loss(_STEP) - loss(-_STEP)) / (2 * _STEP)
    dr.enable_grad(level)
    slab.set_heights(level)
    tracer.backward(adjoint, _PATHS, 0)
    found = dr.dot(dr.grad(level).array, ramp.array)[0]
    return abs(found - expected) < _TOLERANCE * abs(expected)
