"""A few small steps of each kind of job on CUDA, against the same on LLVM: "make test-cuda".

RESLRB_TEST_CARD is a command that gives the command after it an NVIDIA card. Without one, the
machine's own card is used.
"""

import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from reslrb_core.doctor import samples
from reslrb_core.job.description import CheckJob, FreeColor, FreeShape, Placement
from reslrb_core.job.materials import Glass
from reslrb_core.storage import files
from reslrb_core.storage.folder import JobFolder

STORED = Path(__file__).parents[1] / "stored"
CARD = shlex.split(os.environ.get("RESLRB_TEST_CARD", ""))


def edit(folder, inputs=None, **fields):
    folder.write_job(replace(folder.read_job(), **fields), inputs or {})


def copy_stored(name, folder, *kept):
    stored = JobFolder(STORED / name)
    for file in ("job.json", *stored.read_job().input_files(), *kept):
        shutil.copy(stored.path / file, folder.path)


def slab(folder):
    samples.slab_design(folder)
    edit(folder, resolution=64)


def outline(folder):
    samples.disc_design(folder)
    edit(folder, resolution=64)


def vessel(folder):
    """Its foot lies in the plane of the table, and both devices must break that tie alike."""
    copy_stored("stopped-vessel-0.2.0", folder)
    (target,) = folder.read_job().targets
    view = replace(target.view, placement=Placement((0, -95, 0), (55, 0, 0), (0, 1, 0)))
    edit(folder, resolution=64, targets=(replace(target, view=view),))


def color(folder):
    slab(folder)
    edit(folder, free=(FreeColor("piece"),))


def prediction(folder):
    """Of a finished design in a glass with strong fringes, with its sheet."""
    copy_stored("finished-job-0.2.0", folder, "fitted.npz")
    piece, wall = folder.read_job().objects
    edit(folder, objects=(replace(piece, materials=(Glass(1.49, abbe=10),)), wall))


def dispersion(folder):
    """It refines that design, since a fit minds the fringes only at its end."""
    prediction(folder)
    heights = np.load(folder.fitted_file)["0.heights"]
    folder.fitted_file.unlink()
    x, y = np.meshgrid(*(np.linspace(-50, 50, count) for count in heights.shape[::-1]))
    start = files.pack_arrays({"points": np.dstack([x, y, heights])})
    edit(folder, {"start.npz": start}, free=(FreeShape("slab", "start.npz"),))


def check(folder):
    slab(folder)
    folder.write_job(CheckJob(**vars(folder.read_job()) | {"kind": "check"}), {})


def bake(folder):
    samples.window_bake(folder)
    edit(folder, is_frame=True)


def learning(folder):
    samples.glossy_paint(folder)


def seen(write, path, device):
    path.mkdir()
    write(JobFolder(path))
    command = [sys.executable, Path(__file__).with_name("few_steps.py"), path, device]
    done = subprocess.run(CARD * (device == "gpu") + command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return dict(np.load(path / "seen.npz"))


@pytest.mark.parametrize(
    "write", [slab, outline, vessel, color, dispersion, prediction, check, bake, learning]
)
def test_cuda_agrees_with_llvm(tmp_path, write):
    found, expected = (seen(write, tmp_path / device, device) for device in ("gpu", "cpu"))
    assert (found.pop("backend"), expected.pop("backend")) == ("cuda", "llvm")
    assert found.keys() == expected.keys() >= {"light"}
    for name, values in expected.items():
        error = np.linalg.norm(found[name] - values) / np.linalg.norm(values)
        print(f"{write.__name__}, {name}: {error:.3%} apart")
        assert error < 0.01, name
