"""Arrays in and out of the library, a piece of one's own, and the page that shows them."""

import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from dataclasses import asdict
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

import reslrb_core
from pictures import correlation, letter_f, save
from reslrb_core import ReslrbError, design_caustic
from reslrb_core.cli import main
from reslrb_core.image.color import to_linear, to_srgb
from reslrb_core.image.reading import read_picture
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.picture_sources import picture_from
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage.meshes import InstancedMesh

ROOT = Path(__file__).parents[2]
PLATE = trimesh.creation.box((60, 40, 8))


def light_of(picture, folder):
    found = picture_from(picture)
    (path := folder / found.picture.file).write_bytes(found.content)
    light = read_picture(path, "", 6)
    assert found.aspect() == light.shape[1] / light.shape[0]
    return light


@given(arrays(np.uint8, st.tuples(st.just(4), st.just(6), st.integers(1, 4))))
def test_each_kind_of_array_means_the_same_light(tmp_path_factory, encoded):
    encoded[0, 0], has_alpha = 255, encoded.shape[2] in (2, 4)
    alpha = encoded[..., -1:] / 255 if has_alpha else np.ones((4, 6, 0))
    linear = to_linear(encoded[..., : encoded.shape[2] - has_alpha] / 255)
    expected = np.broadcast_to(linear * alpha if has_alpha else linear, (4, 6, 3))
    for picture in (
        encoded,
        encoded.tolist(),
        encoded.astype(np.uint16) * 257,
        np.dstack([linear, alpha]),
        Image.fromarray(encoded.squeeze()),
    ):
        assert light_of(picture, tmp_path_factory.getbasetemp()) == pytest.approx(
            expected, abs=1e-3
        )


@pytest.mark.parametrize("mode", ["1", "P", "CMYK", "YCbCr", "HSV", "I", "I;16", "F", "bool"])
def test_each_mode_of_an_image_shows_its_mark(tmp_path, mode):
    mark = np.zeros((4, 6), bool)
    mark[0, :2] = True
    deep = {"I;16": mark * np.uint16(65535), "F": mark.astype(np.float32)}
    if mode in deep:
        picture = Image.fromarray(deep[mode])
    else:
        picture = mark if mode == "bool" else Image.fromarray(mark).convert("RGB").convert(mode)
    assert light_of(picture, tmp_path)[..., 1] == pytest.approx(mark.astype(float), abs=0.02)


def test_an_opened_image_is_as_upright_as_its_file(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    values = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10
    Image.fromarray(values).save(file := tmp_path / "turned.png", exif=exif)
    with Image.open(file) as image:
        assert light_of(image, tmp_path) == pytest.approx(read_picture(file, "", 6))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"picture": np.ones(9)}, r"`picture` has the shape \(9,\)"),
        ({"picture": np.ones((3, 9, 9))}, r"`picture` has the shape \(3, 9, 9\)"),
        ({"picture": np.ones((0, 9))}, "`picture` has 9 x 0 pixels"),
        ({"picture": [[1, np.nan]]}, "`picture` holds NaN"),
        ({"picture": [[1, 1e300]]}, "`picture` holds NaN or infinity"),
        ({"picture": [[1, -0.5]]}, "`picture` holds -0.5"),
        ({"picture": [[1, 4000]]}, "`picture` holds int64 up to 4000"),
        ({"picture": [[1, 1], [1]]}, "`picture` has rows of different lengths"),
        ({"picture": np.ones((9, 9), complex)}, "`picture` is no picture"),
        ({"picture": object()}, "`picture` is no picture"),
        ({"text": "Anna"}, "either a picture, or the words"),
        ({"piece": trimesh.Trimesh()}, "`piece` has no faces"),
        ({"piece": trimesh.Scene()}, "`piece` has no faces"),
        ({"piece": trimesh.PointCloud(PLATE.vertices)}, "`piece` has no faces"),
        ({"piece": (PLATE.vertices, [])}, "`piece` has no faces"),
        ({"piece": (PLATE.vertices * 0, PLATE.faces)}, "`piece` has no faces with an area"),
        ({"piece": (PLATE.vertices * np.nan, PLATE.faces)}, "`piece`, under vertices, holds NaN"),
        ({"piece": (PLATE.vertices.T, PLATE.faces)}, r"`piece` has vertices of shape \(3, 8\)"),
        ({"piece": (PLATE.vertices, PLATE.faces + 1)}, "`piece` has faces that name no vertex"),
        ({"piece": (PLATE.vertices, [(0, 1, 2, 3)])}, r"`piece` has faces of shape \(1, 4\)"),
        ({"piece": PLATE.vertices}, "`piece` is no mesh"),
        ({"piece": "gone.stl"}, "gone.stl"),
        ({"piece": PLATE, "thickness": 5}, "Leave out --thickness"),
        ({"piece": PLATE, "stock": 12}, "Leave out --stock"),
        ({"piece": PLATE, "outline": "round"}, "Leave out --outline"),
        ({"piece": PLATE, "size": 50, "units": "cm"}, "Give only one"),
        ({"units": "cm"}, "--units is only for a mesh"),
    ],
)
def test_bad_input_is_named_before_any_work(tmp_path, arguments, message):
    with pytest.raises(ReslrbError, match=message):
        design_caustic(out=tmp_path / "out", **{"picture": letter_f()} | arguments)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def job_with(tmp_path):
    def make(piece, **settings):
        options = DesignOptions.from_settings(DesignSettings(piece=piece, **settings))
        job, inputs = options.job_for(picture_from(letter_f()))
        (file := tmp_path / "piece.npz").write_bytes(inputs[job.objects[0].mesh])
        return job, InstancedMesh.read(file).mesh()

    return make


