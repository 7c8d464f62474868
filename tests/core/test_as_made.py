"""What a made piece will really show, and what the report says of it."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jobs import PICTURES
from lxml import html
from PIL import Image
from scipy import ndimage

from benchmarks.judging import rig_of, rig_text
from pictures import letter_f
from reslrb_core import ReslrbError, design_caustic
from reslrb_core.cli import main
from reslrb_core.design import design, problem_of
from reslrb_core.fabrication.exports import Piece, export_pieces
from reslrb_core.fabrication.options import ExportOptions
from reslrb_core.image.color import to_linear
from reslrb_core.image.score import denoised_score_db, score_db
from reslrb_core.optim.schedule import detail, gather
from reslrb_core.plan.raster import Raster
from reslrb_core.report import machine_errors
from reslrb_core.report.advice import advice_on
from reslrb_core.report.registration import Reframed, registered
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.picture_sources import picture_from
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage.folder import JobFolder

ROOT = Path(__file__).parents[2]
CASES, REFEREE = ROOT / "tests/cases/workshop", ROOT / "benchmarks/referee"
CAMERA = PICTURES / "camera.png"
SHORT = gather(40, 48, 96), detail(20, 96, 4), detail(10, 128, 2)


def written(path, picture=None, **flags):
    options = DesignOptions.from_settings(DesignSettings(quality="draft", **flags))
    job, inputs = options.job_for(picture_from(picture or letter_f()))
    (folder := JobFolder(path)).create(job, inputs)
    return job, folder


def posed(path, **flags):
    return problem_of(*written(path, **flags), lambda _: None)


def short_fit(path, picture=None, **flags):
    job, folder = written(path, picture, **flags)
    return design(job, folder, folder.checkpoints(), lambda *_: None, SHORT, 2**20)


def refereed(folder, rig, picture, *flags):
    rig = rig if isinstance(rig, Path) else REFEREE / f"rigs/{rig}.toml"
    command = [REFEREE / "referee.py", folder / "shape.stl", rig, picture, *flags]
    command += ["--polish", 0.2, "--dark-edges"]
    return json.loads(subprocess.check_output([sys.executable, *map(str, command)]))


@pytest.fixture(scope="module")
def surface(tmp_path_factory):
    (found,) = posed(tmp_path_factory.mktemp("job"), size=(160, 120)).start.surfaces
    return found.refined(300)


def relief_of(surface, amplitudes):
    return surface.at(type(surface.values)(amplitudes)).relief()


def test_waves_have_the_rms_and_the_slopes_of_the_referees(surface):
    found = relief_of(surface, machine_errors.waves(surface, np.random.default_rng(0)))
    cell = surface.face.cell(found.shape)
    noise = np.random.default_rng(0).normal(size=found.shape)
    theirs = np.subtract(*(ndimage.gaussian_filter(noise, s / cell, mode="wrap") for s in (1, 5)))
    slopes = [np.std(np.gradient(each / each.std())) for each in (found, theirs)]
    assert found.std() == pytest.approx(1e-3, rel=0.05)
    assert slopes[0] == pytest.approx(slopes[1], rel=0.05)


def test_tool_marks_run_along_the_longer_side(surface):
    found = relief_of(surface, machine_errors.tool_marks(surface, np.random.default_rng(0)))
    assert found.std() == pytest.approx(1e-3, rel=0.1) and np.ptp(found, axis=1).max() < 1e-9


def test_terraces_round_the_heights_to_layers(surface):
    amplitudes = np.zeros(surface.values.shape)
    amplitudes[1, 0] = amplitudes[0, 1] = 0.2 / surface.unit_mm
    sloped = surface.at(type(surface.values)(amplitudes))
    found, heights = relief_of(surface, machine_errors.terraces(sloped, 0.05)), sloped.heights()
    exact = np.round(heights / 0.05) * 0.05 - heights
    assert np.std(ndimage.gaussian_filter(found - exact, 4)) < 0.3 * exact.std()


@settings(max_examples=8, deadline=None)
@given(st.floats(-6, 6), st.floats(-6, 6), st.floats(0.95, 1.05))
def test_a_picture_that_only_moves_and_grows_keeps_its_score(down, right, scale):
    raster, picture = Raster((96, 128), 32), to_linear(letter_f(128)[16:-16, :, None] / 255)
    light = raster.blurred(raster.painted(picture), 2)
    wanted, middle = Reframed(light, raster)((48, 64)), np.subtract(raster.shape, 1) / 2
    offset = middle - (middle + np.array([down, right])) / scale
    moved = ndimage.affine_transform(light[..., 0], np.eye(2) / scale, offset)[..., None]
    assert registered(Reframed(moved, raster), 0 * wanted, wanted).score_db > 35


def test_a_renders_noise_is_not_held_against_a_design():
    picture = to_linear(letter_f(256)[..., None] / 255)
    light, random = ndimage.gaussian_filter(picture, 2), np.random.default_rng(0)
    first, second = (random.poisson(light * 200) / 200 for _ in range(2))
    exact = score_db(light, picture)
    assert score_db(first + second, picture) < exact - 0.3
    assert denoised_score_db(first, second, picture) == pytest.approx(exact, abs=0.1)


@pytest.mark.parametrize("flags", [{"setup": "mirror"}, {"setup": "torch", "lamp_size": 5}])
def test_a_signet_that_the_light_blurs_is_refused_with_what_would_work(tmp_path, flags):
    flags |= {"size": 14}
    with pytest.raises(ReslrbError, match="is so large") as refusal:
        posed(tmp_path / "refused", **flags)
    throw = re.search(r"([\d.]+) mm \(--throw\)", str(refusal.value))[1]
    size = re.search(r"--size ([\d.]+)", str(refusal.value))[1]
    for name, remedy in {"throw": throw, "size": size}.items():
        (painting,) = posed(tmp_path / name, **flags | {name: remedy}).paintings
        assert 0.025 < painting.blur.width / 256 < 0.045


def test_a_mirrors_advice_names_the_light_and_what_can_be_changed(tmp_path):
    problem = posed(tmp_path, setup="mirror", size=30)
    advice = advice_on(problem.bench, problem.paintings[0])
    assert 'the light "sun"' in advice and "shorter throw" in advice and "mirror" not in advice


def test_a_preview_follows_the_light_of_a_prism(tmp_path, capsys):
    assert main(["preview", str(CASES / "prism.stl"), "--out", str(tmp_path), "--face", "+z"]) == 0
    share = int(re.search(r"(\d+)% of the light is in the frame", capsys.readouterr().out)[1])
    (frame,) = json.loads((tmp_path / "report.json").read_text())["frames"]
    wedge = np.arctan(1 / 3)
    shift = 295 * np.tan(np.arcsin(1.49 * np.sin(wedge)) - wedge)
    assert share > 80 and frame["centre"][:2] == pytest.approx((shift, 0), abs=2)


@pytest.mark.slow
def test_the_default_draft_shows_what_it_predicts_and_needs_the_accuracy_that_it_names(tmp_path):
    report = design_caustic(CAMERA, tmp_path, quality="draft")
    asked = tmp_path, "sun", CAMERA, "--unmasked", "--rays", 3072
    found = refereed(*asked)["psnr"]
    assert found > 24 and report.score_db == pytest.approx(found, abs=0.5)
    assert 2 < found - refereed(*asked, "--waviness", report.accuracy_um)["psnr"] < 4
    assert (report.verdict, report.warnings, report.mask_mm) == ("clear", (), None)


@pytest.mark.slow
def test_an_oblong_picture_is_scored_on_the_referees_pixels(tmp_path):
    Image.open(PICTURES / "astronaut.png").crop((128, 0, 384, 512)).save(file := tmp_path / "a.png")
    report = design_caustic(file, folder := tmp_path / "job", quality="draft", abbe=0)
    (rig := tmp_path / "own.toml").write_text(rig_text(rig_of(folder, 0.5)))
    found = refereed(folder, rig, file, "--unmasked")["psnr"]
    assert report.score_db == pytest.approx(found, abs=0.5)


@pytest.mark.slow
def test_the_torchs_draft_can_be_made_and_holds_with_its_lamp_aside(tmp_path):
    report = design_caustic(CAMERA, tmp_path, quality="draft", setup="torch", abbe=0)
    assert report.relief_mm <= 20 and report.tightest_hollow_mm >= 1
    there, aside = (
        refereed(tmp_path, rig, CAMERA, "--size", 128, "--rays", 1536)["psnr"]
        for rig in ("torch", "torch-aside")
    )
    assert there > 26 and aside > 22
    captions = html.parse(tmp_path / "sheet.html").xpath("//figcaption/text()")
    (change,) = (float(each.split()[-2]) for each in captions if "lamp 11 mm aside" in each)
    # The referee's frame follows the unshaped light, and the sheet's follows the picture itself.
    assert aside - there < change < 0.3
    assert any("A lamp 2 mm wide" in each for each in captions)


@pytest.mark.slow
def test_a_window_paints_a_word_on_the_floor(tmp_path):
    report = design_caustic(
        PICTURES / "word.png", tmp_path, quality="draft", floor=True, incidence=38
    )
    (frame,), height = report.frames, np.radians(38)
    half, deep = frame.right[0] / 2 * np.array([1, np.divide(*report.caustic.shape[:2])])
    (rig := tmp_path / "floor.toml").write_text(
        f"""
        material = {{kind = "glass", ior = 1.49}}
        [light]
        kind = "parallel"
        direction = [0, {-np.sin(height)}, {np.cos(height)}]
        angular_diameter = 0.53
        [frame]
        top_left = [{frame.centre[0] - half}, -200, {frame.centre[2] - deep}]
        right = [{2 * half}, 0, 0]
        down = [0, 0, {2 * deep}]
        """
    )
    flags = "--unmasked", "--size", 128, "--rays", 1024
    assert refereed(tmp_path, rig, PICTURES / "word.png", *flags)["correlation"] > 0.9


@pytest.mark.slow
def test_the_light_of_a_stars_arms_joins_the_picture_and_leaves_no_streaks(tmp_path):
    """With a film that ends near the frame, the stray is 0.6 and the efficiency 0.67."""
    flags = {"quality": "draft", "outline": CASES / "star.svg", "abbe": 0}
    report = design_caustic(PICTURES / "heart.png", tmp_path, **flags)
    assert report.stray < 0.35 and report.efficiency > 0.8


@pytest.mark.slow
def test_a_thick_slab_close_to_its_lamp_paints_a_grid(tmp_path):
    flags = {"setup": "torch", "lamp_distance": 80, "thickness": 30, "throw": 150, "abbe": 0}
    assert short_fit(tmp_path, CASES / "grid.png", **flags).worst.likeness()[0] > 0.8


@pytest.mark.slow
def test_a_tiny_round_piece_is_as_good_when_it_is_thick_and_gives_a_height_map(tmp_path):
    flags = {"size": 14, "outline": "round", "throw": 40, "abbe": 0}
    thick, thin = (
        short_fit(tmp_path / "a", **flags),
        short_fit(tmp_path / "b", thickness=3, **flags),
    )
    assert thick.worst.score_db > thin.worst.score_db - 1
    piece, out = Piece("slab", thick.fitted[0], 0.2), tmp_path / "piece.png"
    assert export_pieces([piece], out, ExportOptions("heightmap"), None)[0].path.exists()


@pytest.mark.slow
def test_a_printer_that_cannot_hold_the_accuracy_lowers_the_verdict(tmp_path):
    flags = {"setup": "window", "abbe": 0, "mask": True, "layer_height": 0.05}
    printed = short_fit(tmp_path / "a", CAMERA, **flags)
    assert printed.facts.accuracy < 5 and printed.verdict != "clear"
    assert "A printer leaves a waviness of about 5" in printed.advice
    assert "a shorter throw, a larger piece or a wider light" in printed.advice
    waves, layers = printed.facts.scenes[0].as_made
    assert waves.change_db < -3 and layers.change_db < -0.3 and "Layers of 0.05" in layers.fault
    assert printed.facts.mask == (135, 135)
    assert short_fit(tmp_path / "b", CAMERA, waviness=0.05, **flags).verdict == "clear"
