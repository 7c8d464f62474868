"""`few_steps.py FOLDER DEVICE` runs the start of a job, and leaves what it saw in seen.npz.

A stand-in card traces one path at a time, so images get few paths. Both devices take the same ones.
"""

import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from reslrb_core import backend
from reslrb_core.image.files import resized
from reslrb_core.image.light_map import irradiance_at
from reslrb_core.storage.fitted import Coloring
from reslrb_core.storage.folder import JobFolder
from reslrb_core.worker.publisher import Publisher
from reslrb_core.worker.run import run

FITTING_STEPS, LEARNING_STEPS, MOST_PATHS = 3, 64, 2**15
PREVIEW_SECONDS, TILES = 1.1, 16
ON_THE_WALL = np.mgrid[-60:61:4, -60:61:4, 310:311].reshape(3, -1).T


class Enough(Exception):
    pass


class Watcher(Publisher):
    def __init__(self, folder):
        super().__init__(folder)
        self.seen, self._steps, self._first = {}, 0, None

    def publish(self, progress, preview=None):
        if progress.score_db is None:
            return
        self._steps += 1
        if self._steps == 1:
            (self._first,) = preview.fitted()
        if self._steps == FITTING_STEPS - 1:
            time.sleep(PREVIEW_SECONDS)  # so that the next step brings one
        if self._steps == FITTING_STEPS:
            change = change_between(self._first, *preview.fitted())
            self.seen = {"change": change, "light": preview.shot.evaluation().caustic}
            raise Enough

    def show(self, **pictures):
        self.seen = {"light": pictures.get("learnt", pictures.get("caustic"))}


def change_between(first, last):
    """Of a shape, summed in boxes: the devices may mesh the rim of a shaped patch differently."""
    if isinstance(first, Coloring):
        return last.rgb - first.rgb
    start = first.solid().vertices
    moves = (last.solid().vertices - start).T
    return np.array([np.histogramdd(start, (11, 11, 11), weights=each)[0] for each in moves])


def make_small():
    from reslrb_core.neural import learning
    from reslrb_core.tracer.light_tracer import LightTracer

    render, backward = LightTracer.render, LightTracer.backward
    LightTracer.render = lambda me, paths, seed: render(me, min(paths, MOST_PATHS), seed)
    LightTracer.backward = lambda me, adjoint, paths, seed: backward(
        me, adjoint, min(paths, MOST_PATHS), seed
    )
    learning.learn = partial(learning.learn, steps=LEARNING_STEPS)


def main(path, device):
    chosen, folder = backend.activate(device), JobFolder(Path(path))
    make_small()
    with suppress(Enough):
        run(folder, watcher := Watcher(folder), device, ())
    if folder.light_file.exists():
        watcher.seen = {"light": irradiance_at(folder, ON_THE_WALL).reshape(31, 31, -1)}
    # Rounding puts a few paths in the next pixel.
    watcher.seen["light"] = resized(watcher.seen["light"], TILES, TILES)
    np.savez(folder.path / "seen.npz", backend=chosen.name, **watcher.seen)


if __name__ == "__main__":
    main(*sys.argv[1:])
