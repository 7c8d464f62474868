"""The schedule against one instance, on the same number of samples. The last line is JSON.

With "ablations", it prints what the survivor and each choice of the model are worth.
"""

import functools
import json
import math
import multiprocessing
import os
import sys
import time
from itertools import product

import numpy as np

import reslrb_core

STEPS, LANES, RUN, INSTANCES = 16_000, 16, 64, 16
RATES, FIRST_SEEDS, SEEDS = (0.003, 0.01, 0.03), 2, 8
ARMS = {"one instance": 1, "schedule": INSTANCES}
JUDGED_SAMPLES = 2**16


def start_process():
    reslrb_core.register()
    import drjit as dr

    # A training is too small to share out, so each core runs one.
    dr.set_thread_count(1)


@functools.cache
def measurements(material):
    from . import materials

    return materials.measured(material)


def kernel_without(choice, lanes=LANES, run=RUN):
    import drjit as dr
    import mitsuba as mi

    from reslrb_core.neural.decoder import Decoder
    from reslrb_core.neural.gradient_kernel import GradientKernel

    changes = {
        None: {},
        "difference vector": {"decoder": Decoder(difference=lambda *_: mi.Vector3f(0))},
        "LeakySmeLU (ReLU)": {"decoder": Decoder(activation=lambda x: dr.maximum(x, 0))},
        "cube root (log)": {"tonemap": lambda light: dr.log(1 + light)},
    }
    return GradientKernel(lanes, run, **changes[choice])


def loss_of(models, index, material, decoder):
    """Always L1 after the cube root, on the same samples."""
    import drjit as dr
    import mitsuba as mi

    from reslrb_core.neural.decoder import apply_layer
    from reslrb_core.storage.measurements import LIGHT, REFLECTED, VIEW

    samples = np.random.default_rng(0).choice(measurements(material).samples[0], JUDGED_SAMPLES)
    weights, (latent,) = models.export(index)
    weights, latent = ([dr.opaque(mi.Float, float(x)) for x in each] for each in (weights, latent))
    view, light = (mi.Vector3f(samples[:, part].T) for part in (VIEW, LIGHT))
    predicted = decoder.brdf(functools.partial(apply_layer, weights), latent, view, light) * light.z
    return float(3 * np.abs(np.cbrt(predicted.numpy().T) - np.cbrt(samples[:, REFLECTED])).mean())


def trained(material, instances, rate, seed, kernel, steps=STEPS, prunes=True):
    from reslrb_core import ensemble
    from reslrb_core.neural.training import Ensemble, TrainConfig

    models = Ensemble(measurements(material), TrainConfig(steps, rate, kernel), instances, seed)
    samples = kernel.lanes * kernel.run
    if prunes:
        phases = ensemble.plan(instances, [(steps // 4, samples)] * 4, prunings=3)
    else:
        phases = [ensemble.Phase(0, range(steps), instances, samples // instances)]
    for _ in ensemble.train(models, phases, 256):
        pass
    return models


def trial(material, instances, rate, seed, without=None):
    """The final loss, and the CPU seconds of training."""
    kernel = kernel_without(without)
    try:
        trained(material, instances, rate, seed, kernel, steps=4)  # compiles
        started = time.process_time()
        models = trained(material, instances, rate, seed, kernel)
    except reslrb_core.ReslrbError:
        return math.inf, math.nan
    seconds = time.process_time() - started
    return loss_of(models, 0, material, kernel.decoder), seconds


def all_to_the_end(material, rate, seed):
    """The losses of the schedule's starts, if each is trained on the whole batch throughout."""
    kernel = kernel_without(None, lanes=LANES * INSTANCES)
    models = trained(material, INSTANCES, rate, seed, kernel, prunes=False)
    return [loss_of(models, index, material, kernel.decoder) for index in range(INSTANCES)]


def by_rate(pool, material, instances):
    """Losses and seconds by seed. The rate that does worst on the first seeds gets no more."""

    def tried(rates, seeds):
        found = pool.starmap(trial, product([material], [instances], rates, seeds), 1)
        return dict(zip(rates, np.reshape(found, (len(rates), -1, 2)), strict=True))

    results = tried(RATES, range(FIRST_SEEDS))
    better = sorted(RATES, key=lambda rate: results[rate][:, 0].min())[:-1]
    for rate, more in tried(better, range(FIRST_SEEDS, SEEDS)).items():
        results[rate] = np.concatenate([results[rate], more])
    return results


def comparison(pool, materials):
    print(f"{STEPS:,} steps of {LANES * RUN:,} samples. By rate: mean loss (deviation, seeds)")
    ratios = []
    for material in materials:
        print(material)
        best = []
        for arm, instances in ARMS.items():
            cells, whole = [], []
            for rate, results in by_rate(pool, material, instances).items():
                losses, seconds = results.T
                figures = losses.mean(), losses.std(ddof=1), seconds.mean()
                cells.append(f"{rate:g}: {figures[0]:.4f} ({figures[1]:.4f}, {len(losses)})")
                whole += [figures] * (len(losses) == SEEDS)
            best.append(min(whole))
            print(f"  {arm:13}", *cells, f"{best[-1][2]:.1f} CPU s", sep="  ")
        ratios.append(np.divide(best[1], best[0]))
    keys = ("loss_ratio", "spread_ratio", "time_ratio")
    print(json.dumps(dict(zip(keys, np.mean(ratios, axis=0).round(3).tolist(), strict=True))))


def ablations(pool, materials, rate=0.03, seeds=4):
    def losses(without):
        cases = product(materials, [INSTANCES], [rate], range(seeds), [without])
        return np.reshape(pool.starmap(trial, cases, 1), (len(materials), seeds, 2))[..., 0]

    whole = losses(None)
    for choice in ("difference vector", "LeakySmeLU (ReLU)", "cube root (log)"):
        ratios = losses(choice).mean(axis=1) / whole.mean(axis=1)
        print(f"Without the {choice}: {ratios.mean():.2f} x the loss, by material", ratios.round(2))
    everyone = pool.starmap(all_to_the_end, product(materials, [rate], range(seeds)), 1)
    everyone = np.reshape(everyone, (len(materials), seeds, INSTANCES))
    for name, found in (("survivor", whole), ("mean instance", everyone.mean(axis=2))):
        ratios = (found / everyone.min(axis=2)).mean(axis=1)
        print(
            f"The {name} against the best of all: {ratios.mean():.2f} x, by material",
            ratios.round(2),
        )


def material_names():
    from .materials import LAYERS

    return list(LAYERS)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if sys.argv[1:] not in ([], ["ablations"]):
        sys.exit('The only argument is "ablations".')
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool(initializer=start_process) as processes:
        (ablations if sys.argv[1:] else comparison)(processes, processes.apply(material_names))
