"""The optimisers on losses with known minima, and on ones that fail."""

import math
from dataclasses import dataclass

import mitsuba as mi
import numpy as np
import pytest

from reslrb_core.optim.optimizers import OPTIMIZERS

STIFFNESS = np.geomspace(1, 100, 48).reshape(4, 4, 3)


@dataclass
class Unknowns:
    values: mi.TensorXf

    def preconditioner(self):
        return np.ones(STIFFNESS.shape)

    def compliance(self):
        return 1 / STIFFNESS

    def squares(self):
        return 0 * STIFFNESS


def minimised(name, steps, spoil=lambda step, loss: loss):
    """Returns the error of the best point after each step."""
    optimizer, errors = OPTIMIZERS[name]([Unknowns(mi.TensorXf(np.ones(STIFFNESS.shape)))]), []
    for step in range(steps):
        error = optimizer.trial[0].numpy() - 0.4
        loss = spoil(step, float(np.sum(STIFFNESS * error**2) / 2))
        gradient = STIFFNESS * error if math.isfinite(loss) else math.nan * error
        optimizer.update(loss, [mi.TensorXf(gradient)], step / steps)
        errors.append(np.abs(optimizer.best[0].numpy() - 0.4).max())
    return errors


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_it_finds_the_minimum_though_some_losses_are_not_finite(name):
    errors = minimised(name, 90, lambda step, loss: math.nan if step in (3, 4, 20) else loss)
    assert np.isfinite(errors).all() and errors[-1] < 0.005


@pytest.mark.parametrize("failure", [math.nan, math.inf, 1e9])
def test_a_line_search_that_never_succeeds_again_keeps_the_best_point(failure):
    errors = minimised("lbfgs", 30, lambda step, loss: loss if step < 10 else failure)
    assert errors[9] < errors[0] and set(errors[9:]) == {errors[9]}


@pytest.mark.parametrize("power", [0.5, 0.8, 1, 1.01, 1.1])
@pytest.mark.parametrize("start", [3, 10, 50])
def test_lbfgs_crosses_a_slope_that_has_hardly_any_curvature(power, start):
    """As at the start of a stage, whose finer film finds errors that grow like |x|."""
    optimizer = OPTIMIZERS["lbfgs"]([Unknowns(mi.TensorXf(np.full(STIFFNESS.shape, start * 1.0)))])
    for _ in range(25):
        x = optimizer.trial[0].numpy().astype(float)
        loss, slope = (1 + x**2) ** (power / 2), power * x * (1 + x**2) ** (power / 2 - 1)
        optimizer.update(loss.sum(), [mi.TensorXf(slope)], 0)
    assert np.abs(optimizer.best[0].numpy()).max() < 0.05


def test_a_start_without_a_finite_loss_stays_as_it_is():
    assert minimised("lbfgs", 8, lambda *_: math.nan) == pytest.approx([0.6] * 8)


def test_the_noise_of_a_colour_fades_where_the_loss_does_not_care():
    noisy = np.random.default_rng(0).uniform(0.45, 0.55, (16, 16, 3))
    optimizer = OPTIMIZERS["adam"]([Unknowns(mi.TensorXf(noisy))])
    for step in range(8):
        optimizer.update(1, [mi.TensorXf(0 * noisy)], step / 50)
    assert optimizer.best[0].numpy().std() < noisy.std() / 3
