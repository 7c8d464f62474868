"""A scene that is built in Python is the job that the add-on would write."""

import json

import numpy as np
import pytest
import trimesh

from pictures import letter_f, save
from reslrb_core import ReslrbError, SceneBuilder, run_job
from reslrb_core.io.job_meshes import with_meshes_as_arrays
from reslrb_core.job.description import FreeShape, InCamera, OnReceiver, Placement
from reslrb_core.job.lights import Sun
from reslrb_core.job.materials import Diffuse, Glass
from reslrb_core.storage.folder import JobFolder

BOX, GLASS = trimesh.creation.box((60, 40, 8)), {"kind": "glass", "ior": 1.5}
WALL = (
    [(-500, -500, 200), (-500, 500, 200), (500, 500, 200), (500, -500, 200)],
    [(0, 1, 2), (0, 2, 3)],
)
FRAME = {"centre": (0, 0, 200), "right": np.array([-60, 0, 0]), "up": [0, 1, 0]}


@pytest.fixture
def scene():
    scene = SceneBuilder(quality="draft")
    scene.add_object("slab", BOX, GLASS)
    scene.add_object("wall", WALL)
    scene.add_light("sun", "sun", direction=np.array([0, 0, 1]), angle=np.float32(0.5))
    scene.add_free("slab")
    scene.add_target(letter_f(), "wall", placement=FRAME)
    return scene


def written(scene, path, **settings):
    scene.write(path / "job", **settings)
    return JobFolder(path / "job").read_job(), JobFolder(path / "job")


def test_it_writes_the_schemas_records(scene, tmp_path):
    job, folder = written(scene, tmp_path, seed=np.int64(3), limits={"max_relief": 2})
    assert [each.materials for each in job.objects] == [(Glass(1.5, abbe=57),), (Diffuse(),)]
    assert (job.lights, job.free) == ((Sun("sun", (0, 0, 1), angle=0.5),), (FreeShape("slab"),))
    assert job.targets[0].view == OnReceiver("wall", Placement((0, 0, 200), (-60, 0, 0), (0, 1, 0)))
    assert (job.quality, job.seed, job.limits.max_relief, job.polish) == ("draft", 3, 2, 0.2)
    assert job.counts_other_light
    assert folder.read_mesh(job.objects[0].mesh).vertices.tolist() == BOX.vertices.tolist()


@pytest.mark.parametrize(("polish", "angle", "abbe"), [(0.2, 0.53, 57), (0, 0, 0)])
def test_a_piece_to_be_made_has_real_defaults_for_what_is_left_out(
    scene, tmp_path, polish, angle, abbe
):
    scene.add_light("plain", "sun", direction=(0, 0, 1))
    scene.add_light("beam", "sun", direction=(0, 0, 1), angle=0)
    scene.add_object("ideal", BOX, GLASS | {"abbe": 0})
    scene.add_free("ideal")
    job, _ = written(scene, tmp_path, polish=polish)
    assert [each.angle for each in job.lights] == [0.5, angle, 0]
    assert [job.object_named(name).materials[0].abbe for name in ("slab", "ideal")] == [abbe, 0]
    assert job.dark_edges == bool(polish)


def test_each_target_keeps_its_own_picture_view_and_lights(scene, tmp_path):
    scene.add_light("bulb", "lamp", position=(0, 0, -300), intensity=(1, 1, 1))
    file = save(tmp_path / "other.png", letter_f().T)
    scene.add_target(file, seen_from=(90, 0, 0), placement=FRAME, lights="bulb", invert=True)
    scene.add_target(receiver="wall", text="Anna")
    job, folder = written(scene, tmp_path)
    first, second, third = job.targets
    assert (first.lights, second.lights) == (("sun", "bulb"), ("bulb",))
    assert second.view == InCamera((90, 0, 0), first.view.placement) and second.picture.invert
    assert folder.input_file(second.picture.file).read_bytes() == file.read_bytes()
    assert len({each.picture.file for each in job.targets}) == 3 and third.picture.is_text


