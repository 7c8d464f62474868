"""Workers and probes as processes: their deaths, their pipes, and their files."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest
from commands import run_unread

from pictures import letter_f, save
from reslrb_core import ReslrbError
from reslrb_core.batch.entries import entries_of
from reslrb_core.doctor import samples
from reslrb_core.launch import children
from reslrb_core.launch.death import Death
from reslrb_core.launch.probe import Probe, ProbeDied
from reslrb_core.launch.process import Worker, WorkerDied
from reslrb_core.launch.resident import Resident
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage import files
from reslrb_core.storage.folder import JobFolder

KILLING_ITSELF = (
    "import _winapi as w; w.TerminateProcess(w.GetCurrentProcess(), 1)"  # as the Task Manager does
    if sys.platform == "win32"
    else "import os; os.kill(os.getpid(), 9)"
)


@pytest.mark.parametrize(
    ("script", "words", "blames_memory"),
    [
        ("import os; print('API error 7', flush=True); os.abort()", "aborted.*API error 7", False),
        ("raise KeyError('ours')", "aborted.*KeyError: 'ours'", False),
        ("bytearray(2**62)", "ran out of memory", True),
        ("raise RuntimeError('jit_malloc(): out of memory!')", "ran out of memory", True),
        (KILLING_ITSELF, "was killed", True),
    ],
)
def test_a_death_is_blamed_on_memory_only_where_that_may_be_so(
    tmp_path_factory, script, words, blames_memory
):
    folder = JobFolder(tmp_path_factory.mktemp("job"))
    with pytest.raises(WorkerDied, match=rf"{words}.*worker\.log") as death:
        Worker(folder, command=[sys.executable, "-c", script]).wait()
    assert ("memory" in str(death.value)) == blames_memory


def test_windows_exit_codes_are_read():
    assert str(Death.of(0xC0000005, b"")) == "aborted (exit code 0xc0000005)"
    assert Death.of(0xC0000017, b"").kind == "memory"
    assert Death.of(-signal.SIGSEGV, b"").evidence == "SIGSEGV"


def test_a_probe_that_prints_more_than_a_pipe_holds_ends_unread(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfor pipe in 1, 2: os.write(pipe, b'kernel\\n' * 10**5 + b'fault')\nos.abort()"
    )
    probe = Probe("doctor", environment={"PYTHONPATH": str(tmp_path)})
    for _ in range(600):
        if probe.is_running():
            time.sleep(0.1)
    assert not probe.is_running()
    with pytest.raises(ProbeDied, match="fault"):
        probe.answer()


def test_a_child_leaves_with_its_parent_and_nothing_blocks_on_its_stdin():
    script = (
        "import sys, threading; from reslrb_core.launch.children import leave_with_parent\n"
        "leave_with_parent(); print(len(sys.stdin.read()), flush=True); threading.Event().wait()"
    )
    command, environment = [sys.executable, "-c", script], children.python_environment()
    child = children.start(command, environment, subprocess.PIPE, subprocess.DEVNULL)
    with child:
        assert child.stdout.readline().strip() == b"0"
        child.stdin.close()
        assert child.wait(60) == 1


def test_a_closed_pipe_does_not_turn_a_failure_into_exit_0(tmp_path):
    assert run_unread("batch", tmp_path / "gone.png", "--out", tmp_path / "out") == 1
    assert json.loads((tmp_path / "out/summary.json").read_text())[0]["state"] == "failed"


def test_one_worker_runs_job_after_job_and_compiles_once(tmp_path, monkeypatch):
    monkeypatch.setenv("DRJIT_CACHE_DIR", str(kernels := tmp_path / "kernels"))
    samples.window_bake(folder := JobFolder(tmp_path / "job"))
    job = folder.read_job()
    inputs = {name: files.read(folder.input_file(name)) for name in job.input_files()}
    wall = folder.read_mesh("wall.npz")
    wall.vertices[:, 2] += 50
    (later := JobFolder(tmp_path / "later")).create(job, inputs | {"wall.npz": wall.pack()})
    resident = Resident("cpu")
    try:
        first = Worker(folder, resident=resident).wait()
        for kernel in (compiled := list(kernels.glob("*.bin"))):
            kernel.unlink()
        second = Worker(later, resident=resident).wait()
    finally:
        resident.stop()
    # The walls' z, where the charts' depth is a half.
    walls = [(0.5 - r.direct[0].columns[3][2]) / r.direct[0].columns[2][2] for r in (first, second)]
    assert walls == pytest.approx([310, 360], abs=0.1)
    assert compiled and not list(kernels.glob("*.bin"))


def test_a_batch_expands_the_wildcards_that_a_shell_leaves(tmp_path):
    (tmp_path / "[a]").mkdir()
    pictures = [save(tmp_path / f"[a]/{n}.png", letter_f() - n) for n in range(2)]
    options = DesignOptions.from_settings(DesignSettings(quality="draft"))
    given = [tmp_path / "[a]/*.png", tmp_path / "*.tif"]
    *found, unmatched = entries_of(given, tmp_path / "out", options)
    assert [each.given for each in found] == pictures and "*.tif" in unmatched.error


def test_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path):
    files.write(path := tmp_path / "status.json", b"old")
    closing = threading.Timer(0.1, path.open("rb").close)
    closing.start()
    files.write(path, b"new")
    closing.join()
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows guards an open file")
def test_a_file_that_stays_open_is_named(tmp_path):
    files.write(path := tmp_path / "caustic.png", b"old")
    with path.open("rb"), pytest.raises(ReslrbError, match=r"caustic\.png.*Close any program"):
        files.write(path, b"new")
    assert os.listdir(tmp_path) == ["caustic.png"]
