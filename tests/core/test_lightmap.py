"""The light that a bake finds behind a pane."""

import numpy as np
import pytest
from light_maps import traced

from reslrb_core import ReslrbError
from reslrb_core.geometry.relief import Relief
from reslrb_core.image.light_map import irradiance_at
from reslrb_core.job.description import SceneObject, TraceJob
from reslrb_core.job.lights import Sun
from reslrb_core.job.materials import Diffuse, Glass, Metal
from reslrb_core.storage.meshes import InstancedMesh

THROUGH = 2 * 1.5 / (1.5**2 + 1)
GRID = np.mgrid[-32:32:0.25, -32:32:0.25, 310:311].reshape(3, -1).T


def behind_a_pane(path, shift=0.0, angle=0.0, pane=Glass(1.5), wall=Diffuse(), slope=0.0):  # noqa: B008
    """The irradiance by [x, y], under a sun of 1."""
    solid = Relief((100, 100), 10 + np.array([[-50, 50]] * 2) * slope, np.eye(4)).solid()
    pose = np.eye(4)
    pose[0, 3] = shift
    corners = np.c_[np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * 500, [310] * 4]
    inputs = {
        "pane.npz": InstancedMesh(solid.vertices, solid.faces, pose[None]).pack(),
        "wall.npz": InstancedMesh(corners, np.array([(0, 1, 2), (0, 2, 3)])).pack(),
    }
    job = TraceJob(
        objects=(
            SceneObject("pane", "pane.npz", (pane,)),
            SceneObject("wall", "wall.npz", (wall,)),
        ),
        lights=(Sun("sun", (0, 0, 1), angle=angle),),
        receiver="wall",
        quality="draft",
        is_frame=True,
    )
    return irradiance_at(traced(path, job, inputs), GRID)[:, 1].reshape(256, 256)


def test_an_even_light_from_a_wide_source_shows_no_stripes(tmp_path):
    light = behind_a_pane(tmp_path, angle=4)
    assert light.mean() == pytest.approx(THROUGH, rel=0.01)
    waves = 2 * np.abs(np.fft.fft2(light / light.mean() - 1)) / light.size
    assert waves.max() < 0.01


def test_what_noise_there_is_moves_with_the_piece(tmp_path):
    first, moved = (behind_a_pane(tmp_path / str(shift), shift) for shift in (0, 5))
    assert (moved[20:] - first[:-20]).std() < 0.2 * first.std()


@pytest.mark.slow
def test_a_later_job_is_not_given_the_piece_of_an_earlier_one(tmp_path):
    clear = behind_a_pane(tmp_path / "clear")
    tinted = behind_a_pane(tmp_path / "tinted", pane=Glass(1.5, (1, 0.5, 1)))
    wedge = behind_a_pane(tmp_path / "wedge", pane=Glass(1.5, (1, 0.5, 1)), slope=0.19)
    assert tinted.mean() == pytest.approx(clear.mean() / 4, rel=0.01)
    assert wedge[:20].mean() < 0.1 * tinted.mean() < wedge[-20:].mean()


def test_a_receiver_that_cannot_show_a_caustic_is_named(tmp_path):
    with pytest.raises(ReslrbError, match='"wall" is glass or metal'):
        behind_a_pane(tmp_path, wall=Metal())
