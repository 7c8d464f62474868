"""Scripts and files from the first release keep working. See tests/stored/README.md."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image

import public_surface
import reslrb_core
from pictures import correlation, letter_f
from reslrb_core.cli import main

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def finished(tmp_path):
    return shutil.copytree(STORED / "finished-job-format-1", tmp_path / "job")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_public_names_are_all_still_there():
    released = set((STORED / "public-core-0.1.0.txt").read_text().splitlines())
    assert public_surface.broken(released, public_surface.facts()) == set()


def test_a_finished_job_stays_finished_and_gives_its_report(finished):
    before = contents(finished)
    report = reslrb_core.run_job(finished)
    stored = json.loads(before["report.json"])
    del stored["job_sha256"]
    assert json.loads(json.dumps({name: getattr(report, name) for name in stored})) == stored
    assert contents(finished) == before


@pytest.mark.parametrize("kind", ["stl", "3mf", "obj"])
def test_a_finished_job_exports_the_same_triangles(finished, kind):
    (exported,) = reslrb_core.export_design(finished, kind)
    now, then = (trimesh.load_mesh(path) for path in (exported.path, finished / "shape.stl"))
    assert now.triangles == pytest.approx(then.triangles, abs=1e-5)


def test_a_finished_job_exports_the_same_heights(finished):
    (exported,) = reslrb_core.export_design(finished, "heightmap")
    assert "Black is 10.000000 mm and white 22.960690 mm" in exported.notes[0]
    heights = 10 + 12.96069 * np.asarray(Image.open(exported.path))[::-1] / 65535
    assert heights == pytest.approx(np.load(finished / "fitted.npz")["0.heights"], abs=2e-4)
    assert main(["export", str(finished), "--format", "step"]) == 0


def test_a_job_that_was_stopped_at_a_checkpoint_runs_to_its_end(tmp_path):
    folder = shutil.copytree(STORED / "stopped-job-format-1", tmp_path / "job")
    assert main(["run", str(folder)]) == 0
    caustic = Image.open(folder / "caustic.png").resize((64, 64), Image.Resampling.BOX)
    assert correlation(np.asarray(caustic), letter_f()) > 0.98
    assert trimesh.load_mesh(folder / "shape.stl").is_volume
    assert not (folder / "checkpoint.npz").exists()
