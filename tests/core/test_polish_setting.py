import math
from pathlib import Path

import pytest

import reslrb_core
from reslrb_core.cli import main
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.pictures import of_file
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage.folder import JobFolder

STORED = Path(__file__).parents[1] / "stored/job-format-1"
PICTURE = STORED / "picture.png"


def options(preset=None, polish=None):
    return DesignOptions.from_settings(DesignSettings(preset=preset, polish=polish))


@pytest.mark.parametrize(
    ("preset", "given", "expected"),
    [(None, None, 0.2), ("printed-resin", None, 0.5), ("printed-resin", 0, 0), (None, 1, 1)],
)
def test_a_new_job_stores_its_polish(tmp_path, preset, given, expected):
    JobFolder(tmp_path).create(*options(preset, given).job_for(of_file(PICTURE)))
    assert JobFolder(tmp_path).read_job().polish == expected


@pytest.mark.parametrize("polish", [-0.1, math.nan, math.inf, "thin", True])
def test_a_polish_that_is_no_length_is_refused(tmp_path, polish):
    with pytest.raises(reslrb_core.ReslrbError, match="The polish is"):
        reslrb_core.design_caustic(PICTURE, tmp_path / "out", polish=polish)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", ["design", "batch"])
def test_the_command_refuses_it_in_one_line(tmp_path, capsys, command):
    assert main([command, str(PICTURE), "--out", str(tmp_path), "--polish=-1"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "The polish is -1.0" in line
