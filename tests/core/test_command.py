"""What the flags put in a job, and what the command says of itself."""

import inspect
import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from pictures import letter_f, save
from reslrb_core import Progress, ReslrbError, design_caustic
from reslrb_core.batch.entries import Entry, entries_of
from reslrb_core.batch.summary import lines_of
from reslrb_core.cli import main
from reslrb_core.cli.arguments import parser
from reslrb_core.cli.progress import displayed
from reslrb_core.job.results import Report
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.pictures import of_file
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.setups.setup import setup_named
from reslrb_core.storage.folder import JobFolder
from reslrb_core.storage.meshes import InstancedMesh

ROOT = Path(__file__).parents[2]
COMMANDS = ["design", "run", "batch", "learn", "export", "preview", "doctor"]


def options(setup="window", preset=None, **settings):
    return DesignOptions.from_settings(
        DesignSettings(setup=setup, preset=preset, quality="draft", **settings)
    )


@pytest.fixture
def picture(tmp_path):
    return save(tmp_path / "five-seven.png", np.resize(letter_f(), (70, 50)))


@pytest.fixture
def job_with(tmp_path, picture):
    def make(*arguments, **settings):
        job, inputs = options(*arguments, **settings).job_for(of_file(picture))
        (tmp_path / "slab.npz").write_bytes(inputs["slab.npz"])
        return job, InstancedMesh.read(tmp_path / "slab.npz").mesh()

    return make


@pytest.mark.parametrize("size", ["50x70", "5x7cm", "50xauto", "autox70"])
def test_a_slab_of_the_pictures_aspect(job_with, size):
    job, slab = job_with(size=size)
    assert np.ptp(slab.vertices, axis=0) == pytest.approx((50, 70, 10))
    assert job.targets[0].view.placement.right == pytest.approx((-50, 0, 0))


def test_every_setting_is_a_keyword_and_a_flag_with_the_same_default():
    keywords = inspect.signature(design_caustic).parameters
    flags = vars(parser().parse_args(["design", "--out", "o"]))
    for name, default in vars(DesignSettings()).items():
        assert keywords[name].default == flags[name] == default
    assert keywords["throw"].annotation == float | str | None
    with pytest.raises(TypeError, match="unexpected keyword argument 'trow'"):
        design_caustic(trow=3)


def test_the_strength_reaches_the_job(job_with):
    assert [job_with(**given)[0].strength for given in ({}, {"strength": 0})] == [1, 0]
    assert parser().parse_args(["design", "--out", "o", "--strength", "0,5"]).strength == 0.5


@pytest.mark.parametrize(
    "given", [{"strength": 1.5}, {"strength": "much"}, {"ior": "glass"}, {"setup": ["sun"]}]
)
def test_a_keyword_that_makes_no_sense_is_named(given):
    with pytest.raises(ReslrbError, match=f"{next(iter(given))} is"):
        options(**given)


def test_only_a_printed_piece_has_a_layer_height(job_with):
    assert job_with("window", "milled-acrylic")[0].layer_height is None
    assert job_with("window", "printed-resin")[0].layer_height == 0.05
    assert job_with("window", "printed-resin", layer_height="25um")[0].layer_height == 0.025
    with pytest.raises(ReslrbError, match="The layer height is 50 mm"):
        options(layer_height=50)


def test_it_says_how_it_read_an_outline_or_a_piece(tmp_path):
    (drawing := tmp_path / "tag.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="60mm" height="40mm" viewBox="0 0 60 40">'
        '<rect width="60" height="40"/></svg>'
    )
    assert "60 x 40 mm" in options(outline=drawing).reading()
    assert "60 x 40 x 8 mm" in options(piece=trimesh.creation.box((60, 40, 8))).reading()
    assert options().reading() is None


def test_a_round_piece(job_with):
    _, slab = job_with(size="7cm", outline="round", thickness="1/4in")
    assert slab.volumes().sum() == pytest.approx(np.pi * 35**2 * 6.35, rel=1e-3)


def test_the_picture_is_placed_as_it_is_seen_from_the_piece(job_with):
    placement = (
        job_with(picture_size="80x70", picture_offset="20,-1cm")[0].targets[0].view.placement
    )
    assert (placement.centre, placement.right) == ((-200, -10, 310), (-50, 0, 0))


@given(st.floats(15, 80), st.floats(0, 10), st.booleans())
def test_a_flat_mirror_sends_its_light_to_the_pictures_middle(incidence, tilt, is_lamp):
    light = {"lamp_distance": 500} if is_lamp else {"sun_angle": 0.53}
    setup = setup_named("mirror", incidence=incidence, wall_tilt=tilt, **light)
    light, face = setup.light(), np.array([0, 0, 10])
    onward = face - light.position if is_lamp else np.array(light.direction)
    way = np.array(setup.placement().centre) - face
    assert np.degrees(np.arctan2(onward[1], -onward[2])) == pytest.approx(incidence)
    assert way / np.linalg.norm(way) == pytest.approx(onward * (1, 1, -1) / np.linalg.norm(onward))
    assert is_lamp or light.angle == 0.53


