"""What a piece that will be made assumes, and where its picture lies. Nothing is fitted."""

import json
import shutil
from io import BytesIO, StringIO
from pathlib import Path

import ezdxf
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from pictures import letter_f, save
from reslrb_core import ReslrbError, export_design
from reslrb_core.batch.entries import entries_of
from reslrb_core.batch.summary import lines_of
from reslrb_core.image.reading import read_picture
from reslrb_core.job.limits import NO_LIMITS, Limits
from reslrb_core.setups.options import DesignOptions
from reslrb_core.setups.picture_sources import picture_from
from reslrb_core.setups.preview import Preview
from reslrb_core.setups.settings import DesignSettings, PreviewSettings
from reslrb_core.storage.folder import JobFolder
from reslrb_core.storage.meshes import InstancedMesh

CASES, STORED = (Path(__file__).parents[1] / name for name in ("cases/workshop", "stored"))


def options(**flags):
    return DesignOptions.from_settings(DesignSettings(**flags))


def job_for(rows=64, columns=64, **flags):
    return options(**flags).job_for(picture_from(np.ones((rows, columns))))


def assumed(job):
    abbe = getattr(job.objects[0].materials[0], "abbe", None)
    return job.lights[0].angle, abbe, job.counts_other_light, job.dark_edges


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, (0.53, 57, True, True)),
        ({"preset": "printed-resin"}, (0.53, 50, True, True)),
        ({"sun_angle": 0, "abbe": 0}, (0, 0, True, True)),
        ({"setup": "window", "mask": True}, (0, 57, False, True)),
        ({"setup": "mirror"}, (0.53, None, False, True)),
        ({"setup": "mirror", "sun_angle": 0}, (0, None, False, True)),
        ({"polish": 0}, (0, 0, False, False)),
        ({"polish": 0, "sun_angle": 1, "abbe": 30}, (1, 30, False, False)),
        ({"polish": 0, "setup": "mirror"}, (0, None, False, False)),
    ],
)
def test_a_design_and_a_preview_are_real_unless_they_are_only_rendered(flags, expected):
    assert assumed(job_for(**flags)[0]) == expected
    if "preset" not in flags:
        box = trimesh.creation.box((100, 100, 10))
        assert assumed(Preview.from_settings(box, None, PreviewSettings(**flags)).job) == expected


def test_only_a_piece_that_will_be_made_has_limits_by_default():
    assert job_for(setup="torch")[0].limits == Limits(1, max_relief=20, max_slope=45)
    assert job_for(cutter_radius=0.5, size=1000)[0].limits == Limits(0.5, 200, max_slope=45)
    assert job_for(stock=40)[0].limits.max_relief is None
    assert job_for(polish=0)[0].limits == job_for(setup="window")[0].limits == NO_LIMITS


def frame_of(job, aspect=1):
    """Points all over it."""
    placement = job.targets[0].view.placement
    up = np.multiply(placement.up, np.linalg.norm(placement.right) / aspect)
    shares = np.dstack(np.meshgrid(*[np.linspace(-0.5, 0.5, 24)] * 2)).reshape(-1, 2)
    return placement.centre + shares @ [placement.right, up]


def lit_share(job, inputs, points):
    """Of the rays from these points to the rim of the light, those that miss the piece."""
    light, arrays = job.lights[0], np.load(BytesIO(inputs["slab.npz"]))
    solid = trimesh.Trimesh(arrays["vertices"], arrays["faces"])
    missed = []
    for turn in np.arange(8) * np.pi / 4:
        axis = -np.array(light.direction) if light.kind == "sun" else np.array(light.position)
        axis = axis / np.linalg.norm(axis)
        rim = np.cos(turn) * np.eye(3)[0] + np.sin(turn) * np.cross(axis, (1, 0, 0))
        if light.kind == "sun":
            ways = np.tile(axis + rim * np.tan(np.radians(light.angle / 2)), (len(points), 1))
        else:
            ways = light.position + rim * light.radius - points
        missed.append(~solid.ray.intersects_any(points, ways))
    return np.mean(missed)


@pytest.mark.parametrize(
    ("flags", "aspect", "least"),
    [
        ({"outline": "round"}, 1, 68),
        ({"outline": CASES / "star.svg"}, 1, 36),
        ({}, 2 / 3, 64),
        ({}, 3, 96),
        ({"size": 30}, 1, 26.5),
        ({"setup": "torch"}, 1, 200),
        ({"setup": "torch", "outline": "round", "incidence": 20}, 1, 140),
        ({"floor": True, "incidence": 38}, 1, 93),
        ({"piece": trimesh.creation.annulus(10, 50, 8)}, 1, 30),
    ],
)
def test_the_automatic_picture_is_large_and_has_no_direct_light(flags, aspect, least):
    job, inputs = job_for(60, round(60 * aspect), **flags)
    assert lit_share(job, inputs, frame_of(job, aspect)) == 0
    assert np.linalg.norm(job.targets[0].view.placement.right) >= least


