"""Scripts and files from earlier releases keep working. See tests/stored/README.md."""

import hashlib
import json
import re
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import trimesh
from marks import slow
from PIL import Image
from scipy.spatial import KDTree

import public_surface
import reslrb_core
from pictures import correlation, letter_f
from reslrb_core.cli import main
from reslrb_core.storage.fitted import read_fitted
from reslrb_core.storage.folder import JobFolder
from reslrb_core.worker.publisher import Publisher
from reslrb_core.worker.run import run

STORED = Path(__file__).parents[1] / "stored"
# Each has its upgrade step in the changelog.
CHANGED = {
    *(
        f"reslrb {each} --setup: nargs=None default=window"
        for each in ("design", "batch", "preview")
    ),
    *(f"{each}: keyword setup='window'" for each in ("design_caustic", "preview_mesh")),
}


@pytest.fixture(params=["finished-job-format-1", "finished-job-0.2.0"])
def finished(request, tmp_path):
    return shutil.copytree(STORED / request.param, tmp_path / "job")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_the_public_names_are_all_still_there(release):
    released = set((STORED / f"public-core-{release}.txt").read_text().splitlines())
    assert public_surface.broken(released, public_surface.facts()) <= CHANGED


def test_a_finished_job_stays_finished_and_gives_its_report(finished):
    before = contents(finished)
    report = reslrb_core.run_job(finished)
    stored = json.loads(before["report.json"])
    del stored["job_sha256"]
    assert json.loads(json.dumps(asdict(report))).items() >= stored.items()
    assert contents(finished) == before


@pytest.mark.parametrize("kind", ["stl", "3mf", "obj"])
def test_a_job_of_0_1_0_exports_the_same_triangles(tmp_path, kind):
    finished = shutil.copytree(STORED / "finished-job-format-1", tmp_path / "job")
    (exported,) = reslrb_core.export_design(finished, kind)
    now, then = (trimesh.load_mesh(path) for path in (exported.path, finished / "shape.stl"))
    assert now.triangles == pytest.approx(then.triangles, abs=1e-5)


def test_a_finished_job_exports_the_same_heights(finished):
    (exported,) = reslrb_core.export_design(finished, "heightmap")
    black, white = map(
        float, re.search("Black is (.+?) mm and white (.+?) mm", exported.notes[0]).groups()
    )
    heights = black + (white - black) * np.asarray(Image.open(exported.path))[::-1] / 65535
    assert heights == pytest.approx(np.load(finished / "fitted.npz")["0.heights"], abs=2e-4)
    assert main(["export", str(finished), "--format", "step"]) == 0


@pytest.mark.parametrize(
    ("name", "edit", "polish"),
    [
        ("stopped-job-format-1", {}, 0),
        ("finished-job-format-1", {}, 0),
        ("stopped-job-format-1", {"polish": 0.5}, 0.5),
        ("finished-job-format-1", {"polish": None}, 0.2),
        ("job-format-1", {}, 0.2),
        ("stopped-vessel-0.2.0", {}, 0),
    ],
)
def test_a_job_has_the_polish_that_its_release_meant(tmp_path, name, edit, polish):
    folder = JobFolder(shutil.copytree(STORED / name, tmp_path / "job"))
    folder.job_file.write_text(json.dumps(json.loads(folder.job_file.read_text()) | edit))
    assert folder.read_job().polish == polish


@pytest.mark.parametrize(("figures", "polish"), [({}, 0), ({"polish_mm": 0.2}, 0.2)])
def test_a_job_that_was_written_by_hand_stays_finished_with_its_polish(tmp_path, figures, polish):
    """Both releases hashed the very bytes of job.json."""
    folder = JobFolder(shutil.copytree(STORED / "finished-job-format-1", tmp_path / "job"))
    text = json.dumps(json.loads(folder.job_file.read_text()), indent=1, sort_keys=True).encode()
    inputs = b"".join(
        (folder.path / n).read_bytes() for n in ("slab.npz", "wall.npz", "picture.png")
    )
    digest = {"job_sha256": hashlib.sha256(text + inputs).hexdigest()}
    folder.report_file.write_text(
        json.dumps(json.loads(folder.report_file.read_text()) | figures | digest)
    )
    folder.job_file.write_bytes(text.replace(b"\n", b"\r\n"))
    assert folder.finished_report() and folder.read_job().polish == polish


class Stopping(Publisher):
    """Ends the run as soon as it has shown a shape."""

    def __init__(self, folder):
        super().__init__(folder)
        self.shown, self.progress = folder.best_file, None

    def publish(self, progress, *more):
        super().publish(progress, *more)
        self.progress = progress
        if self.shown.exists():
            raise KeyboardInterrupt


def first_gaps(folder, name):
    """How far each point that the release saved lies above the first shape that a run shows."""
    with pytest.raises(KeyboardInterrupt):
        run(folder, publisher := Stopping(folder), "cpu", ())
    assert not any("started again" in each for each in publisher.progress.warnings)
    solid, points = (
        read_fitted(folder.best_file)[0].solid(),
        np.load(STORED / f"{name}.npz")["points"],
    )
    triangles = np.asarray(solid.vertices, float)[solid.faces]
    nearest = triangles[KDTree(triangles.mean(axis=1)).query(points)[1]]
    return np.sum((points - nearest[:, 0]) * trimesh.triangles.normals(nearest)[0], axis=1)


@pytest.mark.parametrize("name", ["stopped-job-format-1", "stopped-slab-0.2.0"])
def test_a_stopped_job_goes_on_from_its_saved_surface(tmp_path, name):
    """A fit that starts afresh is at least four times as far from it."""
    folder = JobFolder(shutil.copytree(STORED / name, tmp_path / "job"))
    assert np.abs(first_gaps(folder, name)).mean() < 1


@pytest.mark.slow
def test_a_stopped_vessel_goes_on_with_its_saved_relief(tmp_path):
    """The smooth surface under it is worked out anew, and differs by up to 0.15 mm."""
    name = "stopped-vessel-0.2.0"
    resumed, afresh = (JobFolder(shutil.copytree(STORED / name, tmp_path / n)) for n in "ab")
    afresh.checkpoint_file.unlink()
    saved, missing = first_gaps(afresh, name), first_gaps(resumed, name)
    assert correlation(saved, saved - missing) > 0.9 and missing.std() < 0.5 * saved.std()


@pytest.mark.parametrize("name", ["stopped-job-format-1", *slow("stopped-slab-0.2.0")])
def test_a_stopped_job_runs_to_its_end(tmp_path, name):
    folder = shutil.copytree(STORED / name, tmp_path / "job")
    assert main(["run", str(folder)]) == 0
    caustic = Image.open(folder / "caustic.png").resize((64, 64), Image.Resampling.BOX)
    assert correlation(np.asarray(caustic), letter_f()) > 0.98
    assert trimesh.load_mesh(folder / "shape.stl").is_volume
    assert not (folder / "checkpoint.npz").exists()
