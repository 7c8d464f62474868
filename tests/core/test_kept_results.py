"""A finished design outlasts lost files, damage, edits and second runs."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pictures import correlation
from reslrb_core import ReslrbError, export_design, run_job
from reslrb_core.cli import main
from reslrb_core.doctor import samples
from reslrb_core.launch.again import start_again
from reslrb_core.storage.fitted import FittedJob, read_fitted, write_fitted
from reslrb_core.storage.folder import JobFolder
from reslrb_core.storage.results import Outputs
from reslrb_core.storage.sharing import without_folders

STORED = Path(__file__).parents[1] / "stored"
RESULTS = ("shape.stl", "caustic.png", "sheet.html", "fitted.npz", "report.json")


@pytest.fixture
def job(tmp_path):
    return shutil.copytree(STORED / "finished-job-0.2.0", tmp_path / "job")


@pytest.fixture
def marked(job):
    """As a fit leaves it today: fitted.npz names its job."""
    folder = JobFolder(job)
    mark = FittedJob(folder.digest(), folder.job_text())
    write_fitted(folder.fitted_file, read_fitted(folder.fitted_file), mark)
    return job


def results_in(folder):
    return {name: (folder / name).read_bytes() for name in RESULTS if (folder / name).exists()}


def edit(job, **keys):
    (job / "job.json").write_text(json.dumps(json.loads((job / "job.json").read_text()) | keys))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-100])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_job_that_a_windows_editor_saved_stays_finished(job, capsys, encoding):
    before, text = results_in(job), (job / "job.json").read_text()
    (job / "job.json").write_text(text.replace("  ", "\t"), encoding, newline="\r\n")
    assert main(["run", str(job)]) == 0 and "already finished" in capsys.readouterr().out
    assert results_in(job) == before


def test_a_stopped_job_keeps_its_checkpoint_with_other_line_ends(tmp_path):
    folder = JobFolder(shutil.copytree(STORED / "stopped-slab-0.2.0", tmp_path / "job"))
    folder.job_file.write_text(folder.job_file.read_text(), newline="\r\n")
    assert folder.checkpoints().fraction() > 0


@pytest.mark.parametrize("name", ["shape.stl", "caustic.png", "sheet.html", "report.json"])
def test_an_export_needs_only_the_fit(job, name):
    (job / name).unlink()
    (exported,) = export_design(job, "stl")
    assert exported.path.stat().st_size > 10_000


@pytest.mark.parametrize("harm", [Path.unlink, cut_short])
def test_a_lost_shape_is_rebuilt_byte_for_byte(job, capsys, harm):
    before = results_in(job)
    harm(job / "shape.stl")
    left = results_in(job).get("shape.stl")
    assert main(["run", str(job)]) == 0
    assert f"shape.stl is {'damaged' if left else 'missing'}" in capsys.readouterr().out
    assert results_in(job) == before
    assert results_in(job / "earlier-1").get("shape.stl") == left


@pytest.mark.parametrize("name", ["caustic.png", "sheet.html", "report.json"])
def test_any_result_that_is_cut_short_is_noticed(job, name):
    cut_short(job / name)
    assert JobFolder(job).finished_report() is None
    assert Outputs.of(JobFolder(job)).wanted == [job / name]


def test_a_lost_sheet_is_rebuilt_without_the_paths_that_0_2_0_kept(job):
    warning = '"/home/clients/acme/ring.svg" names no unit.'
    (target,) = json.loads((job / "job.json").read_text())["targets"]
    target["picture"]["name"] = r"C:\clients\acme\f.png"
    edit(job, warnings=[warning], targets=[target])
    folder = JobFolder(job)
    stored = json.loads(folder.report_file.read_text())
    folder.report_file.write_text(
        json.dumps(stored | {"job_sha256": folder.digest(), "warnings": [warning]})
    )
    folder.sheet_file.unlink()
    before = results_in(job)
    assert run_job(job).score_db == stored["score_db"]
    assert results_in(job).items() > before.items()
    sheet = folder.sheet_file.read_text()
    assert "ring.svg" in sheet and f"{stored['score_db']:.1f} dB" in sheet
    assert "clients" not in sheet and job.parent.name not in sheet


# 0.1.0 predicted the specks of its 24 x 24 facets, so only its broad light can be compared.
@pytest.mark.parametrize(
    ("name", "tiles"), [("finished-job-0.2.0", 32), ("finished-job-format-1", 8)]
)
def test_all_else_is_rebuilt_from_the_fit_alone(tmp_path, name, tiles):
    job = shutil.copytree(STORED / name, tmp_path / "job")
    before, light = results_in(job), Image.open(STORED / name / "caustic.png")
    for lost in set(RESULTS) - {"fitted.npz"}:
        (job / lost).unlink()
    report, stored = run_job(job), json.loads(before["report.json"])
    assert results_in(job)["fitted.npz"] == before["fitted.npz"]
    assert report.relief_mm == stored["relief_mm"] and report.polish_mm == stored.get(
        "polish_mm", 0
    )
    assert report.efficiency == pytest.approx(stored["efficiency"], abs=0.02)
    now, then = (
        np.asarray(
            Image.fromarray((np.asarray(each.convert("L"), "f") / 255) ** 2.2).resize(
                (tiles, tiles), Image.Resampling.BOX
            )
        )
        for each in (Image.open(job / "caustic.png"), light)
    )
    assert correlation(now, then) > 0.98


@pytest.mark.parametrize(("harm", "word"), [(Path.unlink, "missing"), (cut_short, "damaged")])
def test_a_lost_fit_is_named_and_nothing_is_touched(job, capsys, harm, word):
    harm(job / "fitted.npz")
    before = results_in(job)
    for command in (
        ["run"],
        ["export", "--format", "stl"],
        ["batch", "--out", str(job.parent / "out")],
    ):
        assert main([*command, str(job)]) == 1
        assert f'fitted.npz" is {word}. Restore it' in "".join(capsys.readouterr())
    assert results_in(job) == before


def test_the_fit_of_another_job_is_named(job):
    write_fitted(job / "fitted.npz", read_fitted(job / "fitted.npz"), FittedJob("other", b"{}"))
    with pytest.raises(ReslrbError, match=r'fitted\.npz" belongs to another job'):
        run_job(job)


def test_an_edited_job_is_not_exported_as_if_it_had_run(marked):
    edit(marked, seed=1)
    (marked / "report.json").unlink()
    with pytest.raises(ReslrbError, match="has changed since its fit"):
        export_design(marked, "stl")


def test_an_edited_job_keeps_its_earlier_result_as_a_finished_job(marked):
    before, text = results_in(marked), (marked / "job.json").read_bytes()
    edit(marked, kind="check")
    assert 'kept in the folder "earlier-1"' in run_job(marked).warnings[-1]
    earlier = marked / "earlier-1"
    assert results_in(earlier) == before and (earlier / "job.json").read_bytes() == text
    assert JobFolder(earlier).finished_report() and export_design(earlier, "stl")
    assert results_in(marked).keys() == {"caustic.png", "report.json"}


@pytest.mark.slow
def test_a_second_design_in_a_folder_keeps_the_first(job):
    before = results_in(job)
    edit(job, seed=1)
    run_job(job)
    assert results_in(job / "earlier-1") == before
    second = results_in(job)
    assert second["fitted.npz"] != before["fitted.npz"]
    (job / "report.json").unlink()
    score = json.loads(second["report.json"])["score_db"]
    assert run_job(job).score_db == pytest.approx(score, abs=0.2)
    assert results_in(job)["fitted.npz"] == second["fitted.npz"]


def test_an_edit_that_fails_leaves_the_result_in_its_place(job):
    before, text = results_in(job), (job / "job.json").read_text()
    edit(job, lights=[{"kind": "sun", "name": "window", "direction": [0, 0, -1]}])
    with pytest.raises(ReslrbError):
        run_job(job)
    (job / "job.json").write_text(text)
    assert results_in(job) == before and JobFolder(job).finished_report()


def test_a_result_of_another_picture_is_kept_without_a_job_that_it_does_not_fit(marked):
    before = results_in(marked)
    Image.new("L", (8, 8), 99).save(marked / "picture.png")
    Outputs.of(JobFolder(marked)).make_room()
    assert results_in(marked / "earlier-1") == before
    assert not (marked / "earlier-1/job.json").exists()


def test_starting_again_keeps_each_result(job):
    before = results_in(job)
    for name in ("earlier-1", "earlier-2"):
        for file, content in before.items():
            (job / file).write_bytes(content)
        start_again(JobFolder(job))
        assert results_in(job / name) == before and JobFolder(job / name).finished_report()
    assert not results_in(job) and Outputs.of(JobFolder(job)).source is None


def test_a_damaged_fit_is_made_anew_only_when_asked(job):
    def stop_once_it_fits(progress):
        if progress.expected_memory_mb:
            raise KeyboardInterrupt

    cut_short(job / "fitted.npz")
    before = results_in(job)
    with pytest.raises(KeyboardInterrupt):
        run_job(job, again=True, on_progress=stop_once_it_fits)
    assert results_in(job / "earlier-1") == before


def test_the_command_runs_a_job_again(job, capsys):
    edit(job, kind="check")
    assert main(["run", str(job), "--again"]) == 0
    assert 'kept in the folder "earlier-1"' in capsys.readouterr().out
    assert len(results_in(job / "earlier-1")) == len(RESULTS)


def test_a_learnt_material_outlasts_its_picture_and_its_report(tmp_path):
    samples.glossy_paint(folder := JobFolder(tmp_path))
    shutil.copy(STORED / "material-format-1.npz", folder.material_file)
    run_job(tmp_path)
    assert folder.material_file.read_bytes() == (STORED / "material-format-1.npz").read_bytes()
    assert folder.portrait_file.exists()


@pytest.mark.parametrize("name", ["caustic.png", "./Caustic.PNG", "preview.npz"])
def test_an_input_that_a_result_would_overwrite_is_refused(tmp_path, name):
    job = shutil.copytree(STORED / "job-format-1", tmp_path / "job")
    picture = (job / "picture.png").rename(job / name)
    (job / "job.json").write_text((job / "job.json").read_text().replace("picture.png", name))
    with pytest.raises(ReslrbError, match="would overwrite"):
        run_job(job)
    assert picture.read_bytes() == (STORED / "job-format-1/picture.png").read_bytes()


@pytest.mark.slow
def test_nothing_that_is_sent_on_names_the_users_folders(tmp_path):
    (client := tmp_path / "secret-client").mkdir()
    picture, outline = shutil.copy(STORED / "job-format-1/picture.png", client), client / "ring.svg"
    outline.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">'
        '<circle cx="4" cy="4" r="4"/></svg>'
    )
    out = client / "batch"
    flags = [
        "--outline",
        outline,
        "--quality",
        "draft",
        "--resolution",
        64,
        "--polish",
        1,
        "--out",
        out,
    ]
    assert main(["batch", *map(str, [picture, client / "gone.png", *flags])]) == 1
    assert "ring.svg" in (out / "picture/sheet.html").read_text()
    for kind in ("3mf", "obj", "step", "dxf", "heightmap"):
        export_design(out / "picture", kind)
    with zipfile.ZipFile(out / "picture/piece.3mf") as archive:
        archive.extractall(out / "unpacked")
    told = {p.name for p in out.rglob("*") if p.is_file() and b"secret-client" in p.read_bytes()}
    assert told <= {"summary.json"}


names = st.text("abé 1-", min_size=1)


@given(
    st.sampled_from(["", "/", "C:\\", "\\\\", "../"]),
    st.lists(names),
    names,
    st.sampled_from("/\\"),
)
def test_a_message_loses_its_folders_and_nothing_else(root, folders, stem, separator):
    path = root + separator.join([*folders, f"{stem}.svg"])
    rest = 'is 1/2 as wide as "AC/DC".'
    assert without_folders(f'"{path}" {rest}') == f'"{stem}.svg" {rest}'
