"""The pixels that a picture is painted with: as asked, or as the scene and the picture allow."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pictures import correlation, letter_f, save
from reslrb_core import ReslrbError, design_caustic
from reslrb_core.design import design, problem_of
from reslrb_core.job.description import LEAST_RESOLUTION, MOST_RESOLUTION, QUALITIES
from reslrb_core.optim.schedule import Needs, Variation, detail, refining, schedule
from reslrb_core.plan.raster import Raster
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.pictures import of_file, picture_or_text
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage.folder import JobFolder

PANE = {"size": 1000, "throw": 3000, "polish": 0}


def lines():
    """256 pairs, which 256 pixels turn into an even grey."""
    return np.tile(np.array([140, 200], np.uint8), (64, 256))


def fine_print():
    return np.tile(np.array([0, 0, 0, 0, 255, 255], np.uint8), (1024, 171))[:, :1024]


def written(path, picture, quality="standard", setup="window", **settings):
    options = DesignOptions.from_settings(DesignSettings(setup=setup, quality=quality, **settings))
    folder = JobFolder(path / "job")
    folder.create(*options.job_for(of_file(save(path / "print.png", picture))))
    return folder.read_job(), folder


@pytest.mark.parametrize(
    ("picture", "settings", "resolution", "remedy"),
    [
        (letter_f, PANE, 256, None),
        (fine_print, PANE, 512, None),
        (fine_print, PANE | {"quality": "draft"}, 384, "Set the resolution to 512"),
        (fine_print, PANE | {"resolution": 300}, 300, "at a resolution of 300"),
        (fine_print, {}, 256, "The polish blurs it"),
        (fine_print, PANE | {"setup": "sun"}, 256, "The light's size blurs it"),
    ],
)
def test_the_resolution_and_the_warning_follow_from_the_scene_and_the_picture(
    tmp_path, picture, settings, resolution, remedy
):
    warnings = []
    problem = problem_of(*written(tmp_path, picture(), **settings), warnings.append)
    assert max(problem.paintings[0].painted.shape) == resolution
    assert [remedy in each for each in warnings if "fine detail" in each] == [True] * bool(remedy)


@pytest.mark.slow
def test_a_finer_film_paints_lines_that_the_usual_one_cannot_see(tmp_path):
    settings = {"size": (100, 12.5), "throw": 100, "polish": 0, "resolution": 512}
    job, folder = written(tmp_path, lines(), "draft", **settings)
    stages = [detail(15, 200, 0.5, 0, 0, Variation(400))]
    seen = design(job, folder, folder.checkpoints(), lambda *_: None, stages, 2**19).evaluations[0]
    assert seen.caustic.shape == (64, 512, 1)
    assert correlation(seen.caustic, seen.picture) > 0.9


@given(
    st.sampled_from(QUALITIES),
    st.integers(LEAST_RESOLUTION, MOST_RESOLUTION),
    st.builds(
        Needs, st.sampled_from([0, 0.002]), gathered=st.floats(0, 1), has_color=st.booleans()
    ),
)
def test_a_schedule_ends_on_the_resolution_and_costs_at_most_its_square(quality, pixels, needs):
    stages = schedule(quality, replace(needs, pixel=256 / pixels))
    assert min(stage.pixel for stage in stages) == pytest.approx(256 / pixels)
    assert refining(stages)[-1] == stages[-1]
    cost = sum(s.steps * s.step_cost() for s in stages)
    # Gathering is a cost that no resolution changes, so the bound is on the fit that has it all.
    usual_cost = sum(s.steps * s.step_cost() for s in schedule(quality, replace(needs, gathered=1)))
    assert cost <= usual_cost * max(1.1 * (pixels / 256) ** 2, 2)


@given(st.integers(3, 90), st.integers(3, 90), st.floats(0.3, 0.99))
def test_a_picture_keeps_its_light_and_its_place_on_any_film(rows, columns, pixel):
    picture, raster = (
        np.random.default_rng(0).random((rows, columns, 1)),
        Raster((20, 40), 32, pixel),
    )
    found = raster.painted(picture)
    assert found.mean() == pytest.approx(picture.mean() * 20 * 40 / (84 * 104))
    assert found[::-1, ::-1] == pytest.approx(raster.painted(picture[::-1, ::-1]), abs=1e-9)


@pytest.mark.parametrize("text", ["GT", "AMBER", "Hello"])
def test_bold_lettering_is_not_said_to_have_fine_detail(tmp_path, text):
    options = DesignOptions.from_settings(DesignSettings(setup="sun", polish=0))
    (folder := JobFolder(tmp_path / "job")).create(
        *options.job_for(picture_or_text(None, text, None))
    )
    problem_of(folder.read_job(), folder, (warnings := []).append)
    assert not any("fine detail" in each for each in warnings)


@pytest.mark.parametrize("resolution", [0, 63, 2049, 300.5, "768", True])
def test_a_resolution_out_of_range_is_refused(tmp_path, resolution):
    with pytest.raises(ReslrbError, match="from 64 to 2048"):
        design_caustic(
            save(tmp_path / "f.png", letter_f()), tmp_path / "out", resolution=resolution
        )
