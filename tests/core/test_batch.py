import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, nullcontext
from pathlib import Path

import distributed
import numpy as np
import pytest
from lxml import html

from pictures import letter_f, save
from reslrb_core import ReslrbError, cli
from reslrb_core.batch import cluster
from reslrb_core.batch.entries import entries_of
from reslrb_core.cli import main
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage import files
from reslrb_core.storage.folder import JobFolder

STORED = Path(__file__).parents[1] / "stored/job-format-1"


def quick_job(path):
    """A draft of the light on the wall."""
    job = json.loads((shutil.copytree(STORED, path) / "job.json").read_text())
    trace = {key: job[key] for key in ("format", "objects", "lights")}
    (path / "job.json").write_text(
        json.dumps(trace | {"kind": "trace", "receiver": "wall", "quality": "draft"})
    )
    return path


def states_in(out):
    return [row["state"] for row in json.loads((out / "summary.json").read_text())]


def test_each_picture_keeps_a_folder_of_its_own_from_batch_to_batch(tmp_path):
    (tmp_path / "more").mkdir()
    names = ("logo.png", "logo.bmp", "more/logo.png")
    pictures = [save(tmp_path / name, letter_f() - n) for n, name in enumerate(names)]

    def folders(given, seed=0):
        options = DesignOptions.from_settings(DesignSettings(quality="draft", seed=seed))
        return [entry.folder.path.name for entry in entries_of(given, tmp_path / "out", options)]

    assert folders([*pictures, pictures[0]]) == ["logo", "logo-2", "logo-3"]
    assert folders([tmp_path / "more", pictures[1]]) == ["logo-3", "logo-2"]
    assert folders(pictures[:1], seed=1) == ["logo-4"]


def test_a_batch_goes_on_past_failures_and_skips_what_is_finished(tmp_path, capsys):
    black = save(tmp_path / "<b>night\n.png", np.zeros((4, 4), np.uint8))
    given = [tmp_path / "gone.png", black, quick_job(tmp_path / "job")]
    command = ["batch", *map(str, given), "--out", str(tmp_path / "out")]
    assert main(command) == 1
    assert states_in(tmp_path / "out") == ["failed", "failed", "done"]
    lines = capsys.readouterr().out.splitlines()
    assert "all black" in lines[1] and lines[3] == "1 done, 0 already finished, 2 failed"
    page = html.parse(tmp_path / "out/contact-sheet.html").getroot()
    assert page.xpath("//figcaption/b/text()") == [path.name for path in given]
    assert tmp_path.name not in (tmp_path / "out/contact-sheet.html").read_text()

    written = (given[2] / "report.json").stat().st_mtime_ns
    assert main([command[0], *command[3:]]) == 0
    assert states_in(tmp_path / "out") == ["skipped"]
    assert (given[2] / "report.json").stat().st_mtime_ns == written


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("summary.json", each) for each in ('{"sum": 1}', '[{"given": 1}]', "[1]", "[]", "a,b")),
        ("contact-sheet.html", "<title>Contact sheet</title>"),
    ],
)
def test_a_file_that_no_batch_wrote_is_kept_and_nothing_runs(tmp_path, capsys, name, content):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text(content)
    assert main(["batch", str(STORED / "picture.png"), "--out", str(out)]) == 1
    assert f'{name}" is not from a batch' in capsys.readouterr().err
    assert {path.name: path.read_text() for path in out.iterdir()} == {name: content}


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ReslrbError, match=address), cluster.connected(address, timeout=1):
            pass


def test_a_bad_address_is_one_line_and_leaves_no_folder(tmp_path, capsys):
    address = "nonsense://127.0.0.1"
    assert main(["batch", "f.png", "--out", str(tmp_path / "out"), "--scheduler", address]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert address in message and not (tmp_path / "out").exists()


@pytest.fixture
def dask_cluster(tmp_path):
    """A client, and two workers by name. Each works in a folder of its own."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [Path(sys.executable).with_name("dask"), *map(str, arguments)]
            command += [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = stack.enter_context(
                subprocess.Popen([*command, "--scheduler-file", card], cwd=tmp_path)
            )
            stack.callback(process.kill)
            return process

        card = tmp_path / "scheduler.json"
        start("scheduler", "--port", 0)
        workers = {
            name: start(
                "worker",
                "--name",
                name,
                "--nthreads",
                1,
                "--no-nanny",
                "--local-directory",
                tmp_path / name,
            )
            for name in ("first", "second")
        }
        client = stack.enter_context(distributed.Client(scheduler_file=str(card), timeout=60))
        client.wait_for_workers(2, timeout=60)
        yield client, workers


@pytest.mark.slow
def test_every_job_ends_once_although_a_worker_is_killed(dask_cluster, tmp_path, monkeypatch):
    (client, workers), written, write = dask_cluster, [], files.write
    # A trace may end between two reports of progress, so the last job is a design.
    jobs = [quick_job(tmp_path / f"job{number}") for number in range(2)]
    jobs.append(shutil.copytree(STORED, tmp_path / "job2"))
    monkeypatch.setattr(
        files, "write", lambda path, data: written.append(path) or write(path, data)
    )

    fractions = []
    monkeypatch.setattr(
        cli, "displayed", lambda: nullcontext(lambda p: fractions.append(p.fraction))
    )

    def kill_at_work():
        while workers["first"].poll() is None:
            if any((tmp_path / "first").glob("**/worker.log")):
                workers["first"].kill()
            time.sleep(0.05)

    threading.Thread(target=kill_at_work, daemon=True).start()
    out = tmp_path / "out"
    assert (
        main(["batch", *map(str, jobs), "--out", str(out), "--scheduler", client.scheduler.address])
        == 0
    )
    assert workers["first"].poll() is not None
    assert states_in(out) == ["done"] * 3
    assert sorted(path.parent for path in written if path.name == "report.json") == jobs
    assert fractions[-1] == 1 and len(set(fractions)) > 4, "workers tell how far they are"
    assert all(JobFolder(job).finished_report() for job in jobs)

    assert "&quot;job2&quot;" in (jobs[2] / "sheet.html").read_text()
    fit = (jobs[2] / "fitted.npz").read_bytes()
    (jobs[2] / "shape.stl").unlink()
    assert (
        main(["batch", str(jobs[2]), "--out", str(out), "--scheduler", client.scheduler.address])
        == 0
    )
    assert (jobs[2] / "fitted.npz").read_bytes() == fit and JobFolder(jobs[2]).finished_report()

    # Now every Python that the cluster starts dies, in a folder that is then removed.
    client.run(lambda: os.environ.update(PYTHONHOME="nowhere"))
    job = quick_job(tmp_path / "doomed")
    assert main(["batch", str(job), "--out", str(out), "--scheduler", client.scheduler.address])
    (row,) = json.loads((out / "summary.json").read_text())
    assert str(job / "worker.log") in row["error"] and "nowhere" in (job / "worker.log").read_text()
