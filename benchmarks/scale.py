"""Time and memory at ten times the usual size, and over a long fit."""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import reslrb_core
from reslrb_core.worker.memory import peak_memory_mb


def picture(path):
    from reslrb_core.image.reading import read_picture

    started = time.process_time()
    read_picture(Path(path), path, 256)
    return {"seconds": time.process_time() - started, "peak_mb": peak_memory_mb()}


def write_photograph(path, megapixels):
    side = round(1000 * megapixels**0.5)
    small = np.random.default_rng(0).integers(256, size=(500, 500, 3), dtype=np.uint8)
    Image.fromarray(small).resize((side, side), Image.Resampling.BILINEAR).save(path)


def short_fit(job, steps, paths_across, on_step):
    reslrb_core.register()
    from reslrb_core.design import design
    from reslrb_core.optim.schedule import detail, gather
    from reslrb_core.storage.folder import JobFolder

    stages = gather(30, 64, paths_across), detail(steps, paths_across, pixel=2)
    with tempfile.TemporaryDirectory() as temporary:
        job.write(Path(temporary, "job"), quality="draft")
        folder = JobFolder(Path(temporary, "job"))
        design(folder.read_job(), folder, folder.checkpoints(), on_step, stages, 1024**2)


def overhead():
    """The median time of the main thread for a step of each kind, with 8 x 8 paths."""
    reslrb_core.register()
    from examples.gallery.stage import paint, stage
    from reslrb_core.design import problem_of
    from reslrb_core.optim.loop import Instance
    from reslrb_core.optim.schedule import detail, gather
    from reslrb_core.storage.folder import JobFolder

    with tempfile.TemporaryDirectory() as temporary:
        paint(stage(), "camera.png").write(Path(temporary, "job"), quality="draft")
        folder = JobFolder(Path(temporary, "job"))
        problem = problem_of(folder.read_job(), folder, lambda _: None)
    instance, medians = Instance(problem, problem.start), {}
    for name, planned in {"gathering": gather(50, 8, 8), "detail": detail(50, 8, 4)}.items():
        coarse, times = replace(planned, pixel=32), []
        for step in range(coarse.steps):
            started = time.thread_time()
            instance.step(coarse, step, 0.5)
            times.append(time.thread_time() - started)
        medians[name] = float(np.median(times))
    return medians


def triangles(count):
    """A short fit, on a wall of this many triangles."""
    from examples.gallery.stage import PICTURES, frame, stage

    side = round((count / 2) ** 0.5) + 1
    x, y = np.meshgrid(*[np.linspace(-200, 200, side)] * 2)
    corners = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1, 1)
    wall = {
        "vertices": np.dstack([x, y, 0 * x + 310]).reshape(-1, 3).astype(np.float32),
        "faces": (corners + np.array([(0, 1, side + 1), (0, side + 1, side)])).reshape(-1, 3),
    }
    started = time.process_time()
    scene = stage()
    scene.add_object("wall", wall)
    scene.add_target(PICTURES / "camera.png", "wall", placement=frame())
    short_fit(scene, 10, 256, lambda *_: None)
    return {"seconds": time.process_time() - started, "peak_mb": peak_memory_mb()}


def long_fit(steps):
    from examples.gallery.stage import paint, stage

    peaks = []
    short_fit(
        paint(stage(), "camera.png"),
        steps,
        128,
        lambda progress, _: progress.fraction < 1 and peaks.append(peak_memory_mb()),
    )
    return {"early_mb": peaks[len(peaks) // 10], "late_mb": peaks[-1]}


if __name__ == "__main__":
    function = {each.__name__: each for each in (picture, overhead, triangles, long_fit)}[
        sys.argv[1]
    ]
    print(json.dumps(function(**json.loads(sys.argv[2]))))
