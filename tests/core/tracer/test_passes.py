"""The parts of the estimator, each alone."""

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest

from reslrb_core import ReslrbError
from reslrb_core.tracer import batches, light_tracer
from reslrb_core.tracer.emitters import SceneEmitters
from reslrb_core.tracer.path import Transport, walk
from reslrb_core.tracer.reslrb.active import ActiveParams
from reslrb_core.tracer.reslrb.primal import primal_pass
from reslrb_core.tracer.reslrb.reservoir import Reservoir
from reslrb_core.tracer.sampler import PathSampler, rounded_count
from reslrb_core.tracer.scene import Scene
from reslrb_core.tracer.sensors.mitsuba_sensor import MitsubaSensor
from scenes import room

LANES = 2**18


def room_tracer():
    scene = mi.load_dict(room(), optimize=False)
    traced = Scene(scene)
    transport = Transport(traced, SceneEmitters(scene), max_depth=12, rr_depth=3)
    return light_tracer.LightTracer(transport, MitsubaSensor(scene.sensors()[0], transport))


def test_the_reservoir_keeps_items_in_proportion_to_their_weights():
    weights = np.array([0, 1, 4, 0, 0.5, 2.5])
    uniforms = np.random.default_rng(0).random((len(weights), LANES))
    reservoir = Reservoir.empty(mi.UInt32(99))
    for item, (weight, uniform) in enumerate(zip(weights.tolist(), uniforms, strict=True)):
        reservoir = reservoir.offered(mi.UInt32(item), mi.Float(weight), mi.Float(uniform))
    kept = reservoir.item.numpy()
    assert np.bincount(kept) / LANES == pytest.approx(weights / weights.sum(), abs=0.003)
    assert weights[kept].min() > 0
    assert np.allclose(reservoir.inverse_probability().numpy(), weights.sum() / weights[kept])


def test_a_reservoir_that_saw_no_weight_counts_for_nothing():
    reservoir = Reservoir.empty(mi.UInt32(0)).offered(mi.UInt32(1), mi.Float(0), mi.Float(0))
    assert not reservoir.is_filled()[0] and reservoir.inverse_probability()[0] == 0


def test_the_replay_meets_the_primal_passs_vertices():
    tracer = room_tracer()
    transport = tracer.transport
    floor = next(shape for shape in transport.scene.static.shapes() if shape.id() == "floor")
    active_params = ActiveParams(attached=(), detached=(floor,), masked=(), emitting=False)
    primal = primal_pass(transport, tracer.sensor, active_params, PathSampler(2**14, 7))
    dr.eval(primal)
    first, kept = primal.first_free, primal.connection.item.arrival
    bounces = kept.depth.numpy().astype(int) - first.depth.numpy()
    replayed = (first.depth.numpy() > 0) & (bounces > 0)
    assert set(bounces[replayed]) >= set(range(1, 7))

    def distance_from_replay(seed):
        def visit(_, vertex, step):
            return vertex.si.p

        end = walk(transport, PathSampler(2**14, seed), visit, mi.Point3f(0), (first, kept.depth))
        return dr.norm(end - kept.ray(kept.hit.t)).numpy()[replayed]

    assert distance_from_replay(7).max() < 1e-4
    assert np.median(distance_from_replay(8)) > 0.1


@pytest.mark.parametrize("paths", [1, 1000, 724**2, 2048**2])
def test_every_stratum_gets_exactly_one_path(paths):
    sampler = PathSampler(paths, 0)
    columns, rows, (x, y) = sampler.columns, sampler.rows, sampler.emission().primary.numpy()
    assert paths <= rounded_count(paths) == len(x) <= 1.1 * paths + 4
    counts = np.histogram2d(x, y, (columns, rows), [(0, 1), (0, 1)])[0]
    # Rounding puts a few on the far side of their stratum's border.
    assert counts.sum() == len(x) and np.mean(counts == 1) > 0.999


def test_a_vertexs_numbers_are_uniform_and_independent():
    samples = [
        PathSampler(LANES, seed).vertex(mi.UInt32(depth))
        for seed, depth in ((0, 1), (0, 2), (1, 1))
    ]
    numbers = np.vstack([value.numpy() for sample in samples for value in vars(sample).values()])
    assert numbers.mean(axis=1) == pytest.approx(0.5, abs=0.003)
    assert np.abs(np.corrcoef(numbers) - np.eye(len(numbers))).max() < 0.01


def test_paths_in_several_batches_carry_the_same_light():
    tracer = room_tracer()
    whole = tracer.render(LANES, 0).numpy().sum()
    batched = light_tracer.LightTracer(tracer.transport, tracer.sensor, batch_size=LANES // 3)
    assert batched.render(LANES, 0).numpy().sum() == pytest.approx(whole, rel=0.02)


class CutShort(PathSampler):
    """Stands in for a watchdog, which ends the second kernel before its last 100 paths."""

    def __init__(self, paths, seed, batch):
        super().__init__(paths, seed, batch)
        self._index = dr.arange(mi.UInt32, paths - 100 * (batch == 1))


def test_paths_that_a_watchdog_ends_are_not_lost_in_silence(monkeypatch):
    monkeypatch.setattr(batches, "has_watchdog", lambda: True)
    monkeypatch.setattr(batches, "_MOST_PATHS_UNDER_WATCHDOG", 1024)
    whole = room_tracer()
    image = whole.render(4096, 0)
    assert image.numpy().any() and whole.dropped[0] == 0

    cut = light_tracer.LightTracer(whole.transport, whole.sensor, CutShort)
    with pytest.raises(ReslrbError, match="100 of 1,024 light paths"):
        cut.render(4096, 0)
    with pytest.raises(ReslrbError, match="100 of 1,024 light paths"):
        cut.backward(image, 4096, 0)

    @dr.freeze
    def recorded(seed):
        dropped = dr.zeros(mi.UInt32)
        launched = batches.Batches(CutShort, 4096, seed, None)
        launched.launch(lambda sampler: sampler.emission().choice < 0, dropped)
        return dropped

    assert [recorded(dr.opaque(mi.UInt32, seed))[0] for seed in range(3)] == [100] * 3
