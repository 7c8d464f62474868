"""Interruptions, second runs, full disks, and input past the limits."""

import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from jobs import COLOR, SHAPE, Job

from pictures import letter_f, save, tricolor_f
from reslrb_core import ReslrbError, run_job
from reslrb_core.design import design
from reslrb_core.image.color import to_linear
from reslrb_core.optim.schedule import color, detail, gather
from reslrb_core.storage import files
from reslrb_core.storage.checkpoints import Checkpoints
from reslrb_core.storage.folder import JobFolder

RESLRB = Path(sys.executable).with_name("reslrb")
STORED = Path(__file__).parents[1] / "stored/job-format-1"


def colored_f():
    return to_linear(tricolor_f() / 255)


@pytest.mark.slow
def test_a_fit_that_is_interrupted_again_and_again_ends_like_an_unbroken_one(tmp_path):
    stages = gather(40, 32, 64), detail(16, 64, 4), color(8, 32, 256)
    Job(free=[SHAPE, COLOR], settings={"instances": 2}).paints(colored_f).write(
        tmp_path / "job", "draft"
    )
    folder, steps = JobFolder(tmp_path / "job"), []

    def run(stop_after=None):
        def on_step(progress, _):
            if progress.stage not in ("Starting", "Resuming", "Checking the result"):
                steps.append(progress.fraction)
                if len(steps) == stop_after:
                    raise KeyboardInterrupt

        store = Checkpoints(folder.checkpoint_file, folder.digest(), seconds=0)
        return design(folder.read_job(), folder, store, on_step, stages, 1024**2)

    unbroken, all_steps = run(), steps.copy()
    steps.clear()
    folder.checkpoint_file.unlink()
    # At a pruning, within a stage, and among the colours.
    for stop_after in (40, 48, 60):
        with pytest.raises(KeyboardInterrupt):
            run(stop_after)
    resumed = run()
    assert steps == all_steps
    scores = [each.evaluations[0].score_db for each in (resumed, unbroken)]
    assert scores[0] == pytest.approx(scores[1], abs=0.2)
    assert resumed.fitted[0].heights == pytest.approx(unbroken.fitted[0].heights, abs=0.01)


def test_a_killed_run_blocks_nothing_and_a_live_one_does(tmp_path):
    folder, picture = JobFolder(tmp_path / "job"), save(tmp_path / "f.png", letter_f())
    command = [RESLRB, "design", picture, "--out", folder.path, "--quality", "draft"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as first:
        try:
            assert first.stdout.readline().startswith("Expected memory: about")
            with pytest.raises(ReslrbError, match="Another run is at work"):
                run_job(folder.path)
            while not (saved := folder.checkpoints().fraction() or 0) > 0.1:
                assert first.poll() is None
                time.sleep(0.2)
        finally:
            os.killpg(first.pid, signal.SIGKILL)

    def check_the_start(progress):
        if progress.expected_memory_mb:
            assert progress.fraction >= saved
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(folder.path.rename(tmp_path / "moved"), on_progress=check_the_start)


def saved_once(path, digest="job"):
    store = Checkpoints(path, digest)
    store.load(pytest.fail, "recipe")
    store.offer(3, 0.5, lambda: {"x": np.arange(4.0)}, pytest.fail)
    return store


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path):
    store, limits = saved_once(tmp_path / "c.npz"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        store.offer(6, 1, lambda: {"x": np.zeros(10**6)}, (warnings := []).append)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "has room" in warnings[0]
    assert store.load(pytest.fail, "recipe").steps == 3 and os.listdir(tmp_path) == ["c.npz"]


def test_a_checkpoint_serves_only_its_own_job_and_recipe(tmp_path):
    assert saved_once(tmp_path / "c.npz").load((warnings := []).append, "another") is None
    assert "another recipe" in warnings[0]
    assert Checkpoints(tmp_path / "c.npz", "another job").load(pytest.fail, "recipe") is None


def test_a_damaged_or_newer_checkpoint_is_named_and_kept(tmp_path):
    path = tmp_path / "c.npz"
    store = saved_once(path)
    contents = {
        "is damaged": path.read_bytes()[:-30],
        "newer": files.pack_arrays({"format": np.array(2)}),
    }
    for problem, content in contents.items():
        path.write_bytes(content)
        with pytest.raises(ReslrbError, match=rf"c\.npz.*{problem}.*elete it"):
            store.load(pytest.fail, "recipe")
        assert path.read_bytes() == content


def claim(path, **shapes):
    """Arrays that have only their heads."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, shape in shapes.items():
            head = io.BytesIO()
            np.lib.format.write_array_header_1_0(
                head, {"descr": "<i4", "fortran_order": False, "shape": shape}
            )
            archive.writestr(f"{name}.npy", head.getvalue())


def deepen(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"max_depth": 10**6}))


EXCESSES = {
    "300,000 x 2 pixels": lambda job: save(job / "picture.png", np.ones((2, 300_000), np.uint8)),
    "30,000 x 30,000 pixels": lambda job: claim(job / "picture.png", rgba=(30_000, 30_000, 4)),
    'Simplify or hide "wall"': lambda job: claim(
        job / "wall.npz", faces=(10**4, 3), poses=(10**4, 4, 4)
    ),
    "numbers": lambda job: claim(job / "wall.npz", vertices=(10**9, 3)),
    '"max_depth" is 1000000': lambda job: deepen(job / "job.json"),
    "has 2,000 MB": lambda job: os.truncate(job / "job.json", 2 * 10**9),
}


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
@pytest.mark.parametrize("message", EXCESSES)
def test_input_past_a_limit_is_refused_within_5_cpu_seconds_and_500_mb(tmp_path, message):
    job = shutil.copytree(STORED, tmp_path / "job")
    EXCESSES[message](job)
    capped = ["sh", "-c", 'ulimit -t 5; ulimit -v 488000; exec "$0" run "$1"', RESLRB, job]
    done = subprocess.run(
        capped, capture_output=True, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and message in line
