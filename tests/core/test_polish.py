"""A photograph from the command line, judged by the referee as the piece would be once made."""

import json
import subprocess
import sys
from pathlib import Path

import mitsuba as mi
import numpy as np
import pytest
from fits import light_of
from jobs import PICTURES, Job
from PIL import Image

import reslrb_core
from reslrb_core.design import design, problem_of
from reslrb_core.fabrication.stl import write_stl
from reslrb_core.geometry.relief import Relief
from reslrb_core.optim.schedule import detail, gather
from reslrb_core.storage.folder import JobFolder
from reslrb_core.tracer.shapes.slab import HeightField

REFEREE = Path(__file__).parents[2] / "benchmarks/referee"
CAMERA = PICTURES / "camera.png"
# A quarter of the referee's rays, whose noise costs about 1 dB.
RAYS = 2048
IDEAL = {"setup": "window", "abbe": 0, "mask": True}


def refereed(mesh, *flags):
    command = [REFEREE / "referee.py", mesh, REFEREE / "rigs/window.toml", CAMERA, *flags]
    return json.loads(subprocess.check_output([sys.executable, *map(str, command)]))


def test_a_draft_of_a_photograph_survives_its_polish(tmp_path):
    """The first release's design gets 15 dB here."""
    report = reslrb_core.design_caustic(CAMERA, tmp_path, quality="draft", **IDEAL)
    found = refereed(tmp_path / "shape.stl", "--polish", 0.2, "--rays", RAYS)
    assert found["psnr"] > 26.5 and found["efficiency"] > 0.85
    assert found["solid"] and found["triangles"] <= 10**6
    assert report.score_db == pytest.approx(found["psnr"] + 1, abs=0.5)
    assert (report.polish_mm, report.dropped_paths, report.warnings) == (0.2, 0, ())


@pytest.fixture(scope="module")
def rippled(tmp_path_factory):
    """A coarse mesh, whose facets, polish and smooth shading each give another picture."""
    x, y = np.meshgrid(*[np.linspace(0, 1, 61)] * 2)
    heights = 10 + 0.02 * np.sin(30 * x + 9 * y**2) + 0.01 * np.cos(70 * x * y) - 0.3 * x**2
    path = tmp_path_factory.mktemp("mesh") / "rippled.stl"
    with path.open("wb") as stream:
        write_stl(Relief((100, 100), heights, np.eye(4)).solid(), stream)
    return path


@pytest.mark.parametrize(
    ("polish", "flags"),
    [pytest.param(1.5, ["--polish", 1.5], marks=pytest.mark.slow), (0, ["--smooth"])],
)
def test_a_preview_finishes_a_mesh_as_the_referee_does(rippled, tmp_path, polish, flags):
    reslrb_core.preview_mesh(
        rippled, tmp_path / "out", picture=CAMERA, polish=polish, thickness=10, **IDEAL
    )
    refereed(rippled, *flags, "--size", 64, "--rays", 768, "--picture", tmp_path / "pair.png")
    ours = Image.open(tmp_path / "out/caustic.png").resize((64, 64), Image.Resampling.BOX)
    theirs = np.asarray(Image.open(tmp_path / "pair.png"), float)[:, 64:]
    assert np.std(np.asarray(ours) - theirs) < 0.2 * np.std(theirs)


@pytest.fixture
def folder(tmp_path):
    Job().paints("text.png").write(tmp_path / "job", "draft")
    return JobFolder(tmp_path / "job")


def test_the_light_on_black_is_that_of_the_prediction(folder):
    stages = gather(40, 32, 64), detail(5, 64, 4)
    result = design(folder.read_job(), folder, folder.checkpoints(), lambda *_: None, stages, 2**20)
    (seen,), (setting,) = result.evaluations, result.facts.scenes
    assert setting.light_on_black == pytest.approx(
        seen.caustic[seen.picture < 1e-4].sum() / seen.caustic.sum(), rel=1e-3
    )
    assert 0.1 < setting.light_on_black < 0.9


def test_paths_that_turn_non_finite_are_counted(folder):
    problem = problem_of(folder.read_job(), folder, pytest.fail)
    slopes = np.zeros((2, 101, 101))
    slopes[:, :25] = np.nan
    face = HeightField.of(mi.TensorXf(np.full((101, 101), 10.0)), list(map(mi.TensorXf, slopes)))
    light, dropped = light_of(problem.paintings[0], problem.bench.shaped([face]), 2**16)
    assert np.isfinite(light).all() and dropped / 2**16 == pytest.approx(0.25, abs=0.01)
