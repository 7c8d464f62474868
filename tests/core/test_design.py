"""The command line, end to end, judged on the exported STL."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from lxml import html
from PIL import Image

from pictures import binned, cast_through_facets, correlation, letter_f, save
from reslrb_core import run_job
from reslrb_core.cli import main

SIZE, THICKNESS, THROW, IOR = 60, 4, 200, 1.53


@pytest.fixture(scope="module")
def designed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("design")
    picture = save(folder / "Ф 'f' <i>$x.png", letter_f())
    command = [Path(sys.executable).with_name("reslrb"), "design", picture, "--setup", "window"]
    command += ["--out", folder / "my job", "--quality", "draft", "--seed", 3, "--ior", IOR]
    command += ["--device", "cpu", "--abbe", 0, "--mask"]
    command += ["--size", SIZE, "--thickness", THICKNESS, "--throw", THROW]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return folder / "my job", done


@pytest.fixture(scope="module")
def solid(designed):
    return trimesh.load_mesh(designed[0] / "shape.stl")


def test_the_solid_is_closed_and_of_the_stated_size(designed, solid):
    report = json.loads((designed[0] / "report.json").read_text())
    assert solid.is_volume
    top = THICKNESS + report["relief_mm"]
    assert solid.bounds == pytest.approx(np.array([[-30, -30, 0], [30, 30, top]]), abs=1e-3)
    shaped = solid.triangles[solid.face_normals[:, 2] > 0.01]
    assert shaped[..., 2].min() == pytest.approx(THICKNESS, abs=1e-4)


def test_the_facets_paint_the_picture_the_right_way_round(solid):
    z, wall = np.array([0, 0, 1.0]), np.array([SIZE / 2, SIZE / 2, THICKNESS + THROW])
    points, weights = cast_through_facets(solid.triangles, z, IOR, wall, z)
    light = binned(points, weights, wall, [-SIZE, 0, 0], [0, -SIZE, 0], 64)
    assert correlation(light, letter_f()) > 0.995
    assert light.sum() > 0.95 * SIZE**2


def test_the_report_and_the_prediction_agree(designed):
    report = json.loads((designed[0] / "report.json").read_text())
    error = (np.asarray(Image.open(designed[0] / "caustic.png"), float) - letter_f(256)) / 255
    assert report["score_db"] == pytest.approx(-10 * np.log10(np.mean(error**2)), abs=0.1)
    assert report["score_db"] > 24
    fresnel = (1 - ((IOR - 1) / (IOR + 1)) ** 2) ** 2
    assert 0.95 * fresnel < report["efficiency"] <= fresnel + 0.001
    assert (report["backend"], report["polish_mm"]) == ("llvm", 0.2)
    assert report["seconds"] > 0 and report["peak_memory_mb"] > 0


def test_the_sheet_stands_alone_and_keeps_names_as_text(designed):
    page = html.parse(designed[0] / "sheet.html").getroot()
    assert page.findtext(".//h1") == "Workshop sheet: Ф 'f' <i>$x.png"
    assert not page.xpath("//script | //link | //i")
    assert all(source.startswith("data:image/png") for source in page.xpath("//@src"))
    assert "60 x 60 x" in page.text_content() and "index of 1.53" in page.text_content()
    captions = (each.split(": ") for each in page.xpath("//figcaption/text()")[6:])
    changes = {fault: float(change.split()[0]) for fault, change in captions}
    assert len(changes) == 9
    for fault in ("Wall 20 mm nearer", "Index +0.03", "Twice the polish, 0.4 mm"):
        assert changes[fault] < -1


@pytest.mark.slow
def test_an_export_previews_as_it_was_designed(designed, tmp_path, capsys):
    mesh, picture = tmp_path / "piece.stl", designed[0] / "picture.png"
    assert main(["export", str(designed[0]), "--format", "stl", "--out", str(mesh)]) == 0
    flags = ["--throw", THROW, "--ior", IOR, "--picture", picture]
    flags += ["--setup", "window", "--abbe", 0, "--mask"]
    for name, each in {"exported": mesh, "whole": designed[0] / "shape.stl"}.items():
        assert main(["preview", *map(str, [each, *flags, "--out", tmp_path / name])]) == 0
    designed_db, exported_db, whole_db = (
        json.loads((folder / "report.json").read_text())["score_db"]
        for folder in (designed[0], tmp_path / "exported", tmp_path / "whole")
    )
    assert exported_db == pytest.approx(whole_db, abs=0.3)
    # A draft's own prediction has about half the paths, and their noise costs a quarter of a dB.
    assert exported_db == pytest.approx(designed_db + 0.25, abs=0.3)


def test_progress_shows_stage_and_score(designed):
    assert "Gathering light" in designed[1].stderr and "dB" in designed[1].stderr


def test_a_finished_job_is_left_alone_even_when_moved(designed, tmp_path, capsys):
    moved = shutil.copytree(designed[0], tmp_path / "moved")
    written = (moved / "shape.stl").stat().st_mtime_ns
    assert main(["run", str(moved)]) == 0
    assert "already finished" in capsys.readouterr().out
    assert (moved / "shape.stl").stat().st_mtime_ns == written


def test_an_edited_job_runs_again_and_stops_with_its_caller(designed, tmp_path):
    edited = shutil.copytree(designed[0], tmp_path / "edited")
    job = json.loads((edited / "job.json").read_text())
    (edited / "job.json").write_text(json.dumps(job | {"seed": 4}))

    def interrupt(progress):
        if progress.seconds_left is not None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(edited, on_progress=interrupt)
    assert (edited / "shape.stl").read_bytes() == (designed[0] / "shape.stl").read_bytes()