def test_a_preset_that_overrides_the_thickness_says_so(job_with):
    job, slab = job_with("window", "milled-acrylic", thickness=3)
    assert "The preset milled-acrylic asks for at least 5 mm" in job.warnings[0]
    assert slab.vertices[:, 2].max() == 5 and job.targets[0].view.placement.centre[2] == 305


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stock": 12, "thickness": 5}, "--stock sets --thickness"),
        ({"stock": 4, "preset": "milled-acrylic"}, "leaves no room"),
        ({"outline": "hexagon"}, 'Use "round", or an SVG or DXF file'),
        ({"setup": "mirror", "incidence": 0}, "--wall-tilt 90"),
        ({"setup": "mirror", "sun_angle": 1, "lamp_size": 1}, "one light"),
        ({"wall_tilt": 30}, "--setup mirror. For a picture on the floor, give --floor"),
        ({"setup": "mirror", "wall_tilt": -90}, "give --floor"),
        ({"setup": "mirror", "wall_tilt": 9, "floor": True}, "Leave out --wall-tilt"),
        ({"floor": True, "incidence": 0}, "only grazes the floor"),
        ({"incidence": 84}, "only grazes the wall. Give --floor"),
        ({"setup": "mirror", "mask": True}, "must lie in shade"),
        ({"waviness": -1}, "The waviness is -1"),
    ],
)
def test_flags_that_contradict_each_other(settings, message):
    with pytest.raises(ReslrbError, match=message):
        options(**settings)


def test_another_outline_is_another_job_of_a_batch(tmp_path, picture):
    def folder(**settings):
        return entries_of([picture], tmp_path / "out", options(**settings))[0].folder.path.name

    assert folder() == folder() != folder(outline="round") == "five-seven-2"


def test_a_batch_refuses_flags_that_an_existing_job_would_drop(tmp_path, capsys):
    job = shutil.copytree(ROOT / "tests/stored/finished-job-format-1", tmp_path / "job")
    command = ["batch", str(job), "--out", str(tmp_path / "out")]
    assert main([*command, "--quality", "standard", "--throw", "5cm"]) == 1
    assert "Leave out --quality, --throw" in capsys.readouterr().err
    assert main([*command, "--device", "cpu"]) == 0


def test_a_batch_lists_each_jobs_warnings():
    costs = {"seconds": 1, "peak_memory_mb": 1, "backend": "llvm", "warnings": ("Too steep.",)}
    report = Report(score_db=20, efficiency=0.9, relief_mm=20010, **costs)
    first, second, _ = lines_of([Entry(Path("a.png"), report=report)])
    assert "20010 mm of relief" in first and second.strip() == "warning: Too steep."


def test_a_design_whose_picture_does_not_show_is_a_failure(tmp_path, capsys):
    job = shutil.copytree(ROOT / "tests/stored/finished-job-format-1", tmp_path / "job")
    report = json.loads((job / "report.json").read_text())
    (job / "report.json").write_text(
        json.dumps(report | {"verdict": "failed", "advice": "Allow more."})
    )
    assert main(["run", str(job)]) == 1
    assert "The picture does not show. Allow more." in capsys.readouterr().err
    assert main(["batch", str(job), "--out", str(tmp_path / "out")]) == 1


def test_exporting_a_draft_says_that_it_is_one(tmp_path, capsys):
    job = shutil.copytree(ROOT / "tests/stored/finished-job-format-1", tmp_path / "job")
    assert JobFolder(job).read_job().quality == "draft"
    assert main(["export", str(job), "--format", "stl"]) == 0
    assert "This is a draft." in capsys.readouterr().out


def test_a_folder_with_only_a_file_browsers_litter_is_empty(tmp_path, picture):
    (out := tmp_path / "out").mkdir()
    for name in (".DS_Store", "Thumbs.db"):
        (out / name).touch()
    JobFolder(out).create(*options().job_for(of_file(picture)))
    with pytest.raises(ReslrbError, match='"reslrb run"'):
        JobFolder(out).check_is_free()


def test_progress_in_a_file_is_plain_lines_with_each_warning_at_once_and_once(capsys):
    with displayed() as show:
        show(Progress("Starting", 0, warnings=("Too far.",)))
        assert capsys.readouterr().err == "reslrb: warning: Too far.\n"
        for stage, fraction in (("Gathering", 0.1), ("Gathering", 0.2), ("Adding", 0.5)):
            show(Progress(stage, fraction, 20, warnings=("Too far.",)))
    assert capsys.readouterr().err == " 10% Gathering, 20.0 dB\n 50% Adding, 20.0 dB\n"


def printed(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == 0
    return capsys.readouterr().out


def test_the_version_is_the_projects(capsys):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert printed(capsys, "--version") == f"reslrb {version}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_a_sentence_an_example_and_a_text_for_each_flag(capsys, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "400")
    _, sentence, *groups, example = printed(capsys, command, "--help").split("\n\n")
    assert sentence.endswith(".") and f"reslrb {command} " in example
    lines = "\n".join(groups).replace("\n" + " " * 20, "  ").splitlines()
    flags = [each.strip() for each in lines if each.startswith("  -")]
    assert flags and all("  " in each for each in flags)