def test_a_file_is_posed_and_arrays_stand_for_files(scene, tmp_path):
    BOX.export(file := tmp_path / "box.obj")
    scene.add_object("../second", file, GLASS, pose=trimesh.transformations.scale_matrix(2))
    texels, uvs = np.full((2, 2, 3), 0.25), np.zeros((12, 3, 2))
    painted = {"kind": "diffuse", "texture": {"file": {"rgb": texels}}}
    scene.add_object("card", {"vertices": BOX.vertices, "faces": BOX.faces, "uvs": uvs}, painted)
    scene.add_object("third", BOX, GLASS)
    scene.add_free("third", group={"name": "top", "file": {"weights": np.arange(8)}})
    job, folder = written(scene, tmp_path)
    second, card, _ = job.objects[2:]
    assert folder.read_mesh(second.mesh).mesh().volumes().sum() == pytest.approx(8 * BOX.volume)
    assert folder.read_mesh(card.mesh).uvs.shape == uvs.shape
    assert folder.read_grid(card.materials[0].texture.file, "rgb").tolist() == texels.tolist()
    assert np.load(folder.input_file(job.free[1].group.file))["weights"].sum() == 28


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s: s.add_target(letter_f(), "wal"), "`receiver` is 'wal'.* slab, wall"),
        (lambda s: s.add_target(letter_f()), "`receiver` is None"),
        (lambda s: s.add_target(letter_f(), "wall", lights=["moon"]), "`lights` is 'moon'"),
        (lambda s: s.add_target(letter_f(), "wall", lights=[]), "`lights` is empty"),
        (lambda s: s.add_target(np.full((8, 8), np.nan), "wall"), "`picture` holds NaN"),
        (lambda s: s.add_target(letter_f(), seen_from=(0, 0, 0)), "view.placement"),
        (lambda s: s.add_free("lens"), "`name` is 'lens'"),
        (lambda s: s.add_free("slab", "size"), '"kind" must be one of: shape, color'),
        (lambda s: s.add_object("a", trimesh.Trimesh()), '`mesh` of "a" has no faces'),
        (lambda s: s.add_object("a", BOX, pose=np.eye(3)), '`pose` of "a" is no pose'),
        (lambda s: s.add_object("a", BOX, pose=np.diag([1, 1, 0, 1])), '`pose` of "a"'),
        (lambda s: s.add_object("a", BOX, "glass"), r'object "a".*materials\[0\]'),
        (lambda s: s.add_object("a", BOX, GLASS | {"index": 2}), r'"materials\[0\].index" is not'),
        (lambda s: s.add_object("a", BOX, GLASS | {"texture": {"file": "a.png"}}), "`file` must"),
        (lambda s: s.add_object("slab", BOX), '2 objects are named "slab"'),
        (lambda s: s.add_light("a", "sun", direction=(0, 1)), '"direction" must be a list of 3'),
        (lambda s: s.add_light("a", "sun", direction=(0, 1, np.nan)), r"direction\[2\]"),
        (lambda s: s.write("unused", qualty="draft"), '"qualty" is not one of'),
        (lambda s: s.write("unused", lights=[]), "Use add_light"),
        (lambda s: SceneBuilder().write("unused"), "Call add_object"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(scene, tmp_path, mistake, message):
    with pytest.raises(ReslrbError, match=message):
        mistake(scene)
        scene.design(tmp_path / "job")
    assert not (tmp_path / "job").exists()


def test_a_vertex_group_needs_vertices_in_a_known_order(scene, tmp_path):
    BOX.export(file := tmp_path / "box.stl")
    scene.add_object("second", file, GLASS)
    with pytest.raises(ReslrbError, match='"second" has a vertex group'):
        scene.add_free("second", group={"name": "top", "file": {"weights": np.ones(8)}})


def naming(file, scene, path, **changes):
    """The scene's job, edited as by hand to take its slab from that file."""
    _, folder = written(scene, path)
    BOX.export(folder.path / file, file.rpartition(".")[2].lower())
    job = json.loads(folder.job_file.read_text())
    (folder.path / job["objects"][0]["mesh"]).unlink()
    job["objects"][0]["mesh"] = file
    folder.job_file.write_text(json.dumps(job | changes))
    return folder


@pytest.mark.parametrize("file", ["slab.STL", "slab.obj", "slab.ply"])
def test_a_job_may_name_another_tools_mesh(scene, tmp_path, file):
    folder = naming(file, scene, tmp_path)
    before = set(folder.path.iterdir())
    with with_meshes_as_arrays(folder.read_job(), folder) as job:
        slab = folder.read_mesh(job.objects[0].mesh).mesh()
    assert slab.volumes().sum() == pytest.approx(BOX.volume)
    assert set(folder.path.iterdir()) == before


def test_a_worker_traces_a_job_that_names_an_stl(scene, tmp_path):
    folder = naming("slab.stl", scene, tmp_path, kind="check", counts_other_light=False)
    assert run_job(folder.path).contrast > 0.5
    assert not list(folder.path.glob(".*")) and folder.finished_report()


def test_a_damaged_stl_of_a_job_is_named(scene, tmp_path):
    folder = naming("slab.stl", scene, tmp_path)
    (folder.path / "slab.stl").write_bytes(b"solid nothing")
    with pytest.raises(ReslrbError, match=r"slab\.stl.*Export it again"):
        run_job(folder.path)