@settings(max_examples=15, deadline=None)
@given(st.floats(25, 70), st.integers(20, 180), st.booleans(), st.sampled_from([None, "round"]))
def test_that_holds_under_any_slant(incidence, columns, floor, outline):
    job, inputs = job_for(60, columns, incidence=incidence, floor=floor, outline=outline)
    assert lit_share(job, inputs, frame_of(job, columns / 60)) == 0


@pytest.mark.parametrize("flags", [{}, {"outline": "round", "mask": True}])
def test_a_picture_of_the_pieces_shape_or_behind_a_mask_is_as_wide_as_the_light(flags):
    placement = job_for(**flags)[0].targets[0].view.placement
    assert (placement.centre, placement.right) == ((0, 0, 310), (-100, 0, 0))


def test_a_picture_that_is_placed_in_direct_light_is_warned_of_or_refused():
    (warning,) = job_for(size=60, picture_size=120)[0].warnings
    assert "75% of the picture" in warning and "--mask" in warning
    assert not job_for(size=60, picture_size=120, mask=True)[0].warnings
    with pytest.raises(ReslrbError, match=r"leaves nothing.* a picture 5\d"):
        job_for(size=60, picture_size=300)


@pytest.mark.parametrize("setup", ["sun", "mirror"])
def test_the_flat_piece_sends_its_light_down_to_the_picture_on_the_floor(setup, tmp_path):
    job, inputs = job_for(setup=setup, floor=True, incidence=38, mask=setup == "sun")
    (x, y, z), placement = job.lights[0].direction, job.targets[0].view.placement
    assert (x, np.degrees(np.arctan2(-y, abs(z)))) == pytest.approx((0, 38))
    assert placement.centre == pytest.approx((0, -200, 10 + 200 / np.tan(np.radians(38))))
    assert np.cross(placement.right, placement.up) == pytest.approx((0, 100, 0))
    (tmp_path / "floor.npz").write_bytes(inputs["wall.npz"])
    assert InstancedMesh.read(tmp_path / "floor.npz").vertices[:, 1] == pytest.approx(-200)
    with pytest.raises(ReslrbError, match="--throw above 250"):
        job_for(setup=setup, floor=True, size=500)


def test_a_batch_keeps_the_job_that_an_earlier_release_made_of_the_same_flags(tmp_path):
    picture = save(tmp_path / "f.png", letter_f())
    stored = json.loads((STORED / "finished-job-0.2.0/job.json").read_text())
    folder = shutil.copytree(STORED / "finished-job-0.2.0", tmp_path / "out/f")
    shutil.copy(folder / "picture.png", picture)
    flags = {"preset": "milled-acrylic", "quality": "draft", "resolution": stored["resolution"]}
    (entry,) = entries_of([picture], tmp_path / "out", options(**flags))
    assert entry.folder.path == folder and entry.was_finished
    assert "earlier release" in "".join(lines_of([entry]))
    (other,) = entries_of([picture], tmp_path / "out", options(**flags, setup="sun"))
    assert other.folder.path.name == "f-2" and not other.has_earlier_defaults


def test_the_mask_has_the_reports_size_and_the_pieces_outline(tmp_path):
    folder = JobFolder(shutil.copytree(STORED / "finished-job-0.2.0", tmp_path / "job"))
    report = json.loads(folder.report_file.read_text())
    folder.report_file.write_text(json.dumps(report | {"mask_mm": [150, 170]}))
    (exported,) = export_design(folder.path, "mask")
    drawing = ezdxf.read(StringIO(exported.path.read_text()))
    sizes = [np.ptp(list(each.points()), axis=0)[:2] for each in drawing.modelspace()]
    assert exported.path.name == "mask.dxf"
    assert np.array(sizes) == pytest.approx(np.array([(150, 170), (100, 100)]))
    with pytest.raises(ReslrbError, match="Leave out --negative"):
        export_design(folder.path, "mask", negative=True)
    with pytest.raises(ReslrbError, match="contradicts"):
        export_design(folder.path, "mask", tmp_path / "mask.stl")


def test_white_lines_on_dark_are_no_dark_logo_but_a_bold_logo_on_white_is(tmp_path):
    bold = np.pad(np.zeros((84, 84), np.uint8), 8, constant_values=255)
    for path, count in ((CASES / "grid.png", 0), (save(tmp_path / "bold.png", bold), 1)):
        read_picture(path, path.name, 256, warn=(hints := []).append)
        assert len(hints) == count
