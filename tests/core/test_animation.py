"""Shapes for a range of frames. The fits are far shorter than a draft's."""

import errno
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from reslrb_core import ReslrbError
from reslrb_core.animation import frame as frame_module
from reslrb_core.animation.sequence import Animation
from reslrb_core.cli import main
from reslrb_core.job.description import AnimationJob, Frame, FreeColor
from reslrb_core.optim.schedule import detail, gather
from reslrb_core.setups.animation import animation_of
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.settings import DesignSettings
from reslrb_core.storage import files
from reslrb_core.storage.fits import Fits, blended
from reslrb_core.storage.folder import JobFolder
from reslrb_core.storage.sequences import by_number, sequence_of
from reslrb_core.worker.animation_files import run_animation
from reslrb_core.worker.publisher import Publisher

SETTINGS = DesignSettings(setup="window", quality="draft", polish=0, abbe=0, mask=True)


@pytest.fixture
def short(monkeypatch):
    stages = [gather(30, 32, 64), detail(30, 64, 4)]
    monkeypatch.setattr(frame_module, "planned_stages", lambda _: stages)


def discs(folder, places):
    """A bar that stays, and a disc at each of these places along x."""
    folder.mkdir()
    for number, x in enumerate(places, 1):
        draw = ImageDraw.Draw(picture := Image.new("L", (128, 128)))
        draw.rectangle((16, 88, 112, 108), fill=255)
        draw.ellipse((x - 16, 24, x + 16, 56), fill=255)
        picture.save(folder / f"p{number}.png")
    return folder


def job_in(parent, places):
    options, folder = DesignOptions.from_settings(SETTINGS), JobFolder(parent / "job")
    job, inputs = animation_of(options, discs(parent / "pictures", places), folder.path)
    folder.create(job, inputs)
    return job, folder


def fitted(job, folder):
    return list(Animation(job, folder, lambda *_: None).frames())


