"""Each fault gets one line on stderr that names it, and a non-zero exit."""

import numpy as np
import pytest

from pictures import letter_f, save
from reslrb_core.cli import main


@pytest.fixture
def picture(tmp_path):
    return save(tmp_path / "f.png", letter_f())


@pytest.fixture
def refusal(tmp_path, capfd):
    def run(picture, *flags):
        assert main(["design", str(picture), "--out", str(tmp_path / "out"), *flags]) == 1
        (message,) = capfd.readouterr().err.splitlines()
        return message

    return run


def test_missing_picture(refusal, tmp_path):
    assert "gone.png" in refusal(tmp_path / "gone.png")
    assert not (tmp_path / "out").exists()


def test_black_picture_leaves_the_folder_free_for_another_try(refusal, tmp_path):
    message = refusal(save(tmp_path / "night.png", np.zeros((8, 8), np.uint8)))
    assert "night.png" in message and "all black" in message
    assert not any((tmp_path / "out").iterdir())


def test_picture_cut_short(refusal, picture):
    picture.write_bytes(picture.read_bytes()[:-30])
    message = refusal(picture)
    assert "f.png" in message and "cut short" in message


@pytest.mark.parametrize(
    "flag",
    [
        "size=0",
        "size=nan",
        "thickness=-1",
        "throw=inf",
        "throw=-5",
        "ior=1",
        "ior=0.7",
        "ior=nan",
        "ior=149",
        "seed=-1",
    ],
)
def test_numbers_that_are_not_physical(refusal, picture, flag):
    assert flag.partition("=")[0] in refusal(picture, f"--{flag}")


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        ("--lamp-size=2", "sun setup has no lamp size"),
        ("--setup=mirror --ior=1.5", "mirror setup has no ior"),
        ("--setup=torch --lamp-distance=0", "lamp distance is 0"),
        ("--setup=sun --sun-angle=-1", "an angle from 0"),
        ("--cutter-radius=-1", "cutter radius is -1"),
        ("--max-slope=90", "steepest slope is 90"),
        (
            "--min-thickness=12 --max-thickness=11",
            "least thickness, 12 mm, leaves no room for a relief under the greatest thickness, 11",
        ),
        ("--max-thickness=8", "The thickness, 10 mm"),
        ("--preset=polished-metal", "polished-metal does not go with a piece that is of glass"),
    ],
)
def test_flags_that_do_not_fit_the_setup(refusal, picture, flags, named):
    assert named in refusal(picture, *flags.split())


def test_wall_too_close_to_paint_on(refusal, picture):
    assert "longer throw" in refusal(picture, "--throw=2")


def test_folder_with_other_work_is_untouched(refusal, picture, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/job.json").write_text("mine")
    assert "holds other work" in refusal(picture)
    assert [(p.name, p.read_text()) for p in (tmp_path / "out").iterdir()] == [("job.json", "mine")]


def test_run_on_a_folder_without_a_job(tmp_path, capsys):
    assert main(["run", str(tmp_path)]) == 1
    assert "no job.json" in capsys.readouterr().err


def test_misspelt_option_is_one_line(capsys):
    with pytest.raises(SystemExit) as stop:
        main(["design", "f.png", "--out", "o", "--quality", "best"])
    (message,) = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2 and "draft" in message
