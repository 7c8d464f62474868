"""Colour fringes, judged by a wedge of glass, whose spectrum Snell's and Cauchy's laws give."""

from dataclasses import replace

import numpy as np
import pytest
from fits import light_of
from light_maps import traced

from pictures import letter_f, save
from reslrb_core import ReslrbError, design_caustic
from reslrb_core.design import design, problem_of
from reslrb_core.geometry.relief import Relief
from reslrb_core.image.light_map import irradiance_at
from reslrb_core.job import description as d
from reslrb_core.job.lights import Sun
from reslrb_core.job.materials import Diffuse, Glass
from reslrb_core.optim.schedule import Needs, gather, schedule
from reslrb_core.report.prediction import Prediction
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.pictures import of_file
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage.folder import JobFolder
from reslrb_core.storage.meshes import InstancedMesh

IOR, ABBE, THROW, SLOPE = 1.5, 20, 3000, 0.25


def landing(nanometres):
    """Along x, of the light that leaves the middle of the wedge."""
    ior = IOR + (IOR - 1) / ABBE * (nanometres**-2 - 550**-2) / (486.1**-2 - 656.3**-2)
    tilt = np.arctan(SLOPE)
    return THROW * np.tan(np.arcsin(ior * np.sin(tilt)) - tilt)


def wedge(abbe, color=(1.0, 1.0, 1.0)):
    """It is 2 mm wide, which is far narrower than its spectrum."""
    solid = Relief((2, 40), np.array([[1 - SLOPE, 1 + SLOPE]] * 2), np.eye(4)).solid()
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 1000
    wall = InstancedMesh(np.c_[corners, [THROW + 1] * 4], np.array([(0, 1, 2), (0, 2, 3)]))
    scene = {
        "objects": (
            d.SceneObject("wedge", "wedge.npz", (Glass(IOR, abbe=abbe),)),
            d.SceneObject("wall", "wall.npz", (Diffuse(),)),
        ),
        "lights": (Sun("sun", (0, 0, 1), color),),
        "quality": "draft",
    }
    return scene, {
        "wedge.npz": InstancedMesh(solid.vertices, solid.faces).pack(),
        "wall.npz": wall.pack(),
    }


def baked(abbe, path):
    """Places along x, and the light there by channel."""
    scene, inputs = wedge(abbe)
    folder = traced(path, d.TraceJob(**scene, receiver="wall", is_frame=True), inputs)
    x, y = np.meshgrid(landing(550) + np.linspace(-50, 50, 1024), np.linspace(-15, 15, 64))
    points = np.stack([x, y, 0 * x + THROW + 1], axis=2).reshape(-1, 3)
    return x[0], irradiance_at(folder, points).reshape(*x.shape, 3).mean(axis=0)


def posed(abbe, path, color=(1.0, 1.0, 1.0)):
    scene, inputs = wedge(abbe, color)
    frame = d.Placement((landing(550), 0, THROW + 1), (-100, 0, 0), (0, 1, 0))
    target = d.Target(d.Picture("f.png", "f"), d.OnReceiver("wall", frame), ("sun",))
    job = d.DesignJob(**scene, free=(d.AsItIs("wedge"),), targets=(target,), polish=0.0)
    picture = save(path.with_suffix(".png"), letter_f()).read_bytes()
    (folder := JobFolder(path)).create(job, inputs | {"f.png": picture})
    return problem_of(job, folder, lambda _: None)


def predicted(abbe, path, color=(1.0, 1.0, 1.0)):
    problem = posed(abbe, path, color)
    light = Prediction(problem.paintings[0], problem.bench.state, 2**17).evaluation.caustic
    return landing(550) + 50 - (np.arange(256) + 0.5) * 100 / 256, light.mean(axis=0)


@pytest.mark.parametrize("spectrum", [predicted, baked])
def test_a_wedge_casts_a_spectrum_without_gaps_and_loses_no_light(spectrum, tmp_path):
    x, light = spectrum(ABBE, tmp_path / "flint")
    centres = x @ light / light.sum(axis=0)
    assert centres == pytest.approx([landing(each) for each in (610, 550, 460)], abs=0.8)
    between = light[(x > landing(610)) & (x < landing(460))].sum(axis=1)
    assert between.min() > 0.1 * between.max()
    _, plain = spectrum(0, tmp_path / "plain")
    assert np.count_nonzero(plain[:, 0] > 0.2 * plain.max()) < 0.03 * len(x)
    assert light.sum(axis=0) == pytest.approx([plain[:, 0].sum()] * 3, rel=0.03)


def test_one_wavelength_lands_where_cauchys_law_sends_it(tmp_path):
    problem = posed(ABBE, tmp_path / "flint")
    state, x = replace(problem.bench.state, wavelength=460), 50 - (np.arange(256) + 0.5) * 100 / 256
    light = light_of(problem.paintings[0], state, 2**16)[0]
    profile = light.sum(axis=(0, 2))
    assert landing(550) + x @ profile / profile.sum() == pytest.approx(landing(460), abs=0.2)
    assert np.count_nonzero(profile > 0.01 * profile.max()) < 10


@pytest.mark.parametrize("quality", d.QUALITIES)
def test_the_last_stage_weighs_each_wavelength_alike(quality):
    plain, dispersed = (schedule(quality, Needs(0.002, wavelengths=w)) for w in ((), (6, 5)))
    assert dispersed[:-1] == plain[:-1]
    for wavelength in (6, 5):
        weights = [
            each.weight for each in dispersed[-1].variations if each.wavelength == wavelength
        ]
        assert weights == [each.weight / 2 for each in plain[-1].variations]


def test_a_grey_picture_is_not_marked_down_for_the_colour_of_its_light(tmp_path):
    _, white = predicted(ABBE, tmp_path / "white")
    _, warm = predicted(ABBE, tmp_path / "warm", color=(1.0, 0.6, 0.2))
    assert warm == pytest.approx(white, rel=1e-3, abs=1e-5)


@pytest.mark.slow
def test_the_sheet_of_a_preset_shows_fringes_that_its_prediction_has_not(tmp_path):
    options = DesignOptions.from_settings(
        DesignSettings(
            preset="milled-acrylic", setup="window", abbe=0, quality="draft", resolution=64
        )
    )
    job, inputs = options.job_for(of_file(save(tmp_path / "f.png", letter_f())))
    (folder := JobFolder(tmp_path / "job")).create(job, inputs)
    stages = [gather(30, 32, 64)]
    result = design(job, folder, folder.checkpoints(), lambda *_: None, stages, 2**18)
    assert result.evaluations[0].caustic.shape == (64, 64, 1)
    (fringed,) = (each for each in result.facts.scenes[0].trials if "fringes" in each.fault)
    assert np.abs(fringed.caustic[..., 0] - fringed.caustic[..., 2]).max() > 0.1
    assert "Abbe number 57" in fringed.fault


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"abbe": -57}, "Abbe number is -57"),
        ({"abbe": 0.5}, "5 or more"),
        ({"abbe": float("nan")}, "Abbe number is nan"),
        ({"abbe": 57, "setup": "mirror"}, "mirror setup has no abbe"),
    ],
)
def test_an_abbe_number_that_no_piece_can_have_is_refused(tmp_path, settings, words):
    with pytest.raises(ReslrbError, match=words):
        design_caustic(save(tmp_path / "f.png", letter_f()), tmp_path / "out", **settings)
