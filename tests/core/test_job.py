import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reslrb_core import ReslrbError, run_job
from reslrb_core.job import description as d
from reslrb_core.job import lights
from reslrb_core.job import materials as m
from reslrb_core.launch.process import Worker
from reslrb_core.storage import codec, files
from reslrb_core.storage.folder import JobFolder

STORED = Path(__file__).parents[1] / "stored/job-format-1"

numbers = st.floats(0.001, 1e6)
vectors = st.tuples(numbers, numbers, numbers)
angles = st.floats(0, 180)
textures = st.none() | st.builds(m.Texture, st.text(), st.tuples(vectors, vectors))
materials = st.one_of(
    st.builds(m.Glass, st.floats(1.01, 4), vectors, textures),
    *(st.builds(kind, vectors, textures) for kind in (m.Diffuse, m.Metal, m.Plastic)),
)
sides = st.sampled_from(["auto", "entry", "both"])
groups = st.none() | st.builds(d.VertexGroup, st.text(), st.text())
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=2)
    ),
    max_leaves=4,
)


def lights_named(name):
    name, cones = st.just(name), st.none() | st.builds(lights.Cone, vectors, angles)
    return st.one_of(
        st.builds(lights.Sun, name, vectors, vectors, angles),
        st.builds(lights.Lamp, name, vectors, vectors, numbers, cone=cones),
        st.builds(lights.AreaLight, name, vectors, vectors, vectors, vectors, spread=angles),
        st.builds(lights.Glow, name, name, st.integers(0, 3), vectors, textures),
        st.builds(lights.Sky, name, vectors, textures),
    )


@st.composite
def jobs(draw):
    names = draw(st.lists(st.text(), min_size=1, max_size=3, unique=True))
    placement = draw(st.none() | st.builds(d.Placement, vectors, vectors, vectors))
    picture = d.Picture(draw(st.text()), draw(st.text()), draw(st.booleans()))
    scene = {
        "quality": draw(st.sampled_from(d.QUALITIES)),
        "seed": draw(st.integers(0, 2**32 - 1)),
        "objects": tuple(d.SceneObject(name, "mesh.npz", (draw(materials),)) for name in names),
        "lights": tuple(draw(lights_named(name)) for name in names),
    }
    if draw(st.integers(0, 5)) == 0:
        return d.LearnJob(name=names[0], measurements=names[-1], source=draw(st.text()))
    if draw(st.booleans()):
        scene["objects"] += (d.SceneObject("".join(names) + "!", "m", (m.Learnt(names[0]),)),)
        return d.TraceJob(**scene, receiver=names[0], shaper=draw(st.none() | st.just(names[-1])))
    view = d.OnReceiver(names[-1], placement)
    if placement and draw(st.booleans()):
        view = d.InCamera(draw(vectors), placement)
    return d.DesignJob(
        **scene,
        free=(d.FreeShape(names[0], None, draw(sides), draw(groups)), d.FreeColor(names[0])),
        targets=(d.Target(picture, view, tuple(names), draw(st.none() | numbers)),),
    )


@pytest.fixture
def folder(tmp_path):
    return JobFolder(shutil.copytree(STORED, tmp_path / "job"))


def edit(folder, old, new):
    text = folder.job_file.read_text()
    assert old in text
    folder.job_file.write_text(text.replace(old, new))


@given(jobs())
def test_a_job_read_back_is_the_same(job):
    assert codec.from_data(d.Job, codec.parse_json(codec.to_json(job))) == job


@given(jobs(), st.data())
def test_any_value_anywhere_gives_a_job_or_our_error(job, data):
    root = holder = json.loads(codec.to_json(job))
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        is_leaf = not (isinstance(holder[key], dict | list) and holder[key])
        if is_leaf or data.draw(st.integers(0, 3)) == 0:
            break
        holder = holder[key]
    holder[key] = data.draw(json_values)
    try:
        assert isinstance(codec.from_data(d.Job, root), d.Job)
    except ReslrbError as error:
        assert str(error).endswith(".")


def test_a_stored_job_of_format_1_opens_whole(folder):
    job = folder.read_job()
    assert job.object_named("slab").materials == (m.Glass(1.49),)
    assert job.targets[0].view.placement == d.Placement((0, 0, 310), (-100, 0, 0), (0, 1, 0))
    assert np.ptp(folder.read_mesh("slab.npz").mesh().vertices, axis=0).tolist() == [
        100,
        100,
        10,
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_job_saved_by_a_windows_editor_opens(folder, encoding):
    job, text = folder.read_job(), folder.job_file.read_text()
    folder.job_file.write_text(text, encoding, newline="\r\n")
    assert folder.read_job() == job


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"quality"', '"qualty"', '"qualty"'),
        ('"ior": 1.49', '"ior": "1.49"', r"objects\[0\].materials\[0\].ior"),
        ('"ior": 1.49', '"ior": 1.49, "ior": 1.5', '"ior" stands twice'),
        ('"object": "wall"', '"object": "floor"', 'no object named "floor"'),
        ('"format": 1', '"format": 2, "more": 1', "newer release"),
        ('"lights": [', '"lights": ', "not valid JSON"),
    ],
)
def test_a_faulty_job_is_named_and_untouched(folder, old, new, named):
    edit(folder, old, new)
    before = sorted(folder.path.iterdir())
    with pytest.raises(ReslrbError, match=f"job.json.*{named}"):
        run_job(folder.path)
    assert sorted(folder.path.iterdir()) == before


@pytest.mark.parametrize("name", ["../mesh.npz", "/mesh.npz", "a/../../mesh.npz"])
def test_a_job_cannot_name_files_outside_its_folder(folder, name):
    with pytest.raises(ReslrbError, match="outside its folder"):
        folder.read_mesh(name)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        (STORED / "slab.npz").read_bytes()[:300],
        files.pack_arrays({"vertices": np.eye(3), "faces": np.array([[0, 1, 3]])}),
        files.pack_arrays({"vertices": np.eye(3) * np.nan, "faces": np.array([[0, 1, 2]])}),
        files.pack_arrays({"vertices": np.eye(3, dtype=object), "faces": np.array([[0, 1, 2]])}),
        files.pack_arrays({"vertices": np.eye(3), "faces": [[0, 1, 2]], "uvs": np.ones((2, 3, 2))}),
        files.pack_arrays({"vertices": np.eye(3), "faces": [[0, 1, 2]], "poses": np.eye(4)}),
    ],
    ids=["empty", "cut short", "index too high", "not finite", "pickled", "UVs", "poses"],
)
def test_a_damaged_mesh_is_named(folder, content):
    (folder.path / "slab.npz").write_bytes(content)
    with pytest.raises(ReslrbError, match=r"slab\.npz.* is damaged"):
        folder.read_mesh("slab.npz")


def test_a_failed_write_keeps_the_old_file(tmp_path):
    files.write(tmp_path / "result", b"old")
    with (
        pytest.raises(ReslrbError, match="No space left"),
        files.writing(tmp_path / "result") as stream,
    ):
        stream.write(b"half")
        raise OSError(28, "No space left on device")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_killed_worker_is_an_error_that_names_its_log(folder):
    worker = Worker(folder)
    worker.stop()
    with pytest.raises(ReslrbError, match=r"worker\.log"):
        worker.wait()