def disc_at(frame):
    """The middle of the light in the upper half, in the picture's own pixels."""
    light = frame.fits[0].light[..., 0].astype(float)
    columns = np.where(light > 0.3, light, 0)[: len(light) // 2].sum(axis=0)
    return columns @ (np.arange(len(columns)) + 0.5) / columns.sum() * 128 / len(columns)


def with_piece(design, folder, name, **changes):
    piece = design.objects[0]
    files.write(folder.path / name, replace(folder.read_mesh(piece.mesh), **changes).pack())
    return replace(design, objects=(replace(piece, mesh=name), *design.objects[1:]))


@pytest.mark.slow
def test_the_light_follows_its_picture_holds_still_with_it_and_survives_a_cut(short, tmp_path):
    places = [32, 32, 34, 36, 96]
    job, folder = job_in(tmp_path, places)
    frames = fitted(job, folder)
    assert [each.is_new for each in frames] == [True, False, True, True, True]
    assert np.array_equal(frames[0].fits[0].rises, frames[1].fits[0].rises)
    assert list(map(disc_at, frames)) == pytest.approx(places, abs=1.2)
    assert min(each.fits[0].notes.likeness for each in frames) > 0.8

    # A morph moves the light half of the way, with no fit of its own.
    first, last = job.frames[0].design, job.frames[-1].design
    (morphed,) = fitted(AnimationJob(frames=(Frame(1, first, last, 0.5),)), folder)
    ends = [each.fits[0].rises[0] for each in (frames[0], frames[-1])]
    assert not morphed.is_new
    assert blended(morphed.fits, 0.5)[0] == pytest.approx(np.mean(ends, axis=0), abs=1e-5)


@pytest.mark.slow
def test_a_full_disk_keeps_the_frames_that_are_done(short, tmp_path, monkeypatch):
    job, folder = job_in(tmp_path, [60, 62])
    replace_file = Path.replace

    def until_full(partial, path):
        if path.name.startswith("fit-") and Fits(folder).has_any():
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace_file(partial, path)

    with monkeypatch.context() as patch, pytest.raises(ReslrbError, match="No space left"):
        patch.setattr(Path, "replace", until_full)
        run_animation(job, folder, Publisher(folder))
    first = (folder.path / "shape-0001.stl").read_bytes()
    assert run_animation(job, folder, Publisher(folder))["fitted"] == 1
    assert (folder.path / "shape-0001.stl").read_bytes() == first
    assert trimesh.load(folder.path / "shape-0002.stl").is_watertight


@pytest.mark.slow
def test_the_relief_goes_with_its_piece_and_is_held_while_the_light_is_out(short, tmp_path):
    job, folder = job_in(tmp_path, [60])
    design, pose = job.frames[0].design, np.eye(4)
    pose[:2, :2], pose[0, 3] = [[np.cos(0.02), -np.sin(0.02)], [np.sin(0.02), np.cos(0.02)]], 2
    turned = with_piece(design, folder, "turned.npz", poses=pose[None])
    dark = replace(turned, lights=(replace(design.lights[0], irradiance=(0, 0, 0)),))
    job = AnimationJob(frames=tuple(map(Frame, (1, 2, 3), (design, turned, dark))))
    animation = Animation(job, folder, lambda *_: None)
    frames = list(animation.frames())
    assert list(map(disc_at, frames[:2])) == pytest.approx([60, 60], abs=1)
    (solid,) = animation.solids(frames[1])
    own = solid.transformed(np.linalg.inv(pose)).vertices
    assert np.abs(own[:, :2]).max(axis=0) == pytest.approx([50, 50], abs=1e-3)
    assert frames[2].keys == frames[1].keys and "on frame 3. No light" in animation.warnings()[-1]


@pytest.mark.slow
def test_a_mesh_may_change_its_topology(short, tmp_path):
    job, folder = job_in(tmp_path, [60])
    box = trimesh.Trimesh(**vars(folder.read_mesh("slab.npz").mesh()))
    finer, design = box.subdivide(), job.frames[0].design
    other = with_piece(design, folder, "finer.npz", vertices=finer.vertices, faces=finer.faces)
    frames = fitted(AnimationJob(frames=(Frame(1, design), Frame(2, other))), folder)
    assert list(map(disc_at, frames)) == pytest.approx([60, 60], abs=2)


def test_what_cannot_be_animated_is_refused_before_any_fit(tmp_path):
    job, folder = job_in(tmp_path, [60, 62])
    first, second = job.frames
    grown = with_piece(second.design, folder, "grown.npz", poses=np.diag([2.0, 2, 2, 1])[None])
    with pytest.raises(ReslrbError, match='scale of "slab" on frame 2'):
        Animation(replace(job, frames=(first, Frame(2, grown))), folder, print)
    Image.new("L", (8, 8)).save(folder.input_file(second.design.targets[0].picture.file))
    with pytest.raises(ReslrbError, match=r'"p2\.png" is all black'):
        Animation(job, folder, print)
    colored = replace(first.design, free=(FreeColor("slab"),))
    for frames, words in (
        ((second, first), "out of order"),
        ((replace(first, morph=0.5),), "morph of frame 1"),
        ((Frame(1, colored),), "colour as a still"),
        ((), "has 0 frames"),
    ):
        with pytest.raises(ReslrbError, match=words):
            AnimationJob(frames=frames)
    assert folder.read_job() == job and not folder.fits_folder.exists()


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [
        ("p4.png", (128, 128), 'p2.png": number 3 is missing'),
        ("p3.png", (128, 64), 'p3.png" has another size than "p1.png"'),
        ("p02.png", (128, 128), "have the same number"),
        ("notes.png", (128, 128), 'notes.png" has no number'),
    ],
)
def test_the_command_names_the_fault_of_a_sequence(tmp_path, capsys, name, size, words):
    pictures = discs(tmp_path / "pictures", [60, 62])
    Image.new("L", size, 255).save(pictures / name)
    assert main(["design", str(pictures), "--animation", "--out", str(tmp_path / "out")]) == 1
    assert words in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_too_long_a_range_is_refused_with_its_size(tmp_path, capsys):
    pictures = discs(tmp_path / "pictures", [60])
    for number in range(2, 1002):
        (pictures / f"p{number}.png").touch()
    assert main(["design", str(pictures), "--animation", "--out", str(tmp_path / "out")]) == 1
    assert "1,001 frames, and would need about 54.1 GB" in capsys.readouterr().err


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(0, 8))
def test_pictures_are_ordered_by_their_last_number(first, count, digits):
    paths = {n: Path(f"take2_{n:0{digits}}_left.jp2") for n in range(first, first + count)}
    assert list(by_number(reversed(paths.values())).items()) == list(paths.items())


def test_a_sequence_leaves_out_the_other_files_of_its_folder(tmp_path):
    for name in ("a1.png", "a2.png", "a3.jpg", "b3.png", "a.png"):
        (tmp_path / name).touch()
    assert sequence_of(tmp_path / "a2.png") == {n: tmp_path / f"a{n}.png" for n in (1, 2)}
