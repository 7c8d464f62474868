"""Single measurements, each in a process of its own, so that none inherits another's memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import reslrb_core
from reslrb_core.worker.memory import peak_memory_mb

ROOT = Path(__file__).parents[1]
REPEATS = 3


def measure(figure, module="figures", **settings):
    command = [sys.executable, "-m", f"benchmarks.{module}", figure, json.dumps(settings)]
    # An empty kernel cache: compiling takes memory, so every figure must include it.
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"DRJIT_CACHE_DIR": cache}
        printed = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    return json.loads(printed.splitlines()[-1])


class Gradient:
    """One `mi.render` and one `dr.backward`, of the mean squared pixel."""

    def __init__(self, scene_module, integrator, depth):
        import mitsuba as mi

        self.scene, self.key = scene_module.load(), scene_module.FREE
        # Without Russian roulette, so that paths do reach the depth.
        self.integrator = mi.load_dict({"type": integrator, "max_depth": depth, "rr_depth": 999})
        self.params = mi.traverse(self.scene)

    def take(self, spp, seed):
        """Returns the gradient and its CPU seconds."""
        import drjit as dr
        import mitsuba as mi

        free = dr.detach(dr.copy(self.params[self.key]))
        dr.enable_grad(free)
        self.params[self.key] = free
        self.params.update()
        dr.sync_thread()
        started = time.process_time()
        image = mi.render(self.scene, self.params, integrator=self.integrator, spp=spp, seed=seed)
        dr.backward(dr.mean(dr.square(image)))
        gradient = dr.grad(free).numpy().copy()
        return gradient, time.process_time() - started


def gradient(scene, integrator, depth, spp, repeats=REPEATS):
    """The least CPU time after a first call that compiles, and the peaks of memory."""
    from . import room, sheets

    experiment = Gradient({"room": room, "sheets": sheets}[scene], integrator, depth)
    experiment.take(1, 0)
    seconds = min(experiment.take(spp, seed)[1] for seed in range(repeats))
    return {"seconds": seconds, "arrays_mb": peak_of_arrays_mb(), "process_mb": peak_memory_mb()}


def peak_of_arrays_mb():
    """Since the last call. Dr.Jit calls these functions internal, so only this one uses them."""
    import drjit as dr
    import mitsuba as mi

    peak = dr.detail.malloc_watermark(dr.backend_v(mi.Float))
    dr.flush_malloc_cache()
    dr.detail.malloc_clear_statistics()
    return peak / 1e6


def floor():
    """CPU seconds for the sheets' paths to be intersected once, coherently, and nothing else."""
    import drjit as dr
    import mitsuba as mi

    from reslrb_core.tracer.sampler import PathSampler

    from . import sheets

    scene, times = sheets.load(), []
    for seed in range(REPEATS + 1):
        started = time.process_time()
        start = PathSampler(sheets.SAMPLES * sheets.PIXELS**2, seed).emission().primary * 2 - 1
        ray = mi.Ray3f(mi.Point3f(start.x, start.y, -0.9), mi.Vector3f(0, 0, 1))
        for _ in range(sheets.DEPTH - 1):
            ray.o = ray(scene.ray_intersect_preliminary(ray, coherent=True).t + 1e-3)
        dr.eval(ray.o.z)
        dr.sync_thread()
        times.append(time.process_time() - started)
    return {"seconds": min(times)}


def variance(integrator, depth):
    """Of the gradient per texel over seeds, relative to its mean square."""
    from . import room

    experiment = Gradient(room, integrator, depth)
    gradients = np.array([experiment.take(8, seed)[0] for seed in range(16)])
    mean = gradients.mean(axis=0)
    return {
        "variance": float(gradients.var(axis=0, ddof=1).sum() / np.sum(mean**2)),
        "sum": float(mean.sum()),
    }


if __name__ == "__main__":
    reslrb_core.register()
    function = {"gradient": gradient, "floor": floor, "variance": variance}[sys.argv[1]]
    print(json.dumps(function(**json.loads(sys.argv[2]))))
