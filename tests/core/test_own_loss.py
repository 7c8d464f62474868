"""A loss of the caller's own runs in the fit, and is never dropped in silence."""

import drjit as dr
import mitsuba as mi
import numpy as np
import pytest

from pictures import correlation, letter_f
from reslrb_core import ReslrbError, design_caustic, run_job
from reslrb_core.cli import main
from reslrb_core.image.color import to_linear

SMALL = {"quality": "draft", "resolution": 64, "size": 50}
SMALL |= {"setup": "window", "abbe": 0, "mask": True}
F = to_linear(letter_f() / 255)


def towards(picture):
    wanted = mi.TensorXf(np.dstack([picture] * 3))
    return lambda image: dr.mean(dr.square(image - wanted), axis=None)


@pytest.mark.slow
def test_the_fit_follows_the_loss_and_not_the_picture(tmp_path, capfd):
    seen = []
    report = design_caustic(F, tmp_path, loss=towards(F.T), on_progress=seen.append, **SMALL)
    light = report.caustic[..., 0]
    # The first steps gather the light for the picture, and the loss must undo that.
    assert correlation(light, F.T) > 0.8 and correlation(light, F) < 0.6
    assert report.caustic.shape == (64, 64, 3)
    assert seen[-1].fraction > 0.9 and not capfd.readouterr().out
    assert run_job(tmp_path) == report
    assert main(["run", str(tmp_path), "--again"]) == 1 and run_job(tmp_path) == report


@pytest.mark.parametrize(
    "loss",
    [3, lambda image: image, lambda image: 1.0, lambda image: mi.Float(1)],
    ids=["no function", "an image", "a float", "a constant"],
)
def test_a_loss_that_gives_no_scalar_is_refused_before_the_first_step(tmp_path, loss):
    seen = []
    with pytest.raises(ReslrbError, match="loss"):
        design_caustic(F, tmp_path, loss=loss, on_progress=seen.append, **SMALL)
    assert not any(each.fraction for each in seen) and not any(tmp_path.iterdir())


def test_a_stopped_fit_goes_on_only_with_its_loss(tmp_path):
    def stop(progress):
        if progress.fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        design_caustic(F, tmp_path, loss=towards(F), on_progress=stop, **SMALL)
    with pytest.raises(ReslrbError, match="a loss of your own"):
        run_job(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        run_job(tmp_path, loss=towards(F), on_progress=stop)


def test_the_loss_keeps_the_device_of_its_arrays(tmp_path):
    other = "gpu" if mi.variant().startswith("llvm") else "cpu"
    with pytest.raises(ReslrbError, match=f"`loss` cannot run on the device '{other}'"):
        design_caustic(F, tmp_path, loss=towards(F), device=other, **SMALL)
    assert not any(tmp_path.iterdir())
