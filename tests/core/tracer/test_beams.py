"""The film of beams alone, on landing maps whose images are known."""

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest

from reslrb_core.optim.terms.folds import Folds
from reslrb_core.tracer.beams import Beams
from reslrb_core.tracer.film import Film
from reslrb_core.tracer.lattice import grid_cells
from scenes import adjoint_image, relative_error

FILM, NODES = Film(32, 32, channels=1), 9
U, V = np.meshgrid(*[np.linspace(0, 1, NODES)] * 2)


def paths_at(x, y):
    return mi.ArrayXf([mi.Float(np.ravel(each)) for each in (x, y, np.ones_like(x))])


def beams_of(paths, depths=1):
    depths = mi.UInt32(np.broadcast_to(depths, U.shape).ravel().astype(np.uint32))
    return Beams.between(paths, depths, list(map(mi.UInt32, grid_cells(NODES, NODES))))


def image_of(paths, depths=1):
    return beams_of(paths, depths).splat(FILM).numpy()[..., 0]


def test_a_few_paths_light_many_pixels_evenly():
    image = image_of(paths_at(3.3 + 25 * U, 4.1 + 21 * V))
    assert image.sum() == pytest.approx((NODES - 1) ** 2)
    assert image[6:23, 5:26] == pytest.approx((NODES - 1) ** 2 / (25 * 21), rel=0.01)


def test_paths_that_part_leave_the_gap_between_them_dark():
    is_right = U > 0.5
    paths = paths_at(2 + 8 * U + 18 * is_right, 4 + 20 * V)
    joined, parted = image_of(paths), image_of(paths, 1 + is_right)
    assert joined[5:23, 9:22].min() > 0 and parted[:, 9:22].max() == 0
    assert parted.sum() == pytest.approx(joined.sum())


def test_the_gradient_matches_finite_differences():
    random, adjoint = np.random.default_rng(0), adjoint_image((32, 32, 1))
    start = np.array(paths_at(4 + 24 * U + np.sin(5 * V), 4 + 24 * V**1.5))
    attached = mi.ArrayXf(list(map(mi.Float, start)))
    dr.enable_grad(attached)
    dr.backward(dr.sum((beams_of(attached).splat(FILM) * mi.TensorXf(adjoint)).array))

    def loss(paths):
        return np.vdot(image_of(mi.ArrayXf(list(map(mi.Float, paths)))), adjoint)

    ways = random.normal(0, 0.05, (4, *start.shape))
    expected = [(loss(start + way) - loss(start - way)) / 2 for way in ways]
    assert relative_error(np.tensordot(ways, np.array(dr.grad(attached))), expected) < 0.02


@pytest.mark.parametrize("turn", [(1, 0, 0, 1), (-1, 0, 0, 1), (0, -1, 1, 0), (-1, 0, 0, -1)])
def test_only_a_fold_is_penalised_however_the_picture_is_turned(turn):
    def beams(x):
        return beams_of(paths_at(*np.reshape(turn, (2, 2)) @ np.array([x.ravel(), 8 * V.ravel()])))

    def penalty(x, at_rest=8 * U):
        return Folds(beams(at_rest), 1)(beams(x))[0]

    assert penalty(8 * U**2) == 0
    # One column of eight runs backwards, with a stretch of -0.5.
    assert penalty(8 * U - 1.5 * (U > 0.5)) == pytest.approx(0.5**2 / 8, rel=0.01)
    assert penalty(8 * U - 1.5 * (U > 0.5), at_rest=8 * U - 2 * (U > 0.5)) == 0