def test_a_piece_lies_where_the_slab_would_from_any_source(job_with, tmp_path):
    moved = PLATE.copy().apply_translation((500, -30, 7))
    moved.export(file := tmp_path / "plate.stl")
    mixed = np.vstack([moved.faces[:5, ::-1], moved.faces[5:]])
    for piece in (file, str(file), moved, moved.scene(), (moved.vertices, mixed)):
        job, solid = job_with(piece, mask=True)
        assert solid.vertices.max(axis=0) == pytest.approx((30, 20, 8))
        assert solid.volumes().sum() == pytest.approx(60 * 40 * 8) and not job.warnings
        placement = job.targets[0].view.placement
        assert (placement.centre, placement.right) == ((0, 0, 308), (-60, 0, 0))


@pytest.mark.parametrize(
    ("piece", "settings", "extents", "warning"),
    [
        (PLATE, {"size": "3cm"}, (30, 20, 4), None),
        (PLATE, {"units": "cm", "turn": 90}, (400, 600, 80), None),
        (trimesh.creation.box((60, 8, 40)), {}, (60, 40, 8), "looks to +y"),
        (trimesh.creation.cylinder(25, 30), {}, (50, 50, 30), None),
        (PLATE.submesh([PLATE.face_normals[:, 2] > 0])[0], {"thickness": 4}, (60, 40, 4), "back"),
    ],
)
def test_a_piece_is_scaled_and_laid_flat(job_with, piece, settings, extents, warning):
    job, solid = job_with(piece, **settings)
    assert np.ptp(solid.vertices, axis=0) == pytest.approx(extents)
    assert [warning in each for each in job.warnings] == ([True] if warning else [])


def test_the_picture_of_a_lens_goes_where_its_light_lands_unless_it_is_placed(job_with):
    lens = trimesh.creation.icosphere(2).apply_scale((30, 30, 5))
    assert job_with(lens)[0].targets[0].view.placement is None
    assert job_with(lens, picture_size=20)[0].targets[0].view.placement.right == (-20, 0, 0)


def test_the_command_names_a_piece_that_is_no_mesh(tmp_path, capsys):
    (file := tmp_path / "notes.obj").write_text("# nothing")
    assert main(["design", "--text", "A", "--piece", str(file), "--out", str(tmp_path / "o")]) == 1
    assert "notes.obj" in capsys.readouterr().err


@pytest.fixture
def finished(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/finished-job-format-1", tmp_path / "job")


def test_a_report_of_the_first_release_gives_its_arrays(finished, monkeypatch):
    monkeypatch.chdir(finished.parent)
    report = pickle.loads(pickle.dumps(reslrb_core.run_job("job")))
    monkeypatch.chdir(ROOT)
    assert isinstance(report, reslrb_core.Report) and report.folder == finished
    shown = np.asarray(Image.open(finished / "caustic.png").convert("RGB")) / 255
    assert report.caustic.dtype == np.float32
    assert to_srgb(report.caustic) == pytest.approx(shown, abs=1e-4)
    (shape,) = report.shapes
    assert shape.volume == pytest.approx(trimesh.load_mesh(finished / "shape.stl").volume)
    assert json.loads(json.dumps(asdict(report)))["score_db"] == report.score_db


def test_the_stored_light_is_not_clipped(finished):
    np.savez(finished / "caustic.npz", light=np.full((2, 3, 1), 2.5, np.float32))
    assert reslrb_core.run_job(finished).caustic.tolist() == np.full((2, 3, 3), 2.5).tolist()


def test_a_notebook_shows_the_picture_beside_the_light_and_text_as_text(finished):
    stored = json.loads((finished / "report.json").read_text())
    (finished / "report.json").write_text(json.dumps(stored | {"warnings": ["<b>Steep</b>"]}))
    page = reslrb_core.run_job(finished)._repr_html_()
    picture, light = (
        np.asarray(Image.open(BytesIO(b64decode(each))), float)
        for each in re.findall('base64,([^"]*)', page)
    )
    assert 0.9 < correlation(picture, light) < 1 and "&lt;b&gt;Steep" in page


def test_an_array_is_painted_by_a_trimesh(tmp_path):
    wanted = to_linear(letter_f() / 255)
    piece = trimesh.creation.cylinder(30, 8)
    report = design_caustic(
        wanted,
        tmp_path,
        piece=piece,
        quality="draft",
        resolution=64,
        setup="window",
        abbe=0,
        mask=True,
    )
    assert correlation(report.caustic[..., 0], wanted) > 0.95
    assert report.caustic.mean() == pytest.approx(wanted.mean(), rel=0.1)
    assert report.shapes[0].is_volume and report.shapes[0].extents[:2] == pytest.approx(60, abs=0.1)


@pytest.mark.slow
def test_the_manuals_code_runs_from_a_wheel_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site := tmp_path / "site", "zip")
    save(tmp_path / "logo.png", letter_f())
    trimesh.creation.cylinder(45, 8, sections=6).export(tmp_path / "coaster.stl")
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    assert len(blocks[0].splitlines()) <= 10
    script = "".join([*blocks, "print(reslrb_core.__file__)"])
    said = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        text=True,
    )
    assert Path(said.splitlines()[-1]).is_relative_to(site)
    assert trimesh.load_mesh(tmp_path / "shaped-coaster.obj").is_volume
    reports = [reslrb_core.run_job(job.parent) for job in tmp_path.glob("*/job.json")]
    assert len(reports) == len(blocks) and min(each.correlation for each in reports) > 0.9
